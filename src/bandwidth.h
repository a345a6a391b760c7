/* The statistics behind default bandwidths. */
#ifndef KEMBED_BANDWIDTH_H
#define KEMBED_BANDWIDTH_H

#include "kernel.h"
#include "views.h"

/* For each of `count` columns of x, a standard deviation that outliers cannot
 * inflate and ties cannot zero; that is 0 only for a constant column.
 * `sizes` ([x.rows], out) orders the rows by their distance from the bulk, in a way that does not
 * depend on the order, units or origins of the columns. */
void column_spreads(sample x, const int *columns, int count, double *spreads, double *sizes);

/* The median of a distance over the pairs of rows that are not tied, or 0 if there are none. */
double median_positive_entry(const kernel *k, sample x);

#endif
