#include "loo_gradient.h"

#include <math.h>

#include "matrices.h"
#include "square_sums.h"
#include "threads.h"
#include "tile_ops.h"

/* Takes from the inverse the part that an unpenalised intercept has. sums: [n] */
static void remove_intercept(matrix precision, double *sums) {
  const ptrdiff_t n = precision.rows;
  double total = 0;
  for (ptrdiff_t j = 0; j < n; j++) {
    double sum = 0;
    SIMD_SUM(sum)
    for (ptrdiff_t i = 0; i < n; i++) {
      sum += column_of(precision, j)[i];
    }
    total += sums[j] = sum;
  }
  for (ptrdiff_t j = 0; j < n; j++) {
    const double share = sums[j] / total;
    SIMD_LOOP
    for (ptrdiff_t i = 0; i < n; i++) {
      column_of(precision, j)[i] -= share * sums[i];
    }
  }
}

/* P = A^-1, less any intercept's part, in work[0]. Then the leave-one-out residual of row i is
 * (P Z)_i / P_ii. */
static status residual_precision(const_matrix gram, const ridge_problem *problem,
                                 double *const *work) {
  const matrix precision = padded_square(work[0], gram.rows);
  for (ptrdiff_t j = 0; j < gram.cols; j++) {
    copy_matrix((const_matrix){gram.values + j * gram.stride, j + 1, 1, gram.stride},
                submatrix(precision, 0, j, j + 1, 1));
    column_of(precision, j)[j] += problem->ridge[j];
  }
  const status result = factor_square(precision, work[2]);
  if (result != STATUS_OK) {
    return result;
  }
  invert_factor(precision, work[1], work[2]);
  if (problem->centred) {
    remove_intercept(precision, work[2]);
  }
  return STATUS_OK;
}

/* `out` becomes the transpose of precision times values. */
static void solve_transposed(matrix precision, const_matrix values, matrix product, matrix out) {
  fill_zero(product);
  active_tile_ops()->multiply(read_only(precision), values, product);
  transpose_matrix(read_only(product), out);
}

/* These two add to `risk`, and to `sensitivity` the term of dP = -P dK P that comes from the
 * diagonal of P. `solved` is the transpose of P Z. `pulls` becomes half the risk's slope in P Z. */
static void leave_rows_out(matrix precision, const ridge_problem *problem, matrix solved,
                           matrix pulls, double *risk, matrix sensitivity, double *const *work) {
  double *weights = work[3];
  for (ptrdiff_t i = 0; i < pulls.rows; i++) {
    const double diagonal = column_of(precision, i)[i];
    double loss = 0;
    for (ptrdiff_t j = 0; j < pulls.cols; j++) {
      const double residual = column_of(solved, i)[j] / diagonal;
      loss += problem->weights[i] * residual * residual;
      column_of(pulls, j)[i] = problem->weights[i] * residual / diagonal;
    }
    *risk += loss;
    weights[i] = 2 * loss / fabs(diagonal);
  }
  add_weighted_squares(read_only(precision), weights, 0, sensitivity, work[2]);
}

/* values = inverse values, by way of a `copy` of their shape. */
static void multiply_in_place(matrix inverse, matrix values, matrix copy) {
  copy_matrix(read_only(values), copy);
  fill_zero(values);
  active_tile_ops()->multiply(read_only(inverse), read_only(copy), values);
}

/* out = a b' + b a' */
static void symmetric_outer(matrix a, matrix b, matrix out) {
  fill_zero(out);
  for (ptrdiff_t j = 0; j < a.cols; j++) {
    const double *left = column_of(a, j), *right = column_of(b, j);
    for (ptrdiff_t k = 0; k < out.cols; k++) {
      SIMD_LOOP
      for (ptrdiff_t i = 0; i < out.rows; i++) {
        column_of(out, k)[i] += left[i] * right[k] + right[i] * left[k];
      }
    }
  }
}

/* A cluster's residuals are its rows of P Z, solved by its diagonal block of P. */
static status leave_clusters_out(matrix precision, const ridge_problem *problem, matrix solved,
                                 matrix pulls, double *risk, matrix sensitivity, loo_space space) {
  const ptrdiff_t n = pulls.rows, outputs = pulls.cols;
  const matrix scaled = padded_square(space.squares[2], n);
  fill_zero(scaled);
  for (ptrdiff_t c = 0, first = 0; c < problem->clusters; first = problem->lasts[c++] + 1) {
    const ptrdiff_t count = problem->lasts[c] + 1 - first;
    const matrix square = padded_square(space.squares[3], count);
    const matrix own = {space.tall, count, outputs, count};
    const matrix pull = submatrix(pulls, first, 0, count, outputs);
    copy_matrix(read_only(submatrix(precision, first, first, count, count)), square);
    const status result = factor_square(square, space.squares[4]);
    if (result != STATUS_OK) {
      return result;
    }
    invert_factor(square, space.squares[4], space.squares[5]);
    transpose_matrix(read_only(submatrix(solved, 0, first, outputs, count)), pull);
    fill_zero(own);
    active_tile_ops()->multiply(read_only(square), read_only(pull), own);
    copy_matrix(read_only(own), pull);
    scale_rows(pull, problem->weights + first);
    for (ptrdiff_t j = 0; j < outputs; j++) {
      *risk += dot_product(column_of(pull, j), column_of(own, j), count);
    }
    for (ptrdiff_t j = 0; j < outputs; j++) {
      multiply_in_place(square, submatrix(pull, 0, j, count, 1),
                        (matrix){space.squares[4], count, 1, count});
    }
    symmetric_outer(pull, own, square);
    active_tile_ops()->multiply(read_only(submatrix(precision, 0, first, n, count)),
                                read_only(square), submatrix(scaled, 0, first, n, count));
  }
  active_tile_ops()->multiply(read_only(scaled), read_only(precision), sensitivity);
  return STATUS_OK;
}

status loo_sensitivity(const_matrix gram, const ridge_problem *problem, loo_space space,
                       double *risk) {
  const ptrdiff_t n = gram.rows, outputs = problem->targets.cols;
  double *const *work = space.squares;
  status result = residual_precision(gram, problem, work);
  if (result != STATUS_OK) {
    return result;
  }
  const matrix precision = padded_square(work[0], n), sensitivity = padded_square(work[1], n);
  const matrix product = {space.tall, n, outputs, n};
  const matrix pulls = {column_of(product, outputs), n, outputs, n};
  const matrix both = {column_of(pulls, outputs), 2 * outputs, n, 2 * outputs};
  const matrix solved = submatrix(both, 0, 0, outputs, n);
  double *weights = column_of(both, n);
  solve_transposed(precision, problem->targets, product, solved);
  *risk = 0;
  fill_zero(sensitivity);
  if (problem->clusters == 0) {
    leave_rows_out(precision, problem, solved, pulls, risk, sensitivity, work);
  } else {
    result = leave_clusters_out(precision, problem, solved, pulls, risk, sensitivity, space);
  }
  /* The other term comes from the numerators P Z. */
  solve_transposed(precision, read_only(pulls), product, submatrix(both, outputs, 0, outputs, n));
  for (ptrdiff_t j = 0; j < 2 * outputs; j++) {
    weights[j] = -1;
  }
  add_weighted_squares(read_only(both), weights, outputs, sensitivity, work[2]);
  return isfinite(*risk) ? result : STATUS_NOT_FINITE;
}
