/* The permutation sums of the Hilbert-Schmidt independence criterion. */
#ifndef KEMBED_HSIC_H
#define KEMBED_HSIC_H

#include <stdint.h>

#include "views.h"

/* Subtracts the means of its rows and columns from a symmetric matrix. */
void double_centre(matrix a);

/* sums[r] = the sum of a[i, j] b[p(i), p(j)] for symmetric a and b, where p is first the identity
 * and then a random permutation, or with `cyclic` a random rotation, from a stream of its own. */
void permuted_products(const_matrix a, const_matrix b, uint64_t seed, bool cyclic, ptrdiff_t count,
                       double *sums);

#endif
