#include "basis.h"

#include "gram.h"
#include "host.h"
#include "linalg.h"
#include "sweep.h"
#include "threads.h"
#include "tile.h"

enum { STRIP = 2 * ROW_UNIT, LONGEST_BATCH = 2048 };

mapper new_mapper(const basis *map, ptrdiff_t rows, double products) {
  const ptrdiff_t rank = map->pivots.rows;
  const double row_work =
      (double)rank * ((double)rank * (1 + 2 * products) + entry_cost(map->kernel));
  const int threads = threads_between_blas(row_work * (double)rows);
  return (mapper){map,
                  min_size(min_size(blas_batch(row_work / 8), LONGEST_BATCH), max_size(rows, 1)),
                  threads, alloc_matrix(STRIP * rank, threads)};
}

matrix alloc_features(ptrdiff_t rows, ptrdiff_t rank) {
  matrix features = alloc_matrix(round_up(rows, ROW_UNIT) + PANEL, rank);
  features.rows = rows;
  return features;
}

void subtract_squares(const_matrix features, double *residuals) {
  for (ptrdiff_t j = 0; j < features.cols; j++) {
    const double *feature = features.values + j * features.stride;
    SIMD_LOOP
    for (ptrdiff_t i = 0; i < features.rows; i++) {
      residuals[i] -= feature[i] * feature[i];
    }
  }
}

typedef struct {
  const mapper *how;
  matrix features;
  double *residuals;
} mapping;

/* Turns at most STRIP rows of kernel values into features, by way of a contiguous copy. */
static void whiten_strip(const mapping *job, ptrdiff_t first, ptrdiff_t count) {
  const matrix rows = submatrix(job->features, first, 0, count, job->features.cols);
  const matrix strip = {column_of(job->how->strips, thread_index()), STRIP, rows.cols, STRIP};
  const matrix used = submatrix(strip, 0, 0, count, rows.cols);
  if (count < STRIP) {
    fill_zero(strip);
  }
  copy_matrix(read_only(rows), used);
  active_tile_ops()->solve(job->how->map->upper, strip);
  copy_matrix(read_only(used), rows);
  if (job->residuals) {
    subtract_squares(read_only(used), job->residuals + first);
  }
}

/* Rows are whitened as their last tile arrives, while they are in that thread's cache. */
static void map_tile(matrix tile, region where, const void *context) {
  const mapping *job = context;
  copy_matrix(read_only(tile),
              submatrix(job->features, where.row, where.col, where.rows, where.cols));
  if (where.col + where.cols == job->features.cols) {
    for (ptrdiff_t done = 0; done < where.rows; done += STRIP) {
      whiten_strip(job, where.row + done, min_size(STRIP, where.rows - done));
    }
  }
}

status map_rows(const mapper *how, sample x, matrix features, double *residuals) {
  const basis *map = how->map;
  const status result = residuals ? gram_diagonal(map->kernel, x, residuals) : STATUS_OK;
  sweep_tiles(map->kernel, x, map->pivots,
              (sweep){.visit = map_tile,
                      .context = &(mapping){how, features, residuals},
                      .visit_cost = (double)features.cols / 4,
                      .threads = how->threads});
  return result;
}

/* With `reuse`, every batch goes to the top of `features`. */
static status map_batches(const mapper *how, sample x, matrix features, bool reuse,
                          double *residuals) {
  status result = STATUS_OK;
  for (ptrdiff_t first = 0; first < x.rows && result == STATUS_OK; first += how->batch) {
    const ptrdiff_t rows = min_size(how->batch, x.rows - first);
    result = map_rows(how, sample_slice(x, first, rows),
                      submatrix(features, reuse ? 0 : first, 0, rows, features.cols),
                      residuals ? residuals + first : NULL);
  }
  return result;
}

status basis_features(const basis *map, sample x, matrix features, double *residuals) {
  const mapper how = new_mapper(map, x.rows, 0);
  return map_batches(&how, x, features, false, residuals);
}

status basis_residuals(const basis *map, sample x, double *residuals) {
  const mapper how = new_mapper(map, x.rows, 0);
  return map_batches(&how, x, alloc_features(how.batch, map->pivots.rows), true, residuals);
}
