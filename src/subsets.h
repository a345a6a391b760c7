/* The groups of a permutation test as sets of bits, and the kernel's sums within each. */
#ifndef KEMBED_SUBSETS_H
#define KEMBED_SUBSETS_H

#include <stdint.h>

#include "kernel.h"
#include "views.h"

/* Set s holds row i if bit i % 64 of words[i / 64 * stride + s] is 1. The `stride` is `count`
 * rounded up to a multiple of 16, and all spare bits are 0. */
typedef struct {
  uint64_t *words;
  ptrdiff_t rows, count, stride;
} subsets;

/* Without `words`, of which it needs subset_words(). */
subsets subsets_of(ptrdiff_t rows, ptrdiff_t count);
ptrdiff_t subset_words(subsets sets);

/* Fills in the first `groups` groups of each relabelling in turn: first `labels` ([rows], from 0)
 * itself, then random permutations of it, each from a stream of its own. */
void draw_relabellings(const int *labels, ptrdiff_t groups, uint64_t seed, subsets out);

/* sums[s] = the sum of k(x_i, x_j) over the pairs i > j in set s, plus that of own[i] over its
 * rows. */
void kernel_subset_sums(const kernel *k, sample x, const double *own, subsets sets, double *sums);

/* The same sum over pairs, in linear time, for rows along a line whose kernel is a product over the
 * steps between them. decay: [rows], the kernel between each row and the one before. */
void decay_subset_sums(const double *decay, subsets sets, double *sums);

/* The sums over pairs again, group by group, for many small groups that lie one after another in x.
 * sums: groups by relabellings, of which the first leaves the rows in place. */
void shuffled_group_sums(const kernel *k, sample x, const double *sizes, uint64_t seed,
                         matrix sums);

#endif
