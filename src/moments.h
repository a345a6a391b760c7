/* Weighted sums of features over rows. They are uncentred, so those of any two sets of rows add. */
#ifndef KEMBED_MOMENTS_H
#define KEMBED_MOMENTS_H

#include "basis.h"

/* Row from[i] of the states, with weight p_i, and if `to` is set its successor, row to[i].
 * Both indices count from 0 and strictly increase. */
typedef struct {
  sample states; /* without an index */
  const int *from, *to;
  const double *weights;
  ptrdiff_t count;
} weighted_rows;

/* With x_i a row, y_i its successor, and l the row vector of r features: */
typedef struct {
  matrix sum;          /* r by 1: sum p_i l(x_i)' */
  matrix square;       /* r by r, upper triangle: sum p_i l(x_i)' l(x_i) */
  matrix next_sum;     /* r by 1: sum p_i l(y_i)'; only with successors */
  matrix cross;        /* r by r: sum p_i l(x_i)' l(y_i); only with successors */
  double residual_sum; /* sum p_i (k(x_i, x_i) - |l(x_i)|^2) */
  double residual_min, residual_max;
} moments;

/* Overwrites `out`, whose matrices the caller provides. Holds only a batch of features. */
status feature_moments(const basis *map, weighted_rows rows, moments *out);

#endif
