/* The matrix of kernel EDMD, its eigenproblem, and the sums that its bootstrap resamples. */
#ifndef KEMBED_EDMD_H
#define KEMBED_EDMD_H

#include "linalg.h"

/* out (q by q) = left' cross right, for cross r by r and two sets of q directions. */
void project_cross(const_matrix left, const_matrix cross, const_matrix right, matrix out);

/* If the matrix is `symmetric`, its eigenvalues are real and only the right vectors are set. */
status koopman_eigen(const_matrix koopman, bool symmetric, eigenpairs out);

/* Complex functions at some states: their real parts, then their imaginary parts. */
typedef struct {
  const_matrix left, right; /* states by 2 k */
  const int *from, *later;  /* [count]: rows of `left` and of `right`, from 0 */
  const int *blocks;        /* [count], from 0 */
  const double *weights;    /* [count] */
  ptrdiff_t count;
} mode_pairs;

/* Overwrites `out` (blocks by 2 k) with each block's sum of weight times left times right. */
void block_covariances(const mode_pairs *pairs, matrix out);

/* Koopman modes at some states, and pairs of those. */
typedef struct {
  const_matrix values;        /* states by 2 k: real parts, then imaginary parts */
  const_matrix modes;         /* k by 6: the eigenvalue, constant and turn; real parts first */
  const int *from, *to, *far; /* [count]: rows of `values`, from 0 */
  const int *blocks;          /* [count], from 0 */
  const double *weights, *far_weights; /* [count] */
  ptrdiff_t count;
} held_out_pairs;

/* Overwrites `out` (blocks by 4 k) with each block's weighted sums, for each mode f, of
 * |f(to) - eigenvalue f(from)|^2 and of |f(from)|^2; then the sums of the products
 * far_weight Re(conj(f(from) - constant) turn (f(far) - constant)), and of their squares. */
void held_out_sums(const held_out_pairs *pairs, matrix out);

#endif
