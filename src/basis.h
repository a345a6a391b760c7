/* The feature map of a pivoted Cholesky factor: l(x) = k(x, pivots) U^-1, so that l(x) l(y)'
 * approximates k(x, y). */
#ifndef KEMBED_BASIS_H
#define KEMBED_BASIS_H

#include "kernel.h"
#include "views.h"

typedef struct {
  const kernel *kernel;
  sample pivots;      /* r rows; r may be 0 */
  const_matrix upper; /* r by r, with U'U = k(pivots, pivots) */
} basis;

/* How many rows to map at once. */
ptrdiff_t basis_batch(const basis *map);

/* features: x.rows by r, out */
void basis_features(const basis *map, sample x, matrix features);

/* residuals[i] -= the sum of squares of row i */
void subtract_squares(const_matrix features, double *residuals);

/* residuals[i] = k(x_i, x_i) - |l(x_i)|^2, from the features of x. */
status feature_residuals(const kernel *k, sample x, const_matrix features, double *residuals);

/* The same, holding only a batch of features. */
status basis_residuals(const basis *map, sample x, double *residuals);

#endif
