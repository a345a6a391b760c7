/* Bindings to the regularised solves and their tuning. */
#include "dense.h"
#include "host.h"
#include "loo.h"
#include "matrices.h"
#include "r_entries.h"
#include "r_kernel.h"
#include "row_products.h"
#include "spectral.h"
#include "square_sums.h"

SEXP r_dense_factor(SEXP program, SEXP x, SEXP ridge) {
  const sample rows = sample_arg(x, ANY_SIZE, "x");
  const kernel *k = kernel_arg(program, rows.cols);
  const double *diagonal = doubles_arg(ridge, rows.rows, "ridge");
  matrix upper;
  SEXP out = PROTECT(new_matrix(rows.rows, rows.rows, &upper));
  raise_unless_ok(dense_factor(k, rows, diagonal, upper));
  UNPROTECT(1);
  return out;
}

SEXP r_dense_solve(SEXP upper, SEXP b) {
  const const_matrix right = matrix_arg(b, ANY_SIZE, ANY_SIZE, "b");
  const const_matrix factor = matrix_arg(upper, right.rows, right.rows, "upper");
  matrix solution;
  SEXP out = PROTECT(matrix_copy(right, &solution));
  dense_solve(factor, solution);
  UNPROTECT(1);
  return out;
}

SEXP r_product(SEXP a, SEXP b) {
  const const_matrix left = matrix_arg(a, ANY_SIZE, ANY_SIZE, "a");
  const const_matrix right = matrix_arg(b, left.cols, ANY_SIZE, "b");
  matrix result;
  SEXP out = PROTECT(new_matrix(left.rows, right.cols, &result));
  multiply_tall(left, right, result);
  UNPROTECT(1);
  return out;
}

SEXP r_weighted_square(SEXP x, SEXP weights) {
  const const_matrix rows = matrix_arg(x, ANY_SIZE, ANY_SIZE, "x");
  const double *shares = doubles_arg(weights, rows.rows, "weights");
  matrix square;
  SEXP out = PROTECT(new_matrix(rows.cols, rows.cols, &square));
  weighted_square(rows, shares, square);
  UNPROTECT(1);
  return out;
}

SEXP r_definite_inverse(SEXP square) {
  const ptrdiff_t n = matrix_arg(square, ANY_SIZE, ANY_SIZE, "square").rows;
  const const_matrix given = matrix_arg(square, n, n, "square");
  const matrix work = alloc_matrix((n + SQUARE_MARGIN) * (n + SQUARE_MARGIN), 3);
  matrix inverse = padded_square(work.values, n);
  copy_matrix(given, inverse);
  raise_unless_ok(factor_in_parallel(inverse));
  invert_factor(inverse, column_of(work, 1), column_of(work, 2));
  return matrix_copy(read_only(inverse), &inverse);
}

SEXP r_covariance_axes(SEXP square, SEXP mean) {
  const const_matrix centre = matrix_arg(mean, ANY_SIZE, 1, "mean");
  principal_axes axes;
  raise_unless_ok(
      covariance_axes(matrix_arg(square, centre.rows, centre.rows, "square"), centre, &axes));

  SEXP out = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"values", "vectors", ""}));
  double *values = set_doubles(out, 0, axes.vectors.cols);
  for (ptrdiff_t a = 0; a < axes.vectors.cols; a++) {
    values[a] = axes.values[a];
  }
  matrix copy;
  SET_VECTOR_ELT(out, 1, matrix_copy(axes.vectors, &copy));
  UNPROTECT(1);
  return out;
}

SEXP r_loo_risks(SEXP rows, SEXP filtered) {
  const const_matrix scores = matrix_field(rows, "scores", ANY_SIZE, ANY_SIZE);
  const const_matrix cross = matrix_field(rows, "cross", scores.cols, ANY_SIZE);
  const const_matrix filters = matrix_arg(filtered, scores.cols, ANY_SIZE, "filtered");
  const loo_rows held_out = {.scores = scores,
                             .targets = matrix_field(rows, "targets", scores.rows, cross.cols),
                             .cross = cross,
                             .weights = doubles_field(rows, "weights", scores.rows),
                             .leverages =
                                 matrix_field(rows, "leverages", scores.rows, filters.cols)};
  matrix risks;
  SEXP out = PROTECT(new_matrix(2, filters.cols, &risks));
  loo_risks(&held_out, filters, risks.values);
  UNPROTECT(1);
  return out;
}
