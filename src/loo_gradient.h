/* The closed-form leave-one-out risk of kernel ridge regression, and its slopes in the bandwidths.
 * What depends on the kernel alone is computed once, and serves any number of problems. */
#ifndef KEMBED_LOO_GRADIENT_H
#define KEMBED_LOO_GRADIENT_H

#include "kernel.h"
#include "views.h"

/* With A = K + diag(ridge), the risk is sum_i weights[i] |row i's residual when left out|^2. */
typedef struct {
  const_matrix targets;  /* n by outputs */
  const double *ridge;   /* [n] */
  const double *weights; /* [n] */
  bool centred;          /* is there an unpenalised intercept? */
  const int *lasts;      /* [clusters]: the last row of each run that leaves together */
  ptrdiff_t clusters;    /* 0 if each row leaves alone */
} ridge_problem;

/* gram: its upper triangle. work: work matrices, as in square_sums.h. The upper triangle of the
 * padded square on work[1] becomes the derivative of the risk in each entry of A. */
status loo_sensitivity(const_matrix gram, const ridge_problem *problem, double *risk,
                       double *const work[3]);

/* How the Gram matrix moves with the bandwidths of one leaf. */
typedef struct {
  const leaf *part;
  matrix pairs;       /* above the diagonal: twice an entry's slope in their common log, over the
                         leaf's metric */
  matrix coordinates; /* n by the leaf's width: weighted, about their means */
} leaf_motion;

/* Also fills the upper triangle of `gram`. All three matrices are n by n, and `work` is contiguous.
 */
leaf_motion measure_motion(const kernel *k, int step, sample x, matrix gram, matrix pairs,
                           matrix work);

/* slopes: [the leaf's width]; the risk's derivative in the log bandwidth of each coordinate.
 * work: n by n. */
void bandwidth_slopes(const leaf_motion *motion, const_matrix sensitivity, double *slopes,
                      matrix work);

#endif
