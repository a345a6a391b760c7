#include "edmd.h"

#include <math.h>

#include "host.h"
#include "linalg.h"

status koopman_eigen(const_matrix axes, const double *gain, const_matrix cross, double *real,
                     double *imaginary, matrix vectors) {
  const ptrdiff_t size = axes.cols;
  double *roots = alloc_doubles(size);
  for (ptrdiff_t a = 0; a < size; a++) {
    roots[a] = sqrt(gain[a]);
  }
  /* The similar matrix with sqrt(gain) on both sides has entries of order 1, whatever lambda. */
  const matrix whitening = alloc_matrix(axes.rows, size);
  copy_matrix(axes, whitening);
  scale_columns(whitening, roots);
  const matrix half = alloc_matrix(axes.rows, size), koopman = alloc_matrix(size, size);
  multiply_add(1, cross, AS_IS, read_only(whitening), AS_IS, 0, half);
  host_poll_interrupt();
  multiply_add(1, read_only(whitening), TRANSPOSED, read_only(half), AS_IS, 0, koopman);
  host_poll_interrupt();
  const status result = general_eigen(koopman, real, imaginary, vectors);
  if (result == STATUS_OK) {
    scale_rows(vectors, roots);
  }
  return result;
}
