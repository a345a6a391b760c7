#include "edmd.h"

#include "host.h"
#include "linalg.h"
#include "matrices.h"

void project_cross(const_matrix left, const_matrix cross, const_matrix right, matrix out) {
  const matrix half = alloc_matrix(cross.rows, right.cols);
  multiply_matrices(cross, AS_IS, right, half);
  host_poll_interrupt();
  multiply_matrices(left, TRANSPOSED, read_only(half), out);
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

typedef struct {
  double real, imaginary;
} number;

static number number_at(const_matrix parts, ptrdiff_t row, ptrdiff_t col) {
  const double *real = parts.values + row + col * parts.stride;
  return (number){*real, real[parts.cols / 2 * parts.stride]};
}

static number minus(number a, number b) {
  return (number){a.real - b.real, a.imaginary - b.imaginary};
}

static number times(number a, number b) {
  return (number){a.real * b.real - a.imaginary * b.imaginary,
                  a.real * b.imaginary + a.imaginary * b.real};
}

static double inner(number a, number b) { return a.real * b.real + a.imaginary * b.imaginary; }

void held_out_sums(const held_out_pairs *pairs, matrix out) {
  const ptrdiff_t modes = pairs->modes.rows;
  fill_zero(out);
  for (ptrdiff_t j = 0; j < modes; j++) {
    const number value = number_at(pairs->modes, j, 0), constant = number_at(pairs->modes, j, 1),
                 turn = number_at(pairs->modes, j, 2);
    for (ptrdiff_t i = 0; i < pairs->count; i++) {
      const number start = number_at(pairs->values, pairs->from[i], j);
      const number residual = minus(number_at(pairs->values, pairs->to[i], j), times(value, start));
      const number far = minus(number_at(pairs->values, pairs->far[i], j), constant);
      const double product =
          pairs->far_weights[i] * inner(minus(start, constant), times(turn, far));
      double *sums = column_of(out, j) + pairs->blocks[i];
      sums[0] += pairs->weights[i] * inner(residual, residual);
      sums[modes * out.stride] += pairs->weights[i] * inner(start, start);
      sums[2 * modes * out.stride] += product;
      sums[3 * modes * out.stride] += product * product;
    }
  }
}
