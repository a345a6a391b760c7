#include "edmd.h"

#include "host.h"

void project_cross(const_matrix left, const_matrix cross, const_matrix right, matrix out) {
  const matrix half = alloc_matrix(cross.rows, right.cols);
  multiply_add(1, cross, AS_IS, right, AS_IS, 0, half);
  host_poll_interrupt();
  multiply_add(1, left, TRANSPOSED, read_only(half), AS_IS, 0, out);
}

status koopman_eigen(const_matrix koopman, bool symmetric, eigenpairs out) {
  if (koopman.rows == 0) {
    return STATUS_OK;
  }
  const matrix copy = alloc_matrix(koopman.rows, koopman.cols);
  copy_matrix(koopman, copy);
  if (!symmetric) {
    return general_eigen(copy, out);
  }
  const status result = symmetric_eigen(copy, out.real);
  fill_zero((matrix){out.imaginary, koopman.rows, 1, koopman.rows});
  copy_matrix(read_only(copy), out.right);
  return result;
}

void block_covariances(const mode_pairs *pairs, matrix out) {
  const ptrdiff_t modes = out.cols / 2;
  const ptrdiff_t left_shift = modes * pairs->left.stride,
                  right_shift = modes * pairs->right.stride;
  fill_zero(out);
  for (ptrdiff_t j = 0; j < modes; j++) {
    for (ptrdiff_t i = 0; i < pairs->count; i++) {
      const double *a = pairs->left.values + pairs->from[i] + j * pairs->left.stride;
      const double *b = pairs->right.values + pairs->later[i] + j * pairs->right.stride;
      const double real = pairs->weights[i] * a[0], imaginary = pairs->weights[i] * a[left_shift];
      column_of(out, j)[pairs->blocks[i]] += real * b[0] - imaginary * b[right_shift];
      column_of(out, modes + j)[pairs->blocks[i]] += real * b[right_shift] + imaginary * b[0];
    }
  }
}
