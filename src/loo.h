/* Closed-form leave-one-out risk along a path of filters. */
#ifndef KEMBED_LOO_H
#define KEMBED_LOO_H

#include "views.h"

/* m rows, q principal axes and s output features; all are centred if the fit is. */
typedef struct {
  const_matrix scores;    /* m by q */
  const_matrix targets;   /* m by s */
  const_matrix cross;     /* q by s: the covariance of scores and targets over the whole fit */
  const double *weights;  /* [m] */
  const_matrix leverages; /* m by the number of filters */
} loo_rows;

/* filtered: q by the number of filters, g(t) on each axis. risks[2 f] becomes the weighted sum of
 * squared leave-one-out residuals, or infinity where filter f interpolates a row, and the next
 * entry that of the ordinary ones. */
void loo_risks(const loo_rows *rows, const_matrix filtered, double *risks);

#endif
