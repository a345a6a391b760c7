#ifndef KEMBED_SELECT_H
#define KEMBED_SELECT_H

#include <stdbool.h>
#include <stddef.h>

/* The value that sorting would put at `position`. Reorders `values`, leaving no larger one before
 * that position and no smaller one after it. Unlike R's own, it is safe in a parallel region. */
double select_position(double *values, ptrdiff_t count, ptrdiff_t position);

/* Reorders `values`; `count` is positive. */
double select_median(double *values, ptrdiff_t count);

/* counts[j] = the number of sorted values below limits[j]. The searches advance together and
 * without branches, so the processor overlaps them. */
static inline void count_each_below(const double *values, ptrdiff_t count, const double *limits,
                                    ptrdiff_t searches, ptrdiff_t *counts) {
  for (ptrdiff_t j = 0; j < searches; j++) {
    counts[j] = 0;
  }
  for (; count > 0; count /= 2) {
    const ptrdiff_t half = (count + 1) / 2;
    for (ptrdiff_t j = 0; j < searches; j++) {
      counts[j] += half & -(ptrdiff_t)(values[counts[j] + half - 1] < limits[j]);
    }
  }
}

static inline ptrdiff_t count_below(const double *values, ptrdiff_t count, double limit) {
  ptrdiff_t below = 0;
  count_each_below(values, count, &limit, 1, &below);
  return below;
}

#endif
