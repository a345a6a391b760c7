/* Derivatives of a tile in its coordinates, for one path; see vector_path.h. */
#ifndef KEMBED_VECTOR_PULLS_H
#define KEMBED_VECTOR_PULLS_H

#include "vector_blocks.h"
#include "vector_profiles.h"

/* The derivative in s of a profile that has this `value` there. A kink has 0 at its tip. */
VEC_INLINE vec profile_slope(profile shape, vec s, vec value) {
  switch (shape) {
  case PROFILE_GAUSSIAN:
    return -0.5 * value;
  case PROFILE_DECAY:
    return -value;
  case PROFILE_MATERN_12:
    return vec_keep((vec_bits)(s > 0.0), -0.5 * value / VEC_SQRT(s));
  case PROFILE_MATERN_32:
    return -1.5 * value / (1.0 + matern_radius(3.0 * s));
  case PROFILE_MATERN_52: {
    const vec r = matern_radius(5.0 * s);
    return -5.0 / 6 * (1.0 + r) * value / (1.0 + r * (1.0 + r * (1.0 / 3)));
  }
  case PROFILE_IMQ:
    return -0.5 * value * value * value;
  default: /* these have no bandwidth */
    return vec_fill(0);
  }
}

VEC_INLINE vec pull_term(term_kind kind, vec pair, vec a, double b) {
  if (kind == MISMATCHES) {
    return vec_keep((vec_bits)(a != b), pair);
  }
  if (kind == WEIGHTED_ABSOLUTES) {
    return vec_keep((vec_bits)(a > b), pair) - vec_keep((vec_bits)(a < b), pair);
  }
  return pair * (a - b);
}

/* out += scale times each row's sum of pull_term(). Four sums hide the latency of addition. */
VEC_INLINE void add_coordinate_pulls(term_kind kind, const leaf_tile *in, ptrdiff_t c,
                                     const double *pairs, double scale, double *out) {
  const ptrdiff_t width = in->leaf->width, rows = in->rows;
  for (ptrdiff_t row = 0; row < rows; row += BLOCK_ROWS) {
    const vec a[2] = {vec_load(packed_at(in->x, width, row, c)),
                      vec_load(packed_at(in->x, width, row + LANES, c))};
    vec sums[2][2] = {{vec_fill(0), vec_fill(0)}, {vec_fill(0), vec_fill(0)}};
    for (ptrdiff_t col = 0; col < in->cols; col += PANEL) {
      const double *b = packed_at(in->y, width, col, c), *pair = pairs + row + col * rows;
      UNROLL
      for (ptrdiff_t j = 0; j < PANEL; j++) {
        sums[j % 2][0] += pull_term(kind, vec_load(pair + j * rows), a[0], b[j]);
        sums[j % 2][1] += pull_term(kind, vec_load(pair + j * rows + LANES), a[1], b[j]);
      }
    }
    vec_store(out + row, vec_load(out + row) + scale * (sums[0][0] + sums[1][0]));
    vec_store(out + row + LANES, vec_load(out + row + LANES) + scale * (sums[0][1] + sums[1][1]));
  }
}

static PATH_TARGET void add_pulls(const leaf_tile *in, double *measured, const double *values,
                                  const double *derivatives, matrix pulls) {
  const leaf part = *in->leaf;
  for (ptrdiff_t i = 0; i < in->rows * in->cols; i += LANES) {
    const vec slope = profile_slope(part.profile, vec_load(measured + i), vec_load(values + i));
    vec_store(measured + i, slope * vec_load(derivatives + i));
  }
  for (ptrdiff_t c = 0; c < part.width; c++) {
    double *out = column_of(pulls, c);
    if (c >= part.width - part.codes) {
      add_coordinate_pulls(MISMATCHES, in, c, measured, part.weights[c] / 2, out);
    } else if (part.metric == METRIC_MANHATTAN) {
      add_coordinate_pulls(WEIGHTED_ABSOLUTES, in, c, measured, 1, out);
    } else {
      add_coordinate_pulls(SQUARES, in, c, measured, in->by_norms ? 2 : 2 * part.weights[c], out);
    }
  }
}

#endif
