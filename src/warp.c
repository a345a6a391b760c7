#include "warp.h"

#include <math.h>

#include "host.h"
#include "select.h"

warp new_warp(const double *knots, const double *heights, int count) {
  double *slopes = alloc_doubles(3 * (ptrdiff_t)count), *radii = slopes + count;
  double *inverse_radii = radii + count;
  for (int k = 0; k < count; k++) {
    const bool is_inner = k > 0 && k < count - 1;
    slopes[k] = k < count - 1 ? (heights[k + 1] - heights[k]) / (knots[k + 1] - knots[k]) : 0;
    radii[k] = is_inner ? fmin(knots[k] - knots[k - 1], knots[k + 1] - knots[k]) / 2 : 0;
    inverse_radii[k] = is_inner ? 1 / radii[k] : 0;
  }
  return (warp){knots, heights, slopes, radii, inverse_radii, count};
}

/* A value lies `along` its segment from the start. `bend` multiplies the change of slope from the
 * segment `before` the nearer corner to that which starts at the `corner`. */
typedef struct {
  double along, bend;
  ptrdiff_t before, corner;
} warp_place;

/* Without branches, which values in random order would defeat. At either end the two segments are
 * one, so the bend does nothing. */
static inline warp_place place_in(warp map, ptrdiff_t segment, double value) {
  const double along = value - map.knots[segment], left = map.knots[segment + 1] - value;
  const ptrdiff_t knot = segment + (left < along);
  const double depth = 1 - fabs(left < along ? left : along) * map.inverse_radii[knot];
  const double inside = depth > 0 ? depth : 0;
  return (warp_place){along, inside * inside * map.radii[knot] / 4, knot - (knot > 0),
                      knot - (knot == map.count - 1)};
}

static void find_segments(warp map, const double *values, ptrdiff_t count, ptrdiff_t *segments) {
  count_each_below(map.knots + 1, map.count - 2, values, count, segments);
}

void apply_warp(warp map, double *values, ptrdiff_t count) {
  ptrdiff_t segments[WARP_BATCH];
  find_segments(map, values, count, segments);
  for (ptrdiff_t i = 0; i < count; i++) {
    const warp_place place = place_in(map, segments[i], values[i]);
    values[i] = map.heights[segments[i]] + map.slopes[segments[i]] * place.along +
                (map.slopes[place.corner] - map.slopes[place.before]) * place.bend;
  }
}

void add_rise_slopes(warp map, const double *values, const double *derivatives, ptrdiff_t count,
                     double *out) {
  ptrdiff_t segments[WARP_BATCH];
  double totals[MAX_KNOTS] = {0};
  find_segments(map, values, count, segments);
  for (ptrdiff_t i = 0; i < count; i++) {
    const warp_place place = place_in(map, segments[i], values[i]);
    totals[segments[i]] += derivatives[i];
    out[segments[i]] += derivatives[i] * (map.slopes[segments[i]] * place.along);
    out[place.corner] += derivatives[i] * (map.slopes[place.corner] * place.bend);
    out[place.before] -= derivatives[i] * (map.slopes[place.before] * place.bend);
  }
  /* A rise lifts all later segments whole. */
  double later = 0;
  for (ptrdiff_t k = map.count - 2; k >= 0; later += totals[k--]) {
    out[k] += later * (map.heights[k + 1] - map.heights[k]);
  }
}
