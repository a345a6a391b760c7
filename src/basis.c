#include "basis.h"

#include "gram.h"
#include "host.h"
#include "linalg.h"
#include "threads.h"

ptrdiff_t basis_batch(const basis *map) {
  const double rank = (double)map->pivots.rows;
  return blas_batch(rank * rank / 2);
}

void basis_features(const basis *map, sample x, matrix features) {
  gram_between_blas(map->kernel, x, map->pivots, features);
  const ptrdiff_t batch = basis_batch(map);
  for (ptrdiff_t first = 0; first < x.rows; first += batch) {
    const ptrdiff_t rows = min_size(batch, x.rows - first);
    solve_right(map->upper, submatrix(features, first, 0, rows, features.cols));
    host_poll_interrupt();
  }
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

status feature_residuals(const kernel *k, sample x, const_matrix features, double *residuals) {
  const status result = gram_diagonal(k, x, residuals);
  subtract_squares(features, residuals);
  return result;
}

status basis_residuals(const basis *map, sample x, double *residuals) {
  const ptrdiff_t batch = min_size(basis_batch(map), x.rows);
  matrix features = alloc_matrix(batch, map->pivots.rows);
  status result = STATUS_OK;
  for (ptrdiff_t first = 0; first < x.rows && result == STATUS_OK; first += batch) {
    features.rows = min_size(batch, x.rows - first);
    const sample rows = sample_slice(x, first, features.rows);
    basis_features(map, rows, features);
    result = feature_residuals(map->kernel, rows, read_only(features), residuals + first);
  }
  return result;
}
