/* Bindings to Gram matrices and the sums over them. */
#include "bandwidth.h"
#include "gram.h"
#include "mmd.h"
#include "product.h"
#include "r_entries.h"
#include "r_kernel.h"

SEXP r_gram(SEXP program, SEXP x, SEXP y) {
  const sample rows = sample_arg(x, ANY_SIZE, "x");
  const sample cols = Rf_isNull(y) ? rows : sample_arg(y, rows.cols, "y");
  const kernel *k = kernel_arg(program, rows.cols);
  matrix entries;
  SEXP out = PROTECT(new_matrix(rows.rows, cols.rows, &entries));
  if (Rf_isNull(y)) {
    gram_symmetric(k, rows, entries);
  } else {
    gram_cross(k, rows, cols, entries);
  }
  UNPROTECT(1);
  return out;
}

SEXP r_gram_diagonal(SEXP program, SEXP x) {
  const sample rows = sample_arg(x, ANY_SIZE, "x");
  const kernel *k = kernel_arg(program, rows.cols);
  SEXP out = PROTECT(Rf_allocVector(REALSXP, rows.rows));
  raise_unless_ok(gram_diagonal(k, rows, REAL(out)));
  UNPROTECT(1);
  return out;
}

SEXP r_gram_product(SEXP program, SEXP x, SEXP y, SEXP v, SEXP intercept) {
  const sample rows = sample_arg(x, ANY_SIZE, "x"), cols = sample_arg(y, rows.cols, "y");
  const const_matrix right = matrix_arg(v, cols.rows, ANY_SIZE, "v");
  const kernel *k = kernel_arg(program, rows.cols);
  const double *start = doubles_arg(intercept, right.cols, "intercept");
  matrix product;
  SEXP out = PROTECT(new_matrix(rows.rows, right.cols, &product));
  for (ptrdiff_t j = 0; j < product.cols; j++) {
    for (ptrdiff_t i = 0; i < product.rows; i++) {
      column_of(product, j)[i] = start[j];
    }
  }
  gram_product(k, rows, cols, right, product);
  UNPROTECT(1);
  return out;
}

static weighted_sample weighted_arg(SEXP x, SEXP weights, ptrdiff_t cols) {
  const sample points = sample_arg(x, cols, "points");
  return (weighted_sample){points, doubles_arg(weights, points.rows, "weights")};
}

SEXP r_mmd_squared(SEXP program, SEXP x, SEXP x_weights, SEXP y, SEXP y_weights, SEXP unbiased) {
  const weighted_sample first = weighted_arg(x, x_weights, ANY_SIZE);
  const weighted_sample second = weighted_arg(y, y_weights, first.points.cols);
  const kernel *k = kernel_arg(program, first.points.cols);
  double value = 0;
  raise_unless_ok(mmd_squared(k, first, second, flag_arg(unbiased, "unbiased"), &value));
  return Rf_ScalarReal(value);
}

SEXP r_column_spreads(SEXP x, SEXP columns) {
  const sample rows = sample_arg(x, ANY_SIZE, "x");
  const int *chosen = index_arg(columns, rows.cols, "columns");
  if (rows.rows == 0) {
    raise_malformed("x");
  }
  const int count = Rf_length(columns);
  SEXP out = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"medians", "spreads", "sizes", ""}));
  const column_scales scales = {set_doubles(out, 0, count), set_doubles(out, 1, count),
                                set_doubles(out, 2, rows.rows)};
  column_spreads(rows, chosen, count, scales);
  UNPROTECT(1);
  return out;
}

SEXP r_median_entry(SEXP program, SEXP x) {
  const sample rows = sample_arg(x, ANY_SIZE, "x");
  return Rf_ScalarReal(median_positive_entry(kernel_arg(program, rows.cols), rows));
}
