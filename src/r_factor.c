/* Bindings to pivots, features and their moments. */
#include "matrices.h"
#include "moments.h"
#include "pivots.h"
#include "r_entries.h"
#include "r_kernel.h"

static SEXP pivots_to_r(const pivot_choice *choice) {
  SEXP out = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"rows", "upper", "residual", ""}));
  int *rows = INTEGER(SET_VECTOR_ELT(out, 0, Rf_allocVector(INTSXP, choice->added)));
  for (int i = 0; i < choice->added; i++) {
    rows[i] = choice->rows[i] + 1;
  }
  matrix upper;
  SET_VECTOR_ELT(out, 1, matrix_copy(read_only(choice->upper), &upper));
  zero_below_diagonal(upper);
  *set_doubles(out, 2, 1) = choice->residual;
  UNPROTECT(1);
  return out;
}

SEXP r_extend_pivots(SEXP start, SEXP candidates, SEXP tolerance, SEXP max_rank) {
  const sample rows = sample_arg(candidates, ANY_SIZE, "candidates");
  const nystrom map = nystrom_arg(start, rows.cols);
  pivot_choice choice;
  raise_unless_ok(extend_pivots(&map, rows, number_arg(tolerance, "tolerance"),
                                count_arg(max_rank, "max_rank"), &choice));
  return pivots_to_r(&choice);
}

SEXP r_complete_pivots(SEXP program, SEXP x, SEXP tolerance) {
  const sample rows = sample_arg(x, ANY_SIZE, "x");
  pivot_choice choice;
  raise_unless_ok(complete_pivots(kernel_arg(program, rows.cols), rows,
                                  number_arg(tolerance, "tolerance"), &choice));
  return pivots_to_r(&choice);
}

SEXP r_features(SEXP map, SEXP x) {
  const sample rows = sample_arg(x, ANY_SIZE, "x");
  const nystrom features_of = nystrom_arg(map, rows.cols);
  SEXP out = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"features", "residuals", ""}));
  const matrix features = set_matrix(out, 0, rows.rows, features_of.pivots.rows);
  raise_unless_ok(nystrom_features(&features_of, rows, &features, set_doubles(out, 1, rows.rows)));
  UNPROTECT(1);
  return out;
}

SEXP r_residuals(SEXP map, SEXP x, SEXP rows) {
  const sample all = sample_arg(x, ANY_SIZE, "x");
  const sample chosen = sample_subset(all, index_arg(rows, all.rows, "rows"), Rf_xlength(rows));
  const nystrom features_of = nystrom_arg(map, all.cols);
  SEXP out = PROTECT(Rf_allocVector(REALSXP, chosen.rows));
  raise_unless_ok(nystrom_features(&features_of, chosen, NULL, REAL(out)));
  UNPROTECT(1);
  return out;
}

/* pairs$to is NULL, or holds the successors at each lag, one lag after another. */
SEXP r_moments(SEXP map, SEXP states, SEXP pairs) {
  SEXP from = list_field(pairs, "from"), to = list_field(pairs, "to");
  weighted_rows rows = {.states = sample_arg(states, ANY_SIZE, "states"),
                        .count = Rf_xlength(from)};
  rows.from = index_arg(from, rows.states.rows, "from");
  rows.weights = doubles_field(pairs, "weights", rows.count);
  if (!Rf_isNull(to)) {
    rows.to = index_arg(to, rows.states.rows, "to");
    rows.lags = Rf_xlength(to) / max_size(rows.count, 1);
  }
  const nystrom features_of = nystrom_arg(map, rows.states.cols);
  const ptrdiff_t rank = features_of.pivots.rows;
  const bool both_squares = flag_field(pairs, "both_squares");

  SEXP out = PROTECT(
      Rf_mkNamed(VECSXP, (const char *[]){"sum", "square", "next_sum", "cross", "residual_sum",
                                          "residual_range", "next_square", ""}));
  moments sums = {.sum = set_matrix(out, 0, rank, 1),
                  .square = set_matrix(out, 1, rank, rank),
                  .next_sum = set_matrix(out, 2, rank, rows.lags),
                  .cross = set_matrix(out, 3, rank, rank * rows.lags),
                  .next_square = set_matrix(out, 6, rank, both_squares ? rank * rows.lags : 0)};
  raise_unless_ok(feature_moments(&features_of, rows, &sums));
  *set_doubles(out, 4, 1) = sums.residual_sum;
  double *range = set_doubles(out, 5, 2);
  range[0] = sums.residual_min;
  range[1] = sums.residual_max;
  UNPROTECT(1);
  return out;
}

SEXP r_weigh_targets(SEXP targets, SEXP weights) {
  const const_matrix values = matrix_arg(targets, ANY_SIZE, ANY_SIZE, "targets");
  const double *shares = doubles_arg(weights, values.rows, "weights");
  SEXP out = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"sum", "squares", "weighted", ""}));
  double *sums = set_doubles(out, 0, values.cols), *squares = set_doubles(out, 1, values.cols);
  weigh_targets(values, shares, set_matrix(out, 2, values.rows, values.cols), sums, squares);
  UNPROTECT(1);
  return out;
}
