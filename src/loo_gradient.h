/* The leave-one-out risk of a dense Tikhonov fit, and its derivatives. */
#ifndef KEMBED_LOO_GRADIENT_H
#define KEMBED_LOO_GRADIENT_H

#include "kernel.h"
#include "views.h"

typedef struct {
  sample x;
  const_matrix targets;  /* x.rows by s */
  const double *ridge;   /* [x.rows], added to the Gram matrix's diagonal */
  const double *weights; /* [x.rows], of each row's squared error */
  bool centred;
} ridge_problem;

/* `sensitivity` (x.rows by x.rows, upper triangle, out) is the derivative of the risk with respect
 * to the ridged Gram matrix, so that d risk = trace(sensitivity dK). */
status loo_sensitivity(const kernel *k, const ridge_problem *problem, double *risk,
                       matrix sensitivity);

/* slopes ([width], out): the derivative with respect to the log bandwidth of each coordinate of
 * the leaf at `step`, which measures a distance. */
void bandwidth_slopes(const kernel *k, int step, sample x, const_matrix sensitivity,
                      double *slopes);

#endif
