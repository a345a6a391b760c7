/* Bindings to the regularised solves and their tuning. */
#include "dense.h"
#include "host.h"
#include "linalg.h"
#include "loo.h"
#include "loo_gradient.h"
#include "r_entries.h"
#include "r_kernel.h"
#include "spectral.h"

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

SEXP r_loo_risks(SEXP rows, SEXP gains) {
  const const_matrix scores = matrix_arg(list_field(rows, "scores"), ANY_SIZE, ANY_SIZE, "scores");
  const const_matrix cross = matrix_arg(list_field(rows, "cross"), scores.cols, ANY_SIZE, "cross");
  const const_matrix filters = matrix_arg(gains, scores.cols, ANY_SIZE, "gains");
  const loo_rows held_out = {
      .scores = scores,
      .targets = matrix_arg(list_field(rows, "targets"), scores.rows, cross.cols, "targets"),
      .cross = cross,
      .weights = doubles_arg(list_field(rows, "weights"), scores.rows, "weights"),
      .leverages =
          matrix_arg(list_field(rows, "leverages"), scores.rows, filters.cols, "leverages")};
  SEXP out = PROTECT(Rf_allocVector(REALSXP, filters.cols));
  loo_risks(&held_out, filters, REAL(out));
  UNPROTECT(1);
  return out;
}

/* `slopes` has an element for each of the program's `steps`. `ridge_slope` is the derivative with
 * respect to the log of a factor on the whole ridge. */
SEXP r_loo_gradient(SEXP program, SEXP steps, SEXP problem) {
  const sample x = sample_arg(list_field(problem, "x"), ANY_SIZE, "x");
  const ridge_problem fit = {
      .x = x,
      .targets = matrix_arg(list_field(problem, "targets"), x.rows, ANY_SIZE, "targets"),
      .ridge = doubles_arg(list_field(problem, "ridge"), x.rows, "ridge"),
      .weights = doubles_arg(list_field(problem, "weights"), x.rows, "weights"),
      .centred = flag_arg(list_field(problem, "center"), "center")};
  const kernel *k = kernel_arg(program, x.cols);
  const int *tuned = index_arg(steps, k->length, "steps");

  SEXP out = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"risk", "ridge_slope", "slopes", ""}));
  const matrix sensitivity = alloc_matrix(x.rows, x.rows);
  raise_unless_ok(loo_sensitivity(k, &fit, set_doubles(out, 0, 1), sensitivity));
  double *ridge_slope = set_doubles(out, 1, 1);
  *ridge_slope = 0;
  for (ptrdiff_t i = 0; i < x.rows; i++) {
    *ridge_slope += column_of(sensitivity, i)[i] * fit.ridge[i];
  }
  SEXP slopes = SET_VECTOR_ELT(out, 2, Rf_allocVector(VECSXP, Rf_length(steps)));
  for (int s = 0; s < Rf_length(steps); s++) {
    const int width = k->steps[tuned[s]].leaf.width;
    if (width == 0) {
      raise_malformed("steps");
    }
    bandwidth_slopes(k, tuned[s], x, read_only(sensitivity), set_doubles(slopes, s, width));
  }
  UNPROTECT(1);
  return out;
}
