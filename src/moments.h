/* Weighted sums of features over rows. They are uncentred, so those of any two sets of rows add. */
#ifndef KEMBED_MOMENTS_H
#define KEMBED_MOMENTS_H

#include "nystrom.h"

/* Row from[i] of the states, with weight p_i, and its successor at each of `lags` lags. Indices
 * count from 0. The work is least when each list of them increases. */
typedef struct {
  sample states;         /* without an index */
  const int *from;       /* [count] */
  const int *to;         /* count by lags */
  const double *weights; /* [count] */
  ptrdiff_t count, lags;
} weighted_rows;

/* With x_i a row, y_i its successor, and l the row vector of r features. Sums that involve y_i
 * stand side by side, one for each lag. */
typedef struct {
  matrix sum;          /* r by 1: sum p_i l(x_i)' */
  matrix square;       /* r by r: sum p_i l(x_i)' l(x_i) */
  matrix next_sum;     /* r by lags: sum p_i l(y_i)' */
  matrix cross;        /* r by r lags: sum p_i l(x_i)' l(y_i) */
  matrix next_square;  /* r by r lags: sum p_i l(y_i)' l(y_i); skipped if it has no columns */
  double residual_sum; /* sum p_i (k(x_i, x_i) - |l(x_i)|^2) */
  double residual_min, residual_max;
} moments;

/* Overwrites `out`, whose contiguous matrices the caller provides. Holds only a batch of features.
 */
status feature_moments(const nystrom *map, weighted_rows rows, moments *out);

/* weighted: as `targets`, with row i times weights[i]. sums, squares: [targets.cols]; the weighted
 * sums of each column and of its squares. */
void weigh_targets(const_matrix targets, const double *weights, matrix weighted, double *sums,
                   double *squares);

#endif
