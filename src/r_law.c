/* Binding to conditional laws. */
#include "law.h"
#include "r_entries.h"
#include "r_values.h"

/* In the order of law_question. */
static const char *const QUESTIONS[] = {"quantile", "at_most", "below", "density", NULL};

static ptrdiff_t length_field(SEXP list, const char *name, ptrdiff_t least) {
  const ptrdiff_t count = Rf_xlength(list_field(list, name));
  if (count < least) {
    raise_malformed(name);
  }
  return count;
}

static threshold_law threshold_law_arg(SEXP part, ptrdiff_t rows) {
  const const_matrix estimates = matrix_field(part, "estimates", rows, ANY_SIZE);
  const ptrdiff_t count = length_field(part, "levels", 1);
  return (threshold_law){
      estimates,
      doubles_field(part, "shares", estimates.cols),
      {doubles_field(part, "levels", count), doubles_field(part, "values", count), count}};
}

SEXP r_evaluate_laws(SEXP state, SEXP question, SEXP at, SEXP widths) {
  laws all = {.direct = threshold_law_arg(list_field(state, "direct"), ANY_SIZE),
              .nodes = length_field(state, "levels", 2)};
  const ptrdiff_t rows = all.direct.estimates.rows;
  all.levels = doubles_field(state, "levels", all.nodes);
  all.raw_levels = doubles_field(state, "raw_levels", all.nodes);
  const double *limits = doubles_field(state, "limits", 2);
  all.lower = limits[0];
  all.upper = limits[1];
  if (!Rf_isNull(list_field(state, "residual"))) {
    all.mix = doubles_field(state, "mix", rows);
    all.residual = threshold_law_arg(list_field(state, "residual"), rows);
    all.location = doubles_field(state, "location", rows);
    all.scale = doubles_field(state, "scale", rows);
  }
  const law_question asked = (law_question)choice_arg(question, QUESTIONS, "question");
  const bool is_shared = matrix_arg(at, ANY_SIZE, ANY_SIZE, "at").rows == 1;
  const const_matrix points = matrix_arg(at, is_shared ? 1 : rows, ANY_SIZE, "at");
  const double *smoothing = asked == LAW_DENSITY ? doubles_arg(widths, rows, "widths") : NULL;

  matrix answers;
  SEXP out = PROTECT(new_matrix(rows, points.cols, &answers));
  evaluate_laws(&all, asked, points, smoothing, answers);
  UNPROTECT(1);
  return out;
}
