/* Entrywise work on a tile, for one path; see vector_path.h. */
#ifndef KEMBED_VECTOR_PROFILES_H
#define KEMBED_VECTOR_PROFILES_H

#include "tile_ops.h"
#include "vector_math.h"

VEC_INLINE vec vec_power(vec base, int degree) {
  vec result = base;
  for (degree--; degree > 0; degree /= 2) {
    if (degree % 2) {
      result *= base;
    }
    base *= base;
  }
  return result;
}

/* Capped, so that an infinite distance gives 0 and not infinity times 0. */
VEC_INLINE vec matern_radius(vec scaled_square) {
  const vec capped = VEC_MIN(scaled_square, vec_fill(2 * EXP_LIMIT * EXP_LIMIT));
  return VEC_SQRT(capped);
}

VEC_INLINE vec profile_value(profile shape, const leaf *part, vec s) {
  switch (shape) {
  case PROFILE_ROOT:
  case PROFILE_ENERGY:
    return VEC_SQRT(s);
  case PROFILE_GAUSSIAN:
    return vec_decay(0.5 * s);
  case PROFILE_DECAY:
    return vec_decay(s);
  case PROFILE_MATERN_12:
    return vec_decay(VEC_SQRT(s));
  case PROFILE_MATERN_32: {
    const vec r = matern_radius(3.0 * s);
    return (1.0 + r) * vec_decay(r);
  }
  case PROFILE_MATERN_52: {
    const vec r = matern_radius(5.0 * s);
    return (1.0 + r * (1.0 + r * (1.0 / 3))) * vec_decay(r);
  }
  case PROFILE_IMQ:
    return 1.0 / VEC_SQRT(1.0 + s);
  case PROFILE_POWER:
    return vec_power(s + part->offset, part->degree);
  case PROFILE_EQUAL:
    return vec_keep((vec_bits)(s == 0.0), vec_fill(1));
  case PROFILE_IDENTITY:
    break;
  }
  return s;
}

VEC_INLINE void map_profile(profile shape, const leaf_tile *in, const double *tile, matrix out) {
  const leaf part = *in->leaf; /* the stores below may alias *in */
  const panels x = in->x, y = in->y;
  for (ptrdiff_t j = 0; j < out.cols; j++) {
    for (ptrdiff_t i = 0; i < out.rows; i += LANES) {
      vec value = profile_value(shape, &part, vec_load(tile + i + j * out.rows));
      if (shape == PROFILE_ENERGY) {
        value = 0.5 * ((vec_load(x.lengths + i) + y.lengths[j]) - value);
      }
      vec_store(out.values + i + j * out.stride, value);
    }
  }
}

#define PROFILE_CASE(shape)                                                                        \
  case shape:                                                                                      \
    map_profile(shape, in, tile, out);                                                             \
    break

static PATH_TARGET void apply_profile(const leaf_tile *in, const double *tile, matrix out) {
  switch (in->leaf->profile) {
    PROFILE_CASE(PROFILE_ROOT);
    PROFILE_CASE(PROFILE_GAUSSIAN);
    PROFILE_CASE(PROFILE_DECAY);
    PROFILE_CASE(PROFILE_MATERN_12);
    PROFILE_CASE(PROFILE_MATERN_32);
    PROFILE_CASE(PROFILE_MATERN_52);
    PROFILE_CASE(PROFILE_IMQ);
    PROFILE_CASE(PROFILE_POWER);
    PROFILE_CASE(PROFILE_EQUAL);
    PROFILE_CASE(PROFILE_ENERGY);
    PROFILE_CASE(PROFILE_IDENTITY);
  }
}

static PATH_TARGET void combine(const kernel_step *step, double *a, const double *b,
                                ptrdiff_t count) {
  const step_kind kind = step->kind;
  const vec scale = vec_fill(step->scale);
  for (ptrdiff_t i = 0; i < count; i += LANES) {
    const vec left = vec_load(a + i);
    const vec right = kind == STEP_SCALE ? scale : vec_load(b + i);
    vec_store(a + i, kind == STEP_SUM ? left + right : left * right);
  }
}

#endif
