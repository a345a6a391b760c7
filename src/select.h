#ifndef KEMBED_SELECT_H
#define KEMBED_SELECT_H

#include <stddef.h>

/* The value that sorting would put at `position`. Reorders `values`, leaving no larger one before
 * that position and no smaller one after it. Unlike R's own, it is safe in a parallel region. */
double select_position(double *values, ptrdiff_t count, ptrdiff_t position);

/* Reorders `values`; `count` is positive. */
double select_median(double *values, ptrdiff_t count);

#endif
