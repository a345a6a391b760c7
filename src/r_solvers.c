/* Bindings to the regularised solves and their tuning. */
#include "dense.h"
#include "host.h"
#include "loo.h"
#include "loo_gradient.h"
#include "r_entries.h"
#include "r_kernel.h"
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
  SEXP out = PROTECT(Rf_allocVector(REALSXP, filters.cols));
  loo_risks(&held_out, filters, REAL(out));
  UNPROTECT(1);
  return out;
}

/* The risk, its derivative in the log of a factor on the whole ridge, and then the slopes of each
 * leaf in `motions`, one after another. */
static void solve_problem(SEXP value, const_matrix gram, const leaf_motion *motions, int leaves,
                          double *const work[3], double *out) {
  SEXP lasts = list_field(value, "lasts");
  const ridge_problem problem = {.targets = matrix_field(value, "targets", gram.rows, ANY_SIZE),
                                 .ridge = doubles_field(value, "ridge", gram.rows),
                                 .weights = doubles_field(value, "weights", gram.rows),
                                 .centred = flag_field(value, "center"),
                                 .lasts = index_arg(lasts, gram.rows, "lasts"),
                                 .clusters = Rf_xlength(lasts)};
  for (ptrdiff_t c = 0; c < problem.clusters; c++) {
    if (problem.lasts[c] >= (c + 1 < problem.clusters ? problem.lasts[c + 1] : gram.rows)) {
      raise_malformed("lasts");
    }
  }
  raise_unless_ok(loo_sensitivity(gram, &problem, out, work));
  const matrix sensitivity = padded_square(work[1], gram.rows);
  out[1] = 0;
  for (ptrdiff_t i = 0; i < gram.rows; i++) {
    out[1] += column_of(sensitivity, i)[i] * problem.ridge[i];
  }
  out += 2;
  for (int s = 0; s < leaves; s++) {
    bandwidth_slopes(&motions[s], read_only(sensitivity), out, padded_square(work[0], gram.rows));
    out += motions[s].part->width;
  }
}

/* A column for each of the `problems` on the rows `x`, with the slopes of the program's `steps`. It
 * overwrites `scratch`, whose columns are work matrices: four, and one for each step. Fresh ones
 * would cost as much as the arithmetic. */
SEXP r_loo_gradient(SEXP program, SEXP steps, SEXP x, SEXP problems, SEXP scratch) {
  const sample rows = sample_arg(x, ANY_SIZE, "x");
  const kernel *k = kernel_arg(program, rows.cols);
  const int *tuned = index_arg(steps, k->length, "steps"), leaves = Rf_length(steps);
  if (leaves == 0 || TYPEOF(problems) != VECSXP) {
    raise_malformed("problems");
  }
  const ptrdiff_t size = matrix_arg(scratch, ANY_SIZE, 4 + leaves, "scratch").rows;
  if (size < (rows.rows + SQUARE_MARGIN) * (rows.rows + SQUARE_MARGIN)) {
    raise_malformed("scratch");
  }
  double *const space = REAL(scratch), *const work[3] = {space, space + size, space + 2 * size};
  const matrix gram = padded_square(space + 3 * size, rows.rows);
  leaf_motion *motions = host_alloc(leaves, sizeof(leaf_motion));
  ptrdiff_t height = 2;
  for (int s = 0; s < leaves; s++) {
    if (k->steps[tuned[s]].leaf.width == 0) {
      raise_malformed("steps");
    }
    motions[s] =
        measure_motion(k, tuned[s], rows, gram, padded_square(space + (4 + s) * size, rows.rows),
                       (matrix){work[0], rows.rows, rows.rows, rows.rows});
    height += motions[s].part->width;
  }
  matrix results;
  SEXP out = PROTECT(new_matrix(height, XLENGTH(problems), &results));
  for (ptrdiff_t p = 0; p < results.cols; p++) {
    solve_problem(VECTOR_ELT(problems, p), read_only(gram), motions, leaves, work,
                  column_of(results, p));
  }
  UNPROTECT(1);
  return out;
}
