/* Predictive distributions of one number, each held as a column of quantiles. */
#ifndef KEMBED_QUANTILES_H
#define KEMBED_QUANTILES_H

#include "views.h"

/* The broken line through (x[k], y[k]); neither coordinate decreases. */
typedef struct {
  const double *x, *y;
  ptrdiff_t count;
} broken_line;

/* A variable's distribution at each row, from estimates of its distribution function at a few
 * thresholds. Those need be neither ordered nor in [0, 1]. Between them it follows the marginal. */
typedef struct {
  const_matrix estimates; /* rows by thresholds */
  const double *shares;   /* [thresholds]: the marginal distribution function there */
  broken_line marginal;   /* the marginal quantile function */
} threshold_estimates;

typedef enum { SCALE_IDENTITY, SCALE_SQRT, SCALE_LOG } scale_kind;

/* The scale of (y + shift) / unit. The inverse of the log goes on straight above `top`. */
typedef struct {
  scale_kind kind;
  double shift, unit, top;
} response_scale;

/* At level p, row i has the quantile
 *   mix[i] direct(p) + (1 - mix[i]) inverse(location[i] + spread[i] errors(p)).
 * The direct part is first clamped to what the other gives at the `error_limits`. Without a
 * `location` it stands alone. */
typedef struct {
  threshold_estimates direct, errors;
  const double *location, *spread, *mix; /* [rows], or NULL */
  const double *error_limits;            /* [2] */
  response_scale scale;
} blend;

/* out: levels by rows. `levels` increase. */
void blend_quantiles(const blend *parts, const double *levels, matrix out);

typedef struct {
  double step;        /* between the normal scores of the quantiles, which centre on 0 */
  int width;          /* half that of the running means, in steps */
  const double *tail; /* [tail_count]: the scores to add, as distances past each end */
  ptrdiff_t tail_count;
  double least_slope;   /* in the tails, for a unit of score */
  const double *levels; /* of all the scores, with those of the tails */
  const double *edges;  /* [2]: the range of the data */
  const double *bounds; /* [2]: what quantiles stay short of, where it lies past the edges */
} smoothing;

/* Smooths each column of quantiles, and adds tails. out: 2 tail_count more rows. */
void smooth_quantiles(const_matrix quantiles, const smoothing *how, matrix out);

typedef enum { LINE_LEFT, LINE_RIGHT, LINE_SLOPE } line_question;

/* out[i, j] = the broken line through column i of x and y, at at[i, j]: its limit from the left or
 * right, or its slope. It goes on straight past its ends. One column of x or y, or one row of
 * `at`, serves for all. */
void interpolate_columns(const_matrix x, const_matrix y, const_matrix at, line_question question,
                         matrix out);

#endif
