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

/* Work space for mapping batches of rows. The products are the tile engine's: on these long, thin
 * shapes it outruns BLAS, and it leaves one thread pool running. */
typedef struct {
  const basis *map;
  ptrdiff_t batch; /* rows that are mapped between two polls for an interrupt */
  int threads;
  matrix strips; /* one column for each thread */
} mapper;

/* `products` counts the r by r products that the caller will make with each of the rows. */
mapper new_mapper(const basis *map, ptrdiff_t rows, double products);

/* For a batch or so of features. Its stride keeps columns from sharing cache sets. */
matrix alloc_features(ptrdiff_t rows, ptrdiff_t rank);

/* features: x.rows by r, out. Unless NULL, residuals[i] becomes k(x_i, x_i) - |l(x_i)|^2. */
status map_rows(const mapper *how, sample x, matrix features, double *residuals);

/* The same, for any number of rows. */
status basis_features(const basis *map, sample x, matrix features, double *residuals);

/* Carries `features` and `residuals` on from a basis to a larger one. `added` has the new pivots
 * alone, but the whole of the larger factor. */
void extend_features(const basis *added, sample x, matrix features, double *residuals);

/* The residuals alone, holding only a batch of features. */
status basis_residuals(const basis *map, sample x, double *residuals);

#endif
