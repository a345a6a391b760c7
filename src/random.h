/* A counter-based generator: each draw is a pure function of its stream and position, so results
 * depend neither on threads nor on R's own generator. */
#ifndef KEMBED_RANDOM_H
#define KEMBED_RANDOM_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The SplitMix64 output function (Steele, Lea and Flood, 2014). */
static inline uint64_t random_bits(uint64_t key, uint64_t counter) {
  uint64_t z = key + (counter + 1) * 0x9e3779b97f4a7c15U;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
  z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
  return z ^ (z >> 31);
}

/* Strictly between 0 and 1. */
static inline double random_uniform(uint64_t stream, uint64_t counter) {
  return ((double)(random_bits(random_bits(0, stream), counter) >> 12) + 0.5) * 0x1p-52;
}

/* A whole number below `limit`, which is under 2^32. Its odds are off by at most 2^-32. */
static inline uint64_t random_below(uint64_t key, uint64_t counter, uint64_t limit) {
  return (random_bits(key, counter) >> 32) * limit >> 32;
}

/* order: [n]. Resample 0 is the identity, and the others are uniform permutations, or with `cyclic`
 * rotations. */
static inline void random_order(uint64_t seed, ptrdiff_t resample, bool cyclic, ptrdiff_t n,
                                int *order) {
  const uint64_t key = random_bits(random_bits(0, seed), (uint64_t)resample);
  const ptrdiff_t shift = cyclic && resample > 0 ? (ptrdiff_t)random_below(key, 0, (uint64_t)n) : 0;
  for (ptrdiff_t i = 0; i < n; i++) {
    order[i] = (int)((i + shift) % n);
  }
  for (ptrdiff_t i = 1; i < n && !cyclic && resample > 0; i++) {
    const uint64_t j = random_below(key, (uint64_t)i, (uint64_t)i + 1);
    const int moved = order[i];
    order[i] = order[j];
    order[j] = moved;
  }
}

/* Two independent standard normal draws, by Box and Muller's transform. */
static inline void random_normals(uint64_t stream, uint64_t counter, double pair[2]) {
  const double radius = sqrt(-2 * log(random_uniform(stream, 2 * counter)));
  const double angle = 6.283185307179586 * random_uniform(stream, 2 * counter + 1);
  pair[0] = radius * cos(angle);
  pair[1] = radius * sin(angle);
}

#endif
