#include "loo_gradient.h"

#include <math.h>

#include "gram.h"
#include "host.h"
#include "linalg.h"
#include "pack.h"
#include "threads.h"

/* P = A^-1, less the part that an unpenalised intercept takes. Then the leave-one-out residual of
 * row i is (P Z)_i / P_ii. Both triangles are filled. */
static status residual_precision(const kernel *k, const ridge_problem *problem, matrix precision) {
  const ptrdiff_t n = precision.rows;
  gram_between_blas(k, problem->x, problem->x, precision);
  for (ptrdiff_t i = 0; i < n; i++) {
    column_of(precision, i)[i] += problem->ridge[i];
  }
  const status result = invert_positive_definite(precision);
  if (result != STATUS_OK || !problem->centred) {
    return result;
  }
  const matrix sums = alloc_matrix(n, 1);
  double total = 0;
  for (ptrdiff_t j = 0; j < n; j++) {
    double sum = 0;
    for (ptrdiff_t i = 0; i < n; i++) {
      sum += column_of(precision, j)[i];
    }
    total += sums.values[j] = sum;
  }
  multiply_add(-1 / total, read_only(sums), AS_IS, read_only(sums), TRANSPOSED, 1, precision);
  return STATUS_OK;
}

status loo_sensitivity(const kernel *k, const ridge_problem *problem, double *risk,
                       matrix sensitivity) {
  const ptrdiff_t n = problem->x.rows, outputs = problem->targets.cols;
  const void *mark = host_mark();
  const matrix precision = alloc_matrix(n, n);
  const status result = residual_precision(k, problem, precision);
  if (result != STATUS_OK) {
    return result;
  }
  host_poll_interrupt();
  const matrix solved = alloc_matrix(n, outputs), pulls = alloc_matrix(n, outputs);
  const matrix solved_pulls = alloc_matrix(n, outputs);
  double *roots = alloc_doubles(n);
  multiply_add(1, read_only(precision), AS_IS, problem->targets, AS_IS, 0, solved);
  *risk = 0;
  for (ptrdiff_t i = 0; i < n; i++) {
    const double diagonal = column_of(precision, i)[i];
    double loss = 0;
    for (ptrdiff_t j = 0; j < outputs; j++) {
      const double residual = column_of(solved, j)[i] / diagonal;
      loss += problem->weights[i] * residual * residual;
      column_of(pulls, j)[i] = problem->weights[i] * residual / diagonal;
    }
    *risk += loss;
    roots[i] = sqrt(loss / fabs(diagonal));
  }

  /* With dP = -P dK P: one term from the numerators P Z, and one from the diagonal of P. */
  multiply_add(1, read_only(precision), AS_IS, read_only(pulls), AS_IS, 0, solved_pulls);
  multiply_add(-1, read_only(solved), AS_IS, read_only(solved_pulls), TRANSPOSED, 0, sensitivity);
  multiply_add(-1, read_only(solved_pulls), AS_IS, read_only(solved), TRANSPOSED, 1, sensitivity);
  scale_columns(precision, roots);
  add_outer_square(2, read_only(precision), AS_IS, sensitivity);
  host_release(mark);
  return isfinite(*risk) ? STATUS_OK : STATUS_NOT_FINITE;
}

/* The Gram matrix with every bandwidth of one leaf multiplied by exp(shift). */
static matrix widened_gram(const kernel *k, int step, double shift, sample x) {
  kernel_step *steps = host_alloc(k->length, sizeof(kernel_step));
  for (int s = 0; s < k->length; s++) {
    steps[s] = k->steps[s];
  }
  leaf *part = &steps[step].leaf;
  double *weights = alloc_doubles(part->width);
  for (int c = 0; c < part->width; c++) {
    weights[c] = part->weights[c] * exp(-shift);
  }
  part->weights = weights;
  const matrix out = alloc_matrix(x.rows, x.rows);
  gram_between_blas(&(kernel){steps, k->length, k->depth}, x, x, out);
  return out;
}

/* Above the diagonal: what a pair adds to a slope, for each unit of a coordinate's share in the
 * leaf's metric. Differencing the engine's own values serves every profile and combination. */
static matrix pair_slopes(const kernel *k, int step, sample x, const_matrix sensitivity) {
  const double shift = 1e-4;
  const matrix out = widened_gram(k, step, shift, x), other = widened_gram(k, step, -shift, x);
  for (ptrdiff_t j = 0; j < x.rows; j++) {
    SIMD_LOOP
    for (ptrdiff_t i = 0; i < j; i++) {
      column_of(out, j)[i] = (column_of(out, j)[i] - column_of(other, j)[i]) / shift *
                             sensitivity.values[i + j * sensitivity.stride];
    }
  }
  kernel_step distance = k->steps[step];
  distance.leaf.profile = PROFILE_IDENTITY;
  gram_between_blas(&(kernel){&distance, 1, 1}, x, x, other);
  for (ptrdiff_t j = 0; j < x.rows; j++) {
    SIMD_LOOP
    for (ptrdiff_t i = 0; i < j; i++) {
      column_of(out, j)[i] /= column_of(other, j)[i] + 1e-100;
    }
  }
  return out;
}

static double coordinate_slope(matrix pairs, const double *values, double weight, bool squared) {
  double sum = 0;
  for (ptrdiff_t j = 1; j < pairs.cols; j++) {
    const double *pair = column_of(pairs, j);
    if (squared) {
      SIMD_SUM(sum)
      for (ptrdiff_t i = 0; i < j; i++) {
        const double difference = (values[i] - values[j]) * weight;
        sum += pair[i] * difference * difference;
      }
    } else {
      SIMD_SUM(sum)
      for (ptrdiff_t i = 0; i < j; i++) {
        sum += pair[i] * fabs(values[i] - values[j]) * weight;
      }
    }
  }
  return sum;
}

void bandwidth_slopes(const kernel *k, int step, sample x, const_matrix sensitivity,
                      double *slopes) {
  enum { COORDINATES_BETWEEN_POLLS = 512 };
  const void *mark = host_mark();
  const leaf *part = &k->steps[step].leaf;
  const matrix pairs = pair_slopes(k, step, x, sensitivity);
  const int threads = threads_between_blas(8.0 * (double)x.rows * (double)x.rows * part->width);
  const matrix work = alloc_matrix(x.rows, threads);
  for (ptrdiff_t first = 0; first < part->width; first += COORDINATES_BETWEEN_POLLS) {
    const ptrdiff_t end = min_size(first + COORDINATES_BETWEEN_POLLS, part->width);
    PARALLEL_FOR(threads)
    for (ptrdiff_t c = first; c < end; c++) {
      double *values = column_of(work, thread_index());
      coordinate_values(part->coordinates[c], x, values);
      slopes[c] = coordinate_slope(pairs, values, part->weights[c], part->metric == METRIC_SQUARED);
    }
    host_poll_interrupt();
  }
  host_release(mark);
}
