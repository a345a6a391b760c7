#include "loo_gradient.h"

#include <math.h>

#include "gram.h"
#include "host.h"
#include "linalg.h"
#include "pack.h"
#include "threads.h"

/* Rough profiles are so steep at a tie that its slope would drown the others' in rounding. */
static const double NEAR_TIE = 1e-14;

/* P = A^-1, less the part that an unpenalised intercept takes. Then the leave-one-out residual of
 * row i is (P Z)_i / P_ii. Both triangles are filled. */
static status residual_precision(const_matrix gram, const ridge_problem *problem,
                                 matrix precision) {
  const ptrdiff_t n = precision.rows;
  copy_matrix(gram, precision);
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

status loo_sensitivity(const_matrix gram, const ridge_problem *problem, double *risk,
                       matrix sensitivity, matrix work) {
  const ptrdiff_t n = gram.rows, outputs = problem->targets.cols;
  const void *mark = host_mark();
  const matrix precision = work;
  const status result = residual_precision(gram, problem, precision);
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

/* The Gram matrix with one leaf's metric `measured` already, and multiplied by `factor`. */
static void stretched_gram(const kernel *k, int step, const_matrix measured, double factor,
                           sample x, matrix out) {
  kernel_step *steps = host_alloc(k->length, sizeof(kernel_step));
  for (int s = 0; s < k->length; s++) {
    steps[s] = k->steps[s];
  }
  leaf *part = &steps[step].leaf;
  part->width = 0;
  part->measured = measured.values;
  part->stretch = factor;
  gram_between_blas(&(kernel){steps, k->length, k->depth}, x, x, out);
}

static matrix centred_coordinates(const leaf *part, sample x) {
  const matrix out = alloc_matrix(x.rows, part->width);
  for (ptrdiff_t c = 0; c < out.cols; c++) {
    double *values = column_of(out, c), mean = 0;
    coordinate_values(part->coordinates[c], x, values);
    for (ptrdiff_t i = 0; i < x.rows; i++) {
      mean += values[i] / (double)x.rows;
    }
    for (ptrdiff_t i = 0; i < x.rows; i++) {
      values[i] = (values[i] - mean) * part->weights[c];
    }
  }
  return out;
}

/* Differencing the engine's own values serves every profile and combination. */
leaf_motion measure_motion(const kernel *k, int step, sample x, matrix gram, matrix work) {
  const leaf *part = &k->steps[step].leaf;
  const double shift = 1e-4, factor = exp(part->metric == METRIC_SQUARED ? 2 * shift : shift);
  const matrix pairs = alloc_matrix(x.rows, x.rows);
  kernel_step distance = k->steps[step];
  distance.leaf.profile = PROFILE_IDENTITY;
  gram_between_blas(&(kernel){&distance, 1, 1}, x, x, work);
  stretched_gram(k, step, read_only(work), 1 / factor, x, pairs);
  stretched_gram(k, step, read_only(work), factor, x, gram);
  for (ptrdiff_t j = 0; j < x.rows; j++) {
    SIMD_LOOP
    for (ptrdiff_t i = 0; i < j; i++) {
      column_of(pairs, j)[i] = (column_of(pairs, j)[i] - column_of(gram, j)[i]) /
                               (shift * (column_of(work, j)[i] + NEAR_TIE));
    }
  }
  stretched_gram(k, step, read_only(work), 1, x, gram);
  return (leaf_motion){part, pairs, centred_coordinates(part, x)};
}

static double absolute_slope(matrix pairs, const double *values) {
  double sum = 0;
  for (ptrdiff_t j = 1; j < pairs.cols; j++) {
    const double *pair = column_of(pairs, j);
    SIMD_SUM(sum)
    for (ptrdiff_t i = 0; i < j; i++) {
      sum += pair[i] * fabs(values[i] - values[j]);
    }
  }
  return sum;
}

/* The sum over pairs of p_ij (z_i - z_j)^2 is z' L z, with L the Laplacian of p: one product for
 * all coordinates. It overwrites `pairs`. */
static void squared_slopes(matrix pairs, matrix coordinates, double *slopes) {
  for (ptrdiff_t j = 0; j < pairs.cols; j++) {
    double *pair = column_of(pairs, j);
    pair[j] = 0;
    for (ptrdiff_t i = 0; i < j; i++) {
      pair[j] -= pair[i];
      column_of(pairs, i)[i] -= pair[i];
    }
  }
  const matrix product = alloc_matrix(coordinates.rows, coordinates.cols);
  multiply_symmetric(read_only(pairs), read_only(coordinates), product);
  for (ptrdiff_t c = 0; c < coordinates.cols; c++) {
    slopes[c] = 0;
    for (ptrdiff_t i = 0; i < coordinates.rows; i++) {
      slopes[c] -= column_of(coordinates, c)[i] * column_of(product, c)[i];
    }
  }
}

void bandwidth_slopes(const leaf_motion *motion, const_matrix sensitivity, double *slopes,
                      matrix work) {
  for (ptrdiff_t j = 0; j < work.cols; j++) {
    SIMD_LOOP
    for (ptrdiff_t i = 0; i < j; i++) {
      column_of(work, j)[i] =
          column_of(motion->pairs, j)[i] * sensitivity.values[i + j * sensitivity.stride];
    }
  }
  if (motion->part->metric == METRIC_SQUARED) {
    squared_slopes(work, motion->coordinates, slopes);
    return;
  }
  for (ptrdiff_t c = 0; c < motion->coordinates.cols; c++) {
    slopes[c] = absolute_slope(work, column_of(motion->coordinates, c));
    host_poll_interrupt();
  }
}
