#include "spectral.h"

#include <float.h>

#include "host.h"
#include "linalg.h"
#include "matrices.h"

/* Centring and the eigensolver each leave a few roundings of the uncentred trace. */
static const double NOISE_SHARE = 32 * DBL_EPSILON;

status covariance_axes(const_matrix square, const_matrix mean, principal_axes *out) {
  const ptrdiff_t size = square.rows;
  const matrix vectors = alloc_matrix(size, size);
  double *values = alloc_doubles(size);
  double trace = 0;
  for (ptrdiff_t j = 0; j < size; j++) {
    trace += square.values[j + j * square.stride];
  }
  copy_matrix(square, vectors);
  subtract_outer_square(mean, vectors);
  const status result = symmetric_eigen(vectors, values);
  if (result != STATUS_OK) {
    return result;
  }
  ptrdiff_t first = 0;
  while (first < size && values[first] <= NOISE_SHARE * trace) {
    first++;
  }
  *out =
      (principal_axes){values + first, read_only(submatrix(vectors, 0, first, size, size - first))};
  return STATUS_OK;
}
