/* A monotone map of one column: the broken line through some knots, continued past both ends, with
 * each corner rounded by a parabola. So its slope is continuous, and it is linear in its rises. */
#ifndef KEMBED_WARP_H
#define KEMBED_WARP_H

#include <stddef.h>

enum { MAX_KNOTS = 80 };

/* Each array has `count` numbers: 0, or from 2 to MAX_KNOTS. */
typedef struct {
  const double *knots, *heights;       /* both increasing */
  const double *slopes;                /* of the segment that starts at each knot */
  const double *radii, *inverse_radii; /* how far each corner is rounded: half the shorter side */
  int count;
} warp;

warp new_warp(const double *knots, const double *heights, int count);

/* Warps at most WARP_BATCH values in place. */
enum { WARP_BATCH = 64 };
void apply_warp(warp map, double *values, ptrdiff_t count);

/* Given a function's derivative in the warp of each of at most WARP_BATCH `values`, adds its
 * derivative in the log of each segment's rise to out[map.count - 1]. */
void add_rise_slopes(warp map, const double *values, const double *derivatives, ptrdiff_t count,
                     double *out);

#endif
