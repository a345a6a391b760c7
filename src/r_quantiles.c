/* Bindings to predictive distributions. */
#include "quantiles.h"
#include "r_entries.h"
#include "r_values.h"

/* In the orders of scale_kind and line_question. */
static const char *const SCALES[] = {"identity", "sqrt", "log", NULL};
static const char *const QUESTIONS[] = {"left", "right", "slope", NULL};

static ptrdiff_t length_field(SEXP list, const char *name, ptrdiff_t least) {
  const ptrdiff_t count = Rf_xlength(list_field(list, name));
  if (count < least) {
    raise_malformed(name);
  }
  return count;
}

static threshold_estimates thresholds_arg(SEXP part, ptrdiff_t rows) {
  const const_matrix estimates = matrix_field(part, "estimates", rows, ANY_SIZE);
  const ptrdiff_t count = length_field(part, "levels", 2);
  return (threshold_estimates){
      estimates,
      doubles_field(part, "shares", estimates.cols),
      {doubles_field(part, "levels", count), doubles_field(part, "values", count), count}};
}

SEXP r_blend_quantiles(SEXP parts, SEXP levels) {
  blend all = {.direct = thresholds_arg(list_field(parts, "direct"), ANY_SIZE)};
  const ptrdiff_t rows = all.direct.estimates.rows;
  if (!Rf_isNull(list_field(parts, "errors"))) {
    SEXP scale = list_field(parts, "scale");
    all.errors = thresholds_arg(list_field(parts, "errors"), rows);
    all.location = doubles_field(parts, "location", rows);
    all.spread = doubles_field(parts, "spread", rows);
    all.mix = doubles_field(parts, "mix", rows);
    all.error_limits = doubles_field(parts, "error_limits", 2);
    all.scale = (response_scale){(scale_kind)choice_arg(list_field(scale, "name"), SCALES, "name"),
                                 number_field(scale, "shift"), number_field(scale, "unit"),
                                 number_field(scale, "top")};
  }
  const const_matrix at = matrix_arg(levels, ANY_SIZE, 1, "levels");
  matrix quantiles;
  SEXP out = PROTECT(new_matrix(at.rows, rows, &quantiles));
  blend_quantiles(&all, at.values, quantiles);
  UNPROTECT(1);
  return out;
}

SEXP r_smooth_quantiles(SEXP quantiles, SEXP settings) {
  const const_matrix rough = matrix_arg(quantiles, ANY_SIZE, ANY_SIZE, "quantiles");
  const ptrdiff_t tail_count = length_field(settings, "tail", 1);
  const smoothing how = {number_field(settings, "step"),
                         count_field(settings, "width"),
                         doubles_field(settings, "tail", tail_count),
                         tail_count,
                         number_field(settings, "least_slope"),
                         doubles_field(settings, "levels", rough.rows + 2 * tail_count),
                         doubles_field(settings, "edges", 2),
                         doubles_field(settings, "bounds", 2)};
  if (rough.rows % 2 == 0 || !(how.step > 1e-6)) {
    raise_malformed("quantiles");
  }
  matrix smooth;
  SEXP out = PROTECT(new_matrix(rough.rows + 2 * tail_count, rough.cols, &smooth));
  smooth_quantiles(rough, &how, smooth);
  UNPROTECT(1);
  return out;
}

SEXP r_interpolate_columns(SEXP x, SEXP y, SEXP at, SEXP question) {
  const const_matrix from = matrix_arg(x, ANY_SIZE, ANY_SIZE, "x");
  const const_matrix to = matrix_arg(y, from.rows, ANY_SIZE, "y");
  const const_matrix points = matrix_arg(at, ANY_SIZE, ANY_SIZE, "at");
  const ptrdiff_t lines = from.cols == 1 ? to.cols : from.cols;
  if (from.rows < 2 || (to.cols != 1 && to.cols != lines) ||
      (points.rows != 1 && points.rows != lines)) {
    raise_malformed("at");
  }
  const line_question asked = (line_question)choice_arg(question, QUESTIONS, "question");
  matrix answers;
  SEXP out = PROTECT(new_matrix(lines, points.cols, &answers));
  interpolate_columns(from, to, points, asked, answers);
  UNPROTECT(1);
  return out;
}
