#include "local.h"

#include <math.h>

#include "host.h"
#include "matrices.h"
#include "pack.h"
#include "square_sums.h"
#include "threads.h"
#include "tree.h"

enum { SIDE = NEIGHBOURS + 1, TASK_ROWS = 64, ROWS_AT_ONCE = 1 << 14, ROW_COST = 100000 };

/* With this much noise a neighbour has no weight to speak of. */
static const double IGNORED = 1e14;

/* What rounding leaves of a point whose observations have all been left out. */
static const double EMPTY_SHARE = 1e-8;

typedef struct {
  search_space search;
  double *values, *squared_norms; /* the block, packed: the neighbours, and last the row */
  double *tile, *strip;
} block_space;

static void gather_row(panels from, ptrdiff_t row, ptrdiff_t width, ptrdiff_t slot,
                       const block_space *space) {
  const double *source = packed_at(from, width, row, 0);
  double *target = space->values + (slot - slot % PANEL) * width + slot % PANEL;
  for (ptrdiff_t c = 0; c < width; c++) {
    target[c * PANEL] = source[c * PANEL];
  }
  space->squared_norms[slot] = from.squared_norms[row];
}

/* Fills the tile with the block's Gram matrix, and `distances` with the metric to the row. */
static void block_gram(const leaf_tile *whole, ptrdiff_t row, const int *neighbours,
                       const block_space *space, double *distances) {
  const ptrdiff_t width = whole->leaf->width;
  for (ptrdiff_t j = 0; j < NEIGHBOURS; j++) {
    gather_row(whole->y, neighbours[j] - 1, width, j, space);
  }
  gather_row(whole->x, row, width, NEIGHBOURS, space);
  /* Neighbours are too close for distances by norms. */
  leaf_tile block = *whole;
  block.x = block.y = (panels){space->values, space->squared_norms, space->squared_norms};
  block.rows = block.cols = SIDE;
  block.shared_weight = whole->by_norms ? 1 : whole->shared_weight;
  block.by_norms = false;
  const matrix tile = {space->tile, SIDE, SIDE, SIDE};
  active_tile_ops()->measure(&block, tile.values);
  for (ptrdiff_t j = 0; j < NEIGHBOURS; j++) {
    distances[j] = column_of(tile, NEIGHBOURS)[j];
  }
  active_tile_ops()->apply_profile(&block, tile.values, tile);
}

/* Negligible for most of a block, and without bound at its edge. */
static double edge_noise(double distance, double edge) {
  double share = distance < edge ? distance / edge : 1;
  share *= share;
  share *= share;
  share *= share;
  return share / (1 - share + 1 / IGNORED);
}

static status weigh_block(const local_model *model, const tree *points, local_queries queries,
                          ptrdiff_t row, const block_space *space, const local_weights *out) {
  int *neighbours = out->neighbours + row * NEIGHBOURS;
  const ptrdiff_t found = find_nearest(points, row, NEIGHBOURS, model->labels,
                                       model->labels ? queries.labels[row] : 0, space->search);
  for (ptrdiff_t j = 0; j < NEIGHBOURS; j++) {
    neighbours[j] = j < found ? space->search.found[j].first + 1 : 1;
  }
  double distances[NEIGHBOURS], counts[NEIGHBOURS] = {0};
  block_gram(points->whole, row, neighbours, space, distances);
  const matrix tile = {space->tile, SIDE, SIDE, SIDE};
  double *weights = column_of(tile, NEIGHBOURS);
  ptrdiff_t furthest = 0, own = -1;
  for (ptrdiff_t j = 0; j < found; j++) {
    counts[j] = model->counts[neighbours[j] - 1];
    furthest = distances[j] > distances[furthest] ? j : furthest;
    if (distances[j] == 0) {
      own = j;
      const double rest = counts[j] - queries.left_out[row];
      counts[j] = rest > EMPTY_SHARE * counts[j] ? rest : 0;
    }
  }
  const double variation = 1 - weights[furthest];
  for (ptrdiff_t j = 0; j < NEIGHBOURS; j++) {
    const double noise = counts[j] > 0 ? model->noise / counts[j] : IGNORED;
    column_of(tile, j)[j] +=
        fmin(noise + (noise + variation) * edge_noise(distances[j], distances[furthest]), IGNORED);
  }
  /* The factor's last column is half solved for the weights, and its corner tells the variance. */
  weights[NEIGHBOURS] += 1;
  const status result = factor_square(tile, space->strip);
  out->variances[row] = fmax(weights[NEIGHBOURS] * weights[NEIGHBOURS] - 1, 0);
  for (ptrdiff_t j = NEIGHBOURS - 1; j >= 0; j--) {
    const double *above = column_of(tile, j), weight = weights[j] / above[j];
    SIMD_LOOP
    for (ptrdiff_t i = 0; i < j; i++) {
      weights[i] -= weight * above[i];
    }
    column_of(out->weights, row)[j] = counts[j] > 0 ? weight / counts[j] : 0;
  }
  out->own_weights[row] = own < 0 ? 0 : column_of(out->weights, row)[own];
  out->own_points[row] = own < 0 ? 0 : neighbours[own];
  return result;
}

status weigh_neighbours(const local_model *model, local_queries queries, const local_weights *out) {
  const ptrdiff_t rows = queries.x.rows;
  const int threads = threads_for(ROW_COST * (double)rows);
  const leaf_tile whole = pack_leaf(model->leaf, queries.x, model->points, threads);
  const tree points = build_tree(&whole);
  block_space *spaces = host_alloc(threads, sizeof(block_space));
  for (int t = 0; t < threads; t++) {
    spaces[t] = (block_space){alloc_search_space(&points, NEIGHBOURS),
                              alloc_doubles((ptrdiff_t)SIDE * model->leaf->width),
                              alloc_doubles(SIDE), alloc_doubles((ptrdiff_t)SIDE * SIDE),
                              alloc_doubles((ptrdiff_t)ROW_UNIT * (SIDE + ROW_UNIT))};
  }
  for (ptrdiff_t start = 0; start < rows; start += ROWS_AT_ONCE) {
    const ptrdiff_t end = min_size(start + ROWS_AT_ONCE, rows);
    bool failed[ROWS_AT_ONCE / TASK_ROWS] = {false};
    PARALLEL_FOR(threads)
    for (ptrdiff_t first = start; first < end; first += TASK_ROWS) {
      for (ptrdiff_t row = first; row < min_size(first + TASK_ROWS, end); row++) {
        if (weigh_block(model, &points, queries, row, &spaces[thread_index()], out) != STATUS_OK) {
          failed[(first - start) / TASK_ROWS] = true;
        }
      }
    }
    for (size_t task = 0; task < sizeof(failed) / sizeof(bool); task++) {
      if (failed[task]) {
        return STATUS_NOT_FINITE;
      }
    }
    host_poll_interrupt();
  }
  return STATUS_OK;
}

void neighbour_sums(const int *neighbours, const_matrix weights, const_matrix values, matrix out) {
  const int threads = threads_for(8 * (double)weights.rows * (double)out.rows * (double)out.cols);
  const matrix sums = alloc_matrix(padded_stride(out.cols), threads);
  PARALLEL_FOR(threads)
  for (ptrdiff_t first = 0; first < out.rows; first += TASK_ROWS) {
    const matrix sum = submatrix(sums, 0, thread_index(), out.cols, 1);
    for (ptrdiff_t i = first; i < min_size(first + TASK_ROWS, out.rows); i++) {
      fill_zero(sum);
      for (ptrdiff_t j = 0; j < weights.rows; j++) {
        const double *own = values.values + (neighbours[j + i * weights.rows] - 1) * values.stride;
        const double weight = weights.values[j + i * weights.stride];
        SIMD_LOOP
        for (ptrdiff_t c = 0; c < out.cols; c++) {
          sum.values[c] += weight * own[c];
        }
      }
      transpose_matrix(read_only(sum), submatrix(out, i, 0, 1, out.cols));
    }
  }
}
