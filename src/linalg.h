/* BLAS and LAPACK on views. Triangular and symmetric matrices use their upper triangle. */
#ifndef KEMBED_LINALG_H
#define KEMBED_LINALG_H

#include "views.h"

typedef enum { AS_IS, TRANSPOSED } orientation;

/* How many rows or columns to give BLAS at once if each costs `work` multiplications: enough to
 * run at full speed, and few enough that reference BLAS returns to an interrupt soon. */
ptrdiff_t blas_batch(double work);

/* out = op(a) b */
void multiply_matrices(const_matrix a, orientation a_is, const_matrix b, matrix out);

/* out -= a a' */
void subtract_outer_square(const_matrix a, matrix out);

/* b = op(upper)^-1 b */
void solve_left(const_matrix upper, orientation upper_is, matrix b);

/* a = U'U, in place. */
status cholesky(matrix a);

/* a[order, order] = U'U in the leading `rank` rows, stopping at pivots of `floor` or less.
 * order: [a.rows], from 0. */
status pivoted_cholesky(matrix a, double floor, int *order, int *rank);

/* Overwrites `a` with its eigenvectors; `values` ([a.rows]) ascend. */
status symmetric_eigen(matrix a, double *values);

/* Eigenvalues and eigenvectors in LAPACK's real layout. A conjugate pair is adjacent, the positive
 * imaginary part first, and its two columns are the real and imaginary parts of that first vector.
 * A left eigenvector u has u^H a = mu u^H. Either set of vectors is skipped if it has no columns.
 */
typedef struct {
  double *real, *imaginary; /* [a.rows] */
  matrix right, left;
} eigenpairs;

/* Destroys `a`. */
status general_eigen(matrix a, eigenpairs out);

/* The real Schur form, in place, with the eigenvalues of modulus above `floor` first. Their `count`
 * leading Schur `vectors` (a.rows by a.rows) span their invariant subspace. */
status ordered_schur(matrix a, double floor, matrix vectors, int *count);

#endif
