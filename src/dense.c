#include "dense.h"

#include "gram.h"
#include "host.h"
#include "linalg.h"
#include "matrices.h"
#include "square_sums.h"

/* Up to here the factor stays in the cache, and the engine is as fast as an optimised LAPACK. */
enum { MAX_ENGINE_ROWS = 2000 };

status dense_factor(const kernel *k, sample x, const double *ridge, matrix upper) {
  gram_upper(k, x, upper);
  zero_below_diagonal(upper);
  for (ptrdiff_t i = 0; i < x.rows; i++) {
    column_of(upper, i)[i] += ridge[i];
  }
  return x.rows <= MAX_ENGINE_ROWS ? factor_in_parallel(upper) : cholesky(upper);
}

void dense_solve(const_matrix upper, matrix b) {
  const ptrdiff_t batch = blas_batch((double)upper.rows * (double)upper.rows / 2);
  for (ptrdiff_t first = 0; first < b.cols; first += batch) {
    const matrix part = submatrix(b, 0, first, b.rows, min_size(batch, b.cols - first));
    solve_left(upper, TRANSPOSED, part);
    host_poll_interrupt();
    solve_left(upper, AS_IS, part);
    host_poll_interrupt();
  }
}
