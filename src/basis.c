#include "basis.h"

#include "gram.h"
#include "host.h"
#include "linalg.h"
#include "sweep.h"
#include "threads.h"
#include "tile.h"

enum { STRIP = 2 * ROW_UNIT, LONGEST_BATCH = 2048 };

mapper new_mapper(const basis *map, ptrdiff_t rows, double products) {
  const ptrdiff_t rank = map->upper.cols;
  const double row_work =
      (double)map->pivots.rows * ((double)rank * (1 + 2 * products) + entry_cost(map->kernel));
  const int threads = threads_between_blas(row_work * (double)rows);
  const ptrdiff_t batch =
      min_size(min_size(blas_batch(row_work / 8), LONGEST_BATCH), max_size(rows, 1));
  return (mapper){map, batch, threads, alloc_matrix(STRIP * rank, threads)};
}

matrix alloc_features(ptrdiff_t rows, ptrdiff_t rank) {
  matrix features = alloc_matrix(round_up(rows, ROW_UNIT) + PANEL, rank);
  features.rows = rows;
  return features;
}

static void subtract_squares(const_matrix features, double *residuals) {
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
  ptrdiff_t known; /* leading columns that hold features already */
  double *residuals;
} mapping;

/* Turns at most STRIP rows of kernel values into features, by way of a contiguous copy. */
static void whiten_strip(const mapping *job, ptrdiff_t first, ptrdiff_t count) {
  const ptrdiff_t rank = job->features.cols, known = job->known;
  const matrix strip = {column_of(job->how->strips, thread_index()), STRIP, rank, STRIP};
  if (count < STRIP) {
    fill_zero(strip);
  }
  copy_matrix(read_only(submatrix(job->features, first, 0, count, rank)), strip);
  active_tile_ops()->solve(job->how->map->upper, known, strip);
  const const_matrix fresh = read_only(submatrix(strip, 0, known, count, rank - known));
  copy_matrix(fresh, submatrix(job->features, first, known, count, rank - known));
  if (job->residuals) {
    subtract_squares(fresh, job->residuals + first);
  }
}

/* Rows are whitened as their last tile arrives, while they are in that thread's cache. */
static void map_tile(matrix tile, region where, const void *context) {
  const mapping *job = context;
  const ptrdiff_t col = job->known + where.col;
  copy_matrix(read_only(tile), submatrix(job->features, where.row, col, where.rows, where.cols));
  if (col + where.cols == job->features.cols) {
    for (ptrdiff_t done = 0; done < where.rows; done += STRIP) {
      whiten_strip(job, where.row + done, min_size(STRIP, where.rows - done));
    }
  }
}

static void sweep_features(mapping job, sample x) {
  const basis *map = job.how->map;
  sweep_tiles(map->kernel, x, map->pivots,
              (sweep){.visit = map_tile,
                      .context = &job,
                      .visit_cost = (double)job.features.cols / 4,
                      .threads = job.how->threads});
}

status map_rows(const mapper *how, sample x, matrix features, double *residuals) {
  const status result = residuals ? gram_diagonal(how->map->kernel, x, residuals) : STATUS_OK;
  sweep_features((mapping){how, features, 0, residuals}, x);
  return result;
}

void extend_features(const basis *added, sample x, matrix features, double *residuals) {
  const mapper how = new_mapper(added, x.rows, 0);
  sweep_features((mapping){&how, features, features.cols - added->pivots.rows, residuals}, x);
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
