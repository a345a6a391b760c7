/* Conditional laws of one number, each held as a piecewise linear quantile function. */
#ifndef KEMBED_LAW_H
#define KEMBED_LAW_H

#include "views.h"

/* The broken line through (x[k], y[k]); neither coordinate decreases. */
typedef struct {
  const double *x, *y;
  ptrdiff_t count;
} broken_line;

/* A variable's law at each row, from estimates of its distribution function at a few thresholds.
 * Those need be neither ordered nor in [0, 1]. Between thresholds it follows the marginal law. */
typedef struct {
  const_matrix estimates; /* rows by thresholds */
  const double *shares;   /* [thresholds]: the marginal distribution function there */
  broken_line marginal;   /* the marginal quantile function */
} threshold_law;

/* At level levels[k], row i has the quantile
 *   mix[i] direct(r) + (1 - mix[i]) (location[i] + scale[i] residual(r)),   r = raw_levels[k],
 * clamped to the limits. The direct part is first clamped to the range of the other; without a
 * `location` it stands alone. */
typedef struct {
  threshold_law direct, residual;
  const double *location, *scale, *mix; /* [rows], or NULL */
  double lower, upper;
  const double *levels, *raw_levels; /* [nodes], both from 0 to 1 */
  ptrdiff_t nodes;
} laws;

typedef enum { LAW_QUANTILE, LAW_AT_MOST, LAW_BELOW, LAW_DENSITY } law_question;

/* out: rows by at.cols. `at` has one row for all laws or one for each, of levels or of values.
 * The density is the law smoothed by a triweight kernel of half-width widths[i]. */
void evaluate_laws(const laws *all, law_question question, const_matrix at, const double *widths,
                   matrix out);

#endif
