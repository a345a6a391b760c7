/* Batches of rows are dealt in turn to a fixed number of lanes, each with sums of its own. One
 * thread takes a batch from its kernel values to its products, so no features pass between cores;
 * and the order of the additions does not depend on the number of threads. */
#include "moments.h"

#include <limits.h>

#include "gram.h"
#include "host.h"
#include "matrices.h"
#include "row_products.h"
#include "threads.h"

/* The lanes' sums take at most LANE_DOUBLES, unless even two are larger. */
enum { MOST_LANES = 16, LANE_DOUBLES = 1 << 24 };

/* One thread's work space. Side 0 is the rows themselves, and side s their successors at lag s. */
typedef struct {
  ptrdiff_t first, count; /* of the rows in hand */
  tile_plan plan;         /* the states that those touch, against the pivots */
  int *distinct;          /* [sides batch]: those states */
  int *at;                /* count by sides: positions in `distinct` */
  int *merged;            /* [sides]: how many rows of each side have their position */
  double *residuals;      /* [sides batch] */
  double *strip;          /* for map_strip() */
  matrix features;        /* distinct states by r */
  matrix gathered;        /* count by r */
  weighted_strips strips, next_strips;
} batch_space;

static batch_space new_batch_space(const nystrom *map, ptrdiff_t batch, const moments *out) {
  const ptrdiff_t rank = map->pivots.rows, sides = 1 + out->next_sum.cols;
  return (batch_space){.distinct = alloc_ints(sides * batch),
                       .at = alloc_ints(sides * batch),
                       .merged = alloc_ints(sides),
                       .residuals = alloc_doubles(sides * batch),
                       .strip = alloc_doubles(strip_space(map)),
                       .features = alloc_matrix(padded_stride(sides * batch), rank),
                       .gathered = alloc_matrix(padded_stride(batch), rank),
                       .strips = alloc_strips(rank, batch),
                       .next_strips = alloc_strips(rank, out->next_square.cols > 0 ? batch : 0)};
}

static const int *side_rows(const weighted_rows *rows, ptrdiff_t side) {
  return side == 0 ? rows->from : rows->to + (side - 1) * rows->count;
}

/* On a trajectory nearly every successor is also a start, so one set of features serves them all.
 */
static ptrdiff_t merge_states(const weighted_rows *rows, const batch_space *space) {
  const ptrdiff_t first = space->first, count = space->count;
  int *merged = space->merged;
  for (ptrdiff_t side = 0; side <= rows->lags; side++) {
    merged[side] = 0;
  }
  for (int distinct = 0;; distinct++) {
    int state = INT_MAX;
    for (ptrdiff_t side = 0; side <= rows->lags; side++) {
      if (merged[side] < count) {
        state = (int)min_size(state, side_rows(rows, side)[first + merged[side]]);
      }
    }
    if (state == INT_MAX) {
      return distinct;
    }
    space->distinct[distinct] = state;
    for (ptrdiff_t side = 0; side <= rows->lags; side++) {
      if (merged[side] < count && side_rows(rows, side)[first + merged[side]] == state) {
        space->at[side * count + merged[side]++] = distinct;
      }
    }
  }
}

/* All that needs the host, and so cannot run in a parallel region. */
static status prepare_batch(const nystrom *map, const weighted_rows *rows, batch_space *space) {
  const sample states = sample_subset(rows->states, space->distinct, merge_states(rows, space));
  space->plan = plan_one_slab(map->kernel, states, map->pivots);
  return gram_diagonal(map->kernel, states, space->residuals);
}

static matrix square_at(matrix squares, ptrdiff_t lag) {
  return submatrix(squares, 0, lag * squares.rows, squares.rows, squares.rows);
}

static void add_products(feature_rows side, batch_space *space, const moments *out) {
  pack_strips(side, &space->strips);
  add_row_products(&space->strips, gather_rows(side, space->gathered, out->sum.values), true,
                   out->square);
  for (ptrdiff_t lag = 0; lag < out->next_sum.cols; lag++) {
    side.at += side.count;
    const const_matrix next = gather_rows(side, space->gathered, column_of(out->next_sum, lag));
    add_row_products(&space->strips, next, false, square_at(out->cross, lag));
    if (out->next_square.cols > 0) {
      pack_strips(side, &space->next_strips);
      add_row_products(&space->next_strips, next, true, square_at(out->next_square, lag));
    }
  }
}

static void widen_range(moments *out, double least, double most) {
  out->residual_min = least < out->residual_min ? least : out->residual_min;
  out->residual_max = most > out->residual_max ? most : out->residual_max;
}

static void add_batch(const nystrom *map, const double *weights, batch_space *space,
                      moments *lane) {
  moments out = *lane; /* its numbers share a cache line with the next lane's */
  for (ptrdiff_t first = 0; first < space->plan.x.rows; first += FEATURE_STRIP) {
    map_strip(map, &space->plan, first, space->strip, &space->features, space->residuals);
  }
  for (ptrdiff_t i = 0; i < space->plan.x.rows; i++) {
    widen_range(&out, space->residuals[i], space->residuals[i]);
  }
  for (ptrdiff_t i = 0; i < space->count; i++) {
    out.residual_sum += weights[i] * space->residuals[space->at[i]];
  }
  add_products((feature_rows){read_only(space->features), space->at, weights, space->count}, space,
               &out);
  *lane = out;
}

static matrix zeros_like(matrix a) {
  const matrix zeros = alloc_matrix(a.rows, a.cols);
  fill_zero(zeros);
  return zeros;
}

static void sum_lanes(const moments *lanes, ptrdiff_t count, moments *out) {
  const matrix totals[] = {out->sum, out->square, out->next_sum, out->cross, out->next_square};
  out->residual_sum = out->residual_min = out->residual_max = 0;
  for (const moments *lane = lanes; lane < lanes + count; lane++) {
    const matrix parts[] = {lane->sum, lane->square, lane->next_sum, lane->cross,
                            lane->next_square};
    for (size_t m = 0; m < sizeof(parts) / sizeof(matrix); m++) {
      for (ptrdiff_t i = 0; i < parts[m].rows * parts[m].cols; i++) {
        totals[m].values[i] = parts[m].values[i] + (lane == lanes ? 0 : totals[m].values[i]);
      }
    }
    out->residual_sum += lane->residual_sum;
    widen_range(out, lane->residual_min, lane->residual_max);
  }
  mirror_upper(out->square);
  for (ptrdiff_t lag = 0; lag < out->next_sum.cols && out->next_square.cols > 0; lag++) {
    mirror_upper(square_at(out->next_square, lag));
  }
}

/* A power of two, and few enough that adding them up costs nothing. */
static ptrdiff_t lane_count(ptrdiff_t batches, const moments *out) {
  const ptrdiff_t size =
      out->square.rows * (out->square.cols + out->cross.cols + out->next_square.cols);
  ptrdiff_t lanes = batches > 1 ? 2 : 1;
  while (lanes < MOST_LANES && 16 * lanes <= batches && 2 * lanes * size <= LANE_DOUBLES) {
    lanes *= 2;
  }
  return lanes;
}

status feature_moments(const nystrom *map, weighted_rows rows, moments *out) {
  const double products = 0.5 + (double)rows.lags;
  const ptrdiff_t batch = min_size(rows_at_once(map, products), max_size(rows.count, 1));
  const ptrdiff_t batches = round_up(rows.count, batch) / batch, lanes = lane_count(batches, out);
  const int threads =
      (int)min_size(threads_between_blas(row_work(map, products) * (double)rows.count), lanes);
  moments sums[MOST_LANES];
  batch_space spaces[MOST_LANES];
  for (ptrdiff_t lane = 0; lane < lanes; lane++) {
    sums[lane] = (moments){.sum = zeros_like(out->sum),
                           .square = zeros_like(out->square),
                           .next_sum = zeros_like(out->next_sum),
                           .cross = zeros_like(out->cross),
                           .next_square = zeros_like(out->next_square)};
  }
  for (int t = 0; t < threads; t++) {
    spaces[t] = new_batch_space(map, batch, out);
  }

  for (ptrdiff_t round = 0; round < batches; round += threads) {
    const void *mark = host_mark();
    const int busy = (int)min_size(threads, batches - round);
    for (int t = 0; t < busy; t++) {
      spaces[t].first = (round + t) * batch;
      spaces[t].count = min_size(batch, rows.count - spaces[t].first);
      const status result = prepare_batch(map, &rows, &spaces[t]);
      if (result != STATUS_OK) {
        return result;
      }
    }
    PARALLEL_IN_TURN(threads)
    for (int t = 0; t < busy; t++) {
      add_batch(map, rows.weights + spaces[t].first, &spaces[t], &sums[(round + t) % lanes]);
    }
    host_release(mark);
    host_poll_interrupt();
  }
  sum_lanes(sums, lanes, out);
  return STATUS_OK;
}

void weigh_targets(const_matrix targets, const double *weights, matrix weighted, double *sums,
                   double *squares) {
  for (ptrdiff_t j = 0; j < targets.cols; j++) {
    const double *values = targets.values + j * targets.stride;
    double *out = column_of(weighted, j), sum = 0, square = 0;
    SIMD_SUM(sum)
    for (ptrdiff_t i = 0; i < targets.rows; i++) {
      out[i] = weights[i] * values[i];
      sum += out[i];
    }
    SIMD_SUM(square)
    for (ptrdiff_t i = 0; i < targets.rows; i++) {
      square += out[i] * values[i];
    }
    sums[j] = sum;
    squares[j] = square;
  }
}
