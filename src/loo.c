#include "loo.h"

#include <math.h>

#include "host.h"
#include "linalg.h"

/* Closer to 1 than this, a leverage is mostly rounding. */
static const double MIN_SLACK = 1e-9;

static double inflated_risk(const loo_rows *rows, matrix residuals, const double *leverages) {
  double risk = 0;
  for (ptrdiff_t i = 0; i < residuals.rows; i++) {
    const double slack = 1 - leverages[i];
    if (slack < MIN_SLACK) {
      return INFINITY;
    }
    double squares = 0;
    for (ptrdiff_t j = 0; j < residuals.cols; j++) {
      squares += column_of(residuals, j)[i] * column_of(residuals, j)[i];
    }
    risk += rows->weights[i] * squares / (slack * slack);
  }
  return risk;
}

void loo_risks(const loo_rows *rows, const_matrix gains, double *risks) {
  const const_matrix cross = rows->cross;
  const matrix slopes = alloc_matrix(cross.rows, cross.cols);
  const matrix residuals = alloc_matrix(rows->targets.rows, cross.cols);
  for (ptrdiff_t f = 0; f < gains.cols; f++) {
    const double *gain = gains.values + f * gains.stride;
    for (ptrdiff_t j = 0; j < cross.cols; j++) {
      for (ptrdiff_t a = 0; a < cross.rows; a++) {
        column_of(slopes, j)[a] = gain[a] * cross.values[a + j * cross.stride];
      }
    }
    copy_matrix(rows->targets, residuals);
    multiply_add(-1, rows->scores, AS_IS, read_only(slopes), AS_IS, 1, residuals);
    risks[f] = inflated_risk(rows, residuals, rows->leverages.values + f * rows->leverages.stride);
    host_poll_interrupt();
  }
}
