/* Arithmetic on the vectors of one path; see vector_path.h. */
#ifndef KEMBED_VECTOR_MATH_H
#define KEMBED_VECTOR_MATH_H

#include <stdint.h>

typedef double vec __attribute__((vector_size(8 * LANES)));
typedef uint64_t vec_bits __attribute__((vector_size(8 * LANES)));
typedef double vec_in_memory __attribute__((vector_size(8 * LANES), aligned(8), may_alias));

/* Inlining turns arguments such as a metric into constants, which removes their branches. */
#define VEC_INLINE static inline __attribute__((always_inline)) PATH_TARGET
#define UNROLL _Pragma("GCC unroll 8")

/* exp() of less than minus this is not a normal number. */
#define EXP_LIMIT 708.0

VEC_INLINE vec vec_load(const double *from) { return *(const vec_in_memory *)from; }
VEC_INLINE void vec_store(double *to, vec a) { *(vec_in_memory *)to = a; }
VEC_INLINE vec vec_fill(double value) { return value - (vec){0}; }
VEC_INLINE vec vec_abs(vec a) { return (vec)((vec_bits)a & (UINT64_MAX >> 1)); }
VEC_INLINE vec vec_keep(vec_bits mask, vec a) { return (vec)(mask & (vec_bits)a); }

VEC_INLINE bool vec_any_negative(vec a) {
  bool any = false;
  UNROLL
  for (int lane = 0; lane < LANES; lane++) {
    any |= a[lane] < 0;
  }
  return any;
}

/* exp(-a) for a >= 0, and 0 past EXP_LIMIT. With -a = n log(2) + r, it is 2^n exp(r), and
 * (exp(r) - 1 - r) / r^2 is its Taylor series economised to degree 9 on |r| <= log(2) / 2. */
VEC_INLINE vec vec_decay(vec a) {
  const double rounder = 0x1.8p52; /* adding it leaves the nearest integer in the low bits */
  const double log2_high = 0x1.62e42feep-1, log2_low = 0x1.a39ef35793c76p-33;
  const vec shifted = rounder - a * 0x1.71547652b82fep0;
  const vec minus_n = rounder - shifted;
  const vec r = (minus_n * log2_high - a) + minus_n * log2_low;
  const vec r2 = r * r;
  vec tail = 2.7620086491464514e-07 + 2.5105215165649368e-08 * r;
  tail = tail * r2 + (2.4801521299750923e-05 + 2.75572554044176e-06 * r);
  tail = tail * r2 + (0.001388888891721154 + 0.00019841269874817515 * r);
  tail = tail * r2 + (0.04166666666662413 + 0.008333333333326136 * r);
  tail = tail * r2 + (0.5000000000000001 + 0.1666666666666667 * r);
  const vec mantissa = 1.0 + (tail * r2 + r);
  const vec result = (vec)((vec_bits)mantissa + ((vec_bits)shifted << 52));
  return vec_keep((vec_bits)(a <= EXP_LIMIT), result);
}

#endif
