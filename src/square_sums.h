/* Symmetric n by n matrices on the tile engine, and so safe in a parallel region. At a few hundred
 * rows LAPACK and BLAS reach a fifth of their full rate, and reference BLAS far less. */
#ifndef KEMBED_SQUARE_SUMS_H
#define KEMBED_SQUARE_SUMS_H

#include "views.h"

/* A work matrix of n rows takes (n + SQUARE_MARGIN)^2 doubles. */
enum { SQUARE_MARGIN = 64 };

/* n by n on these doubles, with a stride that the engine's `multiply` can take. */
matrix padded_square(double *values, ptrdiff_t n);

/* The upper triangle of `out` gains weights[i] a' b for each i, where b is row i of `rows` and a
 * is row (i + shift) modulo their number. strips: a work matrix. */
void add_weighted_squares(const_matrix rows, const double *weights, ptrdiff_t shift, matrix out,
                          double *strips);

/* a = U'U, in place, on the upper triangle. strip: [ROW_UNIT * (a.rows + ROW_UNIT)]. */
status factor_square(matrix a, double *strip);

/* Turns the Cholesky factor `a` into the inverse, in both triangles. work, strips: work matrices.
 */
void invert_factor(matrix a, double *work, double *strips);

/* These two call the host, and use threads of their own. */

/* out = rows' diag(weights) rows */
void weighted_square(const_matrix rows, const double *weights, matrix out);

/* As factor_square(). */
status factor_in_parallel(matrix a);

#endif
