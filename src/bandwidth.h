/* The statistics behind default bandwidths. */
#ifndef KEMBED_BANDWIDTH_H
#define KEMBED_BANDWIDTH_H

#include "kernel.h"
#include "views.h"

typedef struct {
  double *medians; /* [count] */
  /* [count]: standard deviations that outliers cannot inflate and ties cannot zero; only a
   * constant column has 0. */
  double *spreads;
  /* [x.rows]: they order the rows by their distance from the bulk, in a way that does not depend on
   * the order, units or origins of the columns. */
  double *sizes;
} column_scales;

/* For `count` columns of x. */
void column_spreads(sample x, const int *columns, int count, column_scales out);

/* The median of a distance over the pairs of rows that are not tied, or 0 if there are none. */
double median_positive_entry(const kernel *k, sample x);

#endif
