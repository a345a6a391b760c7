#ifndef KEMBED_SELECT_H
#define KEMBED_SELECT_H

#include <stdbool.h>
#include <stddef.h>

/* The value that sorting would put at `position`. Reorders `values`, leaving no larger one before
 * that position and no smaller one after it. Unlike R's own, it is safe in a parallel region. */
double select_position(double *values, ptrdiff_t count, ptrdiff_t position);

/* Reorders `values`; `count` is positive. */
double select_median(double *values, ptrdiff_t count);

/* The number of sorted values below `limit`. */
static inline ptrdiff_t count_below(const double *values, ptrdiff_t count, double limit) {
  ptrdiff_t first = 0;
  while (count > 0) {
    const ptrdiff_t half = count / 2;
    const bool below = values[first + half] < limit;
    first += below ? half + 1 : 0;
    count = below ? count - half - 1 : half;
  }
  return first;
}

#endif
