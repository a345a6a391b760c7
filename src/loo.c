#include "loo.h"

#include <math.h>

#include "host.h"
#include "linalg.h"
#include "threads.h"

/* Closer to 1 than this, a leverage is mostly rounding. */
static const double MIN_SLACK = 1e-9;

/* BLAS packs the scores anew for each product, so each takes about this many columns of filters. */
enum { COLUMNS_AT_ONCE = 256 };

/* work: [fitted.rows] */
static double inflated_risk(const loo_rows *rows, matrix fitted, const double *leverages,
                            double *work) {
  fill_zero((matrix){work, fitted.rows, 1, fitted.rows});
  for (ptrdiff_t j = 0; j < fitted.cols; j++) {
    const double *target = rows->targets.values + j * rows->targets.stride;
    SIMD_LOOP
    for (ptrdiff_t i = 0; i < fitted.rows; i++) {
      const double residual = target[i] - column_of(fitted, j)[i];
      work[i] += residual * residual;
    }
  }
  double risk = 0;
  for (ptrdiff_t i = 0; i < fitted.rows; i++) {
    const double slack = 1 - leverages[i];
    if (slack < MIN_SLACK) {
      return INFINITY;
    }
    risk += rows->weights[i] * work[i] / (slack * slack);
  }
  return risk;
}

void loo_risks(const loo_rows *rows, const_matrix gains, double *risks) {
  const ptrdiff_t count = rows->scores.rows, axes = rows->cross.rows, outputs = rows->cross.cols;
  const ptrdiff_t group = min_size(COLUMNS_AT_ONCE / (outputs + 1) + 1, gains.cols);
  matrix slopes = alloc_matrix(axes, group * outputs),
         fitted = alloc_matrix(count, group * outputs);
  double *work = alloc_doubles(count);
  for (ptrdiff_t first = 0; first < gains.cols; first += group) {
    const ptrdiff_t filters = min_size(group, gains.cols - first);
    slopes.cols = fitted.cols = filters * outputs;
    for (ptrdiff_t f = 0; f < filters; f++) {
      const matrix own = submatrix(slopes, 0, f * outputs, axes, outputs);
      copy_matrix(rows->cross, own);
      scale_rows(own, gains.values + (first + f) * gains.stride);
    }
    multiply_add(1, rows->scores, AS_IS, read_only(slopes), AS_IS, 0, fitted);
    for (ptrdiff_t f = 0; f < filters; f++) {
      const double *leverages = rows->leverages.values + (first + f) * rows->leverages.stride;
      risks[first + f] =
          inflated_risk(rows, submatrix(fitted, 0, f * outputs, count, outputs), leverages, work);
    }
    host_poll_interrupt();
  }
}
