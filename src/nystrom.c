#include "nystrom.h"

#include "gram.h"
#include "host.h"
#include "linalg.h"
#include "matrices.h"
#include "threads.h"

enum { TILE_PIVOTS = TILE_AREA / FEATURE_STRIP };

ptrdiff_t strip_space(const nystrom *map) {
  return FEATURE_STRIP * map->upper.cols + (ptrdiff_t)map->kernel->depth * TILE_AREA;
}

double row_work(const nystrom *map, double products) {
  return (double)map->pivots.rows *
         ((double)map->upper.cols * (1 + 2 * products) + entry_cost(map->kernel));
}

ptrdiff_t rows_at_once(const nystrom *map, double products) {
  const ptrdiff_t cached = max_size(((ptrdiff_t)1 << 16) / max_size(map->upper.cols, 1), 512);
  return round_up(min_size(blas_batch(row_work(map, products) / 8), cached), FEATURE_STRIP);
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

void map_strip(const nystrom *map, const tile_plan *plan, ptrdiff_t first, double *space,
               const matrix *features, double *residuals) {
  const ptrdiff_t rows = min_size(FEATURE_STRIP, plan->x.rows - first), added = map->pivots.rows;
  const ptrdiff_t rank = map->upper.cols, known = rank - added;
  const matrix strip = {space, FEATURE_STRIP, rank, FEATURE_STRIP};
  const matrix fresh = submatrix(strip, 0, known, rows, added);
  if (rows < FEATURE_STRIP) {
    fill_zero(strip);
  }
  if (features) {
    copy_matrix(read_only(submatrix(*features, first, 0, rows, known)), strip);
  }
  for (ptrdiff_t col = 0; col < added; col += TILE_PIVOTS) {
    const region where = {first, col, rows, min_size(TILE_PIVOTS, added - col)};
    copy_matrix(read_only(evaluate_tile(plan, where, space + FEATURE_STRIP * rank)),
                submatrix(fresh, 0, col, rows, where.cols));
  }
  plan->ops->solve(map->upper, known, strip);
  if (features) {
    copy_matrix(read_only(fresh), submatrix(*features, first, known, rows, added));
  }
  if (residuals) {
    subtract_squares(read_only(fresh), residuals + first);
  }
}

static void map_rows(const nystrom *map, sample x, const matrix *features, double *residuals) {
  const int threads = threads_for(row_work(map, 0) * (double)x.rows);
  const matrix spaces = alloc_matrix(strip_space(map), threads);
  const ptrdiff_t batch = 4 * rows_at_once(map, 0);
  for (ptrdiff_t start = 0; start < x.rows && map->pivots.rows > 0; start += batch) {
    const void *mark = host_mark();
    const sample rows = sample_slice(x, start, min_size(batch, x.rows - start));
    const tile_plan plan = plan_one_slab(map->kernel, rows, map->pivots);
    const matrix part =
        features ? submatrix(*features, start, 0, rows.rows, features->cols) : spaces;
    PARALLEL_FOR(threads)
    for (ptrdiff_t first = 0; first < rows.rows; first += FEATURE_STRIP) {
      map_strip(map, &plan, first, column_of(spaces, thread_index()), features ? &part : NULL,
                residuals ? residuals + start : NULL);
    }
    host_release(mark);
    host_poll_interrupt();
  }
}

status nystrom_features(const nystrom *map, sample x, const matrix *features, double *residuals) {
  const status result = residuals ? gram_diagonal(map->kernel, x, residuals) : STATUS_OK;
  map_rows(map, x, features, residuals);
  return result;
}

void extend_features(const nystrom *added, sample x, matrix features, double *residuals) {
  map_rows(added, x, &features, residuals);
}
