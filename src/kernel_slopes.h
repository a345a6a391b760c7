/* The derivatives of a function of a symmetric Gram matrix in the numbers of its kernel. They stand
 * one step after another. A scale has that in its log. A leaf with a bandwidth has those in the log
 * of each weight, then in its loadings, then in the log of each rise of each warp. */
#ifndef KEMBED_KERNEL_SLOPES_H
#define KEMBED_KERNEL_SLOPES_H

#include "tile.h"

ptrdiff_t slope_count(const kernel_step *step);

/* One thread's work space, for samples of up to so many rows. */
typedef struct {
  double *tiles;
  matrix *pulls; /* [kernel->length] */
} slope_space;

slope_space alloc_slope_space(const kernel *k, ptrdiff_t rows);

/* `plan` pairs a sample with itself. `derivatives` is the function's in each entry, and symmetric.
 * If `form` has columns, it must have the first leaf's plain width: it gets twice the derivative
 * in a quadratic form in the weighted coordinates, were that added to the leaf's squared metric. */
void kernel_slopes(const tile_plan *plan, const_matrix derivatives, slope_space space,
                   double *slopes, matrix form);

#endif
