/* The kernel sums behind the maximum mean discrepancy. */
#ifndef KEMBED_MMD_H
#define KEMBED_MMD_H

#include "kernel.h"
#include "views.h"

typedef struct {
  sample points;
  const double *weights; /* [points.rows], positive and summing to 1 for the unbiased estimate */
} weighted_sample;

/* The squared distance between two mean embeddings. The unbiased estimate leaves out each row's
 * product with itself; the other is never negative. */
status mmd_squared(const kernel *k, weighted_sample x, weighted_sample y, bool unbiased,
                   double *out);

#endif
