/* Diagonalises the covariance operator, after which any filter is a scaling. */
#ifndef KEMBED_SPECTRAL_H
#define KEMBED_SPECTRAL_H

#include "views.h"

/* The arrays come from host_alloc(). */
typedef struct {
  const double *values; /* [q], ascending; those that rounding cannot tell from 0 are left out */
  const_matrix vectors; /* r by q */
} principal_axes;

/* The eigenpairs of square - mean mean'. square: r by r, upper triangle; mean: r by 1. */
status covariance_axes(const_matrix square, const_matrix mean, principal_axes *out);

#endif
