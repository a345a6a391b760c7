#include "mmd.h"

#include <float.h>
#include <math.h>

#include "gram.h"
#include "host.h"
#include "matrices.h"
#include "product.h"

static const_matrix weight_column(weighted_sample x) {
  return (const_matrix){x.weights, x.points.rows, 1, x.points.rows};
}

/* Compensated: the three means nearly cancel, so their own rounding is what is left. */
typedef struct {
  double sum, lost;
} running_sum;

static void add_to(running_sum *total, double value) {
  const double term = value - total->lost, next = total->sum + term;
  total->lost = (next - total->sum) - term;
  total->sum = next;
}

static double weighted_sum(weighted_sample x, const double *values) {
  running_sum total = {0, 0};
  for (ptrdiff_t i = 0; i < x.points.rows; i++) {
    add_to(&total, x.weights[i] * values[i]);
  }
  return total.sum;
}

static double mean_between(const kernel *k, weighted_sample x, weighted_sample y) {
  const matrix row_means = alloc_matrix(x.points.rows, 1);
  fill_zero(row_means);
  gram_product(k, x.points, y.points, weight_column(y), row_means);
  return weighted_sum(x, row_means.values);
}

static double mean_within(const kernel *k, weighted_sample x, bool unbiased) {
  const matrix terms = alloc_matrix(x.points.rows, 1);
  fill_zero(terms);
  gram_product_below_diagonal(k, x.points, weight_column(x), terms);
  const double off_diagonal = 2 * weighted_sum(x, terms.values);
  if (unbiased) {
    /* The weight off the diagonal, summed without the cancellation of 1 - sum(w^2). */
    running_sum before = {0, 0};
    for (ptrdiff_t i = 0; i < x.points.rows; i++) {
      terms.values[i] = before.sum;
      add_to(&before, x.weights[i]);
    }
    return off_diagonal / (2 * weighted_sum(x, terms.values));
  }
  if (gram_diagonal(k, x.points, terms.values) != STATUS_OK) {
    return NAN;
  }
  for (ptrdiff_t i = 0; i < x.points.rows; i++) {
    terms.values[i] *= x.weights[i];
  }
  return off_diagonal + weighted_sum(x, terms.values);
}

status mmd_squared(const kernel *k, weighted_sample x, weighted_sample y, bool unbiased,
                   double *out) {
  const double within_x = mean_within(k, x, unbiased), within_y = mean_within(k, y, unbiased);
  /* The longer sample gives the rows, which are what threads and lanes share out. */
  const double between =
      x.points.rows < y.points.rows ? mean_between(k, y, x) : mean_between(k, x, y);
  *out = (within_x - between) + (within_y - between);
  if (!isfinite(*out)) {
    return STATUS_NOT_FINITE;
  }
  if (unbiased) {
    return STATUS_OK;
  }
  const double size = fabs(within_x) + fabs(within_y);
  if (*out < -INDEFINITE_SHARE * size - DBL_EPSILON) {
    return STATUS_NOT_POSITIVE_DEFINITE;
  }
  /* The square root would turn rounding of 1e-16 into a distance of 1e-8. */
  if (*out < 4 * DBL_EPSILON * size) {
    *out = 0;
  }
  return STATUS_OK;
}
