#include "loo_gradient.h"

#include <math.h>

#include "gram.h"
#include "host.h"
#include "linalg.h"
#include "matrices.h"
#include "pack.h"
#include "square_sums.h"
#include "threads.h"
#include "tile_ops.h"

/* Rough profiles are so steep at a tie that its slope would drown the others' in rounding. */
static const double NEAR_TIE = 1e-14;

/* Takes from the inverse the part that an unpenalised intercept has. */
static void remove_intercept(matrix precision) {
  const ptrdiff_t n = precision.rows;
  double *sums = alloc_doubles(n), total = 0;
  for (ptrdiff_t j = 0; j < n; j++) {
    double sum = 0;
    SIMD_SUM(sum)
    for (ptrdiff_t i = 0; i < n; i++) {
      sum += column_of(precision, j)[i];
    }
    total += sums[j] = sum;
  }
  for (ptrdiff_t j = 0; j < n; j++) {
    const double share = sums[j] / total;
    SIMD_LOOP
    for (ptrdiff_t i = 0; i < n; i++) {
      column_of(precision, j)[i] -= share * sums[i];
    }
  }
}

/* P = A^-1, less any intercept's part, in work[0]. Then the leave-one-out residual of row i is
 * (P Z)_i / P_ii. */
static status residual_precision(const_matrix gram, const ridge_problem *problem,
                                 double *const work[3]) {
  const matrix precision = padded_square(work[0], gram.rows);
  for (ptrdiff_t j = 0; j < gram.cols; j++) {
    copy_matrix((const_matrix){gram.values + j * gram.stride, j + 1, 1, gram.stride},
                submatrix(precision, 0, j, j + 1, 1));
    column_of(precision, j)[j] += problem->ridge[j];
  }
  const status result = cholesky(precision);
  if (result != STATUS_OK) {
    return result;
  }
  invert_factor(precision, work[1], work[2]);
  if (problem->centred) {
    remove_intercept(precision);
  }
  return STATUS_OK;
}

/* `out` becomes the transpose of precision times values. */
static void solve_transposed(matrix precision, const_matrix values, matrix product, matrix out) {
  fill_zero(product);
  active_tile_ops()->multiply(read_only(precision), values, product);
  transpose_matrix(read_only(product), out);
}

/* These two add to `risk`, and to `sensitivity` the term of dP = -P dK P that comes from the
 * diagonal of P. `solved` is the transpose of P Z. `pulls` becomes half the risk's slope in P Z. */
static void leave_rows_out(matrix precision, const ridge_problem *problem, matrix solved,
                           matrix pulls, double *risk, matrix sensitivity, double *work) {
  double *weights = alloc_doubles(pulls.rows);
  for (ptrdiff_t i = 0; i < pulls.rows; i++) {
    const double diagonal = column_of(precision, i)[i];
    double loss = 0;
    for (ptrdiff_t j = 0; j < pulls.cols; j++) {
      const double residual = column_of(solved, i)[j] / diagonal;
      loss += problem->weights[i] * residual * residual;
      column_of(pulls, j)[i] = problem->weights[i] * residual / diagonal;
    }
    *risk += loss;
    weights[i] = 2 * loss / fabs(diagonal);
  }
  add_weighted_squares(read_only(precision), weights, 0, sensitivity, work);
}

static void solve_factored(matrix upper, matrix values) {
  solve_left(read_only(upper), TRANSPOSED, values);
  solve_left(read_only(upper), AS_IS, values);
}

/* out = a b' + b a' */
static void symmetric_outer(matrix a, matrix b, matrix out) {
  fill_zero(out);
  for (ptrdiff_t j = 0; j < a.cols; j++) {
    const double *left = column_of(a, j), *right = column_of(b, j);
    for (ptrdiff_t k = 0; k < out.cols; k++) {
      SIMD_LOOP
      for (ptrdiff_t i = 0; i < out.rows; i++) {
        column_of(out, k)[i] += left[i] * right[k] + right[i] * left[k];
      }
    }
  }
}

/* A cluster's residuals are its rows of P Z, solved by its diagonal block of P. */
static status leave_clusters_out(matrix precision, const ridge_problem *problem, matrix solved,
                                 matrix pulls, double *risk, matrix sensitivity, double *work) {
  const ptrdiff_t n = pulls.rows, outputs = pulls.cols;
  const matrix residuals = alloc_matrix(n, outputs), scaled = padded_square(work, n);
  transpose_matrix(read_only(solved), residuals);
  fill_zero(scaled);
  for (ptrdiff_t c = 0, first = 0; c < problem->clusters; first = problem->lasts[c++] + 1) {
    const ptrdiff_t count = problem->lasts[c] + 1 - first;
    const matrix square = alloc_matrix(count, count);
    const matrix own = submatrix(residuals, first, 0, count, outputs);
    const matrix pull = submatrix(pulls, first, 0, count, outputs);
    copy_matrix(read_only(submatrix(precision, first, first, count, count)), square);
    const status result = cholesky(square);
    if (result != STATUS_OK) {
      return result;
    }
    solve_factored(square, own);
    for (ptrdiff_t j = 0; j < outputs; j++) {
      for (ptrdiff_t i = 0; i < count; i++) {
        column_of(pull, j)[i] = problem->weights[first + i] * column_of(own, j)[i];
        *risk += column_of(pull, j)[i] * column_of(own, j)[i];
      }
    }
    solve_factored(square, pull);
    symmetric_outer(pull, own, square);
    active_tile_ops()->multiply(read_only(submatrix(precision, 0, first, n, count)),
                                read_only(square), submatrix(scaled, 0, first, n, count));
  }
  active_tile_ops()->multiply(read_only(scaled), read_only(precision), sensitivity);
  return STATUS_OK;
}

status loo_sensitivity(const_matrix gram, const ridge_problem *problem, double *risk,
                       double *const work[3]) {
  const ptrdiff_t n = gram.rows, outputs = problem->targets.cols;
  status result = residual_precision(gram, problem, work);
  if (result != STATUS_OK) {
    return result;
  }
  host_poll_interrupt();
  const matrix precision = padded_square(work[0], n), sensitivity = padded_square(work[1], n);
  const matrix product = alloc_matrix(n, outputs), pulls = alloc_matrix(n, outputs);
  const matrix both = alloc_matrix(2 * outputs, n), solved = submatrix(both, 0, 0, outputs, n);
  solve_transposed(precision, problem->targets, product, solved);
  *risk = 0;
  fill_zero(sensitivity);
  if (problem->clusters == 0) {
    leave_rows_out(precision, problem, solved, pulls, risk, sensitivity, work[2]);
  } else {
    result = leave_clusters_out(precision, problem, solved, pulls, risk, sensitivity, work[2]);
  }
  /* The other term comes from the numerators P Z. */
  solve_transposed(precision, read_only(pulls), product, submatrix(both, outputs, 0, outputs, n));
  double *weights = alloc_doubles(2 * outputs);
  for (ptrdiff_t j = 0; j < 2 * outputs; j++) {
    weights[j] = -1;
  }
  add_weighted_squares(read_only(both), weights, outputs, sensitivity, work[2]);
  return isfinite(*risk) ? result : STATUS_NOT_FINITE;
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
  gram_upper(&(kernel){steps, k->length, k->depth}, x, out);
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
leaf_motion measure_motion(const kernel *k, int step, sample x, matrix gram, matrix pairs,
                           matrix work) {
  const leaf *part = &k->steps[step].leaf;
  const double shift = 1e-4, factor = exp(part->metric == METRIC_SQUARED ? 2 * shift : shift);
  kernel_step distance = k->steps[step];
  distance.leaf.profile = PROFILE_IDENTITY;
  gram_upper(&(kernel){&distance, 1, 1}, x, work);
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
  double *degrees = alloc_doubles(pairs.cols);
  for (ptrdiff_t j = 0; j < pairs.cols; j++) {
    const double *pair = column_of(pairs, j);
    double sum = 0;
    SIMD_SUM(sum)
    for (ptrdiff_t i = 0; i < j; i++) {
      sum += pair[i];
      degrees[i] += pair[i];
    }
    degrees[j] = sum;
  }
  for (ptrdiff_t j = 0; j < pairs.cols; j++) {
    column_of(pairs, j)[j] = -degrees[j];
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
