#include "loo.h"

#include <math.h>

#include "host.h"
#include "matrices.h"
#include "row_products.h"
#include "threads.h"

/* Closer to 1 than this, a leverage is mostly rounding. */
static const double MIN_SLACK = 1e-9;

/* A task's scores stay in the cache while about COLUMNS_AT_ONCE columns of slopes pass. */
enum { TASK_ROWS = 2 * STRIP, COLUMNS_AT_ONCE = 512 };

/* `fitted` is for the rows from `first` on. */
static void sum_risks(const loo_rows *rows, ptrdiff_t first, matrix fitted, const double *leverages,
                      double risks[2]) {
  double squares[TASK_ROWS] = {0};
  for (ptrdiff_t j = 0; j < fitted.cols; j++) {
    const double *target = rows->targets.values + first + j * rows->targets.stride;
    SIMD_LOOP
    for (ptrdiff_t i = 0; i < fitted.rows; i++) {
      const double residual = target[i] - column_of(fitted, j)[i];
      squares[i] += residual * residual;
    }
  }
  risks[0] = risks[1] = 0;
  for (ptrdiff_t i = 0; i < fitted.rows; i++) {
    const double slack = 1 - leverages[first + i], loss = rows->weights[first + i] * squares[i];
    risks[0] += slack < MIN_SLACK ? INFINITY : loss / (slack * slack);
    risks[1] += loss;
  }
}

/* The risks of one task's rows, under the filters from `filter` on, whose `slopes` stand side by
 * side. space: [TASK_ROWS (axes + slopes.cols)] */
static void task_risks(const loo_rows *rows, ptrdiff_t first, ptrdiff_t filter, const_matrix slopes,
                       double *space, matrix risks) {
  const_matrix scores = rows->scores;
  scores.values += first;
  scores.rows = min_size(TASK_ROWS, scores.rows - first);
  const weighted_strips left = cut_into_strips(scores, space);
  const matrix fitted = {space + TASK_ROWS * scores.cols, scores.rows, slopes.cols, TASK_ROWS};
  fill_zero(fitted);
  add_row_products(&left, slopes, false, fitted);
  const ptrdiff_t outputs = rows->cross.cols;
  for (ptrdiff_t f = 0; 2 * f < risks.rows; f++) {
    sum_risks(rows, first, submatrix(fitted, 0, f * outputs, fitted.rows, outputs),
              rows->leverages.values + (filter + f) * rows->leverages.stride, risks.values + 2 * f);
  }
}

void loo_risks(const loo_rows *rows, const_matrix filtered, double *risks) {
  const ptrdiff_t count = rows->scores.rows, axes = rows->cross.rows, outputs = rows->cross.cols;
  const ptrdiff_t group = min_size(COLUMNS_AT_ONCE / (outputs + 1) + 1, filtered.cols);
  const int threads = threads_for((double)count * (double)axes * (double)(group * outputs));
  const matrix spaces = alloc_matrix(TASK_ROWS * (axes + group * outputs), threads);
  const matrix by_task = alloc_matrix(2 * filtered.cols, round_up(count, TASK_ROWS) / TASK_ROWS);
  matrix slopes = alloc_matrix(axes, group * outputs);
  for (ptrdiff_t first = 0; first < filtered.cols; first += group) {
    const ptrdiff_t filters = min_size(group, filtered.cols - first);
    slopes.cols = filters * outputs;
    for (ptrdiff_t f = 0; f < filters; f++) {
      const matrix own = submatrix(slopes, 0, f * outputs, axes, outputs);
      copy_matrix(rows->cross, own);
      scale_rows(own, filtered.values + (first + f) * filtered.stride);
    }
    PARALLEL_FOR(threads)
    for (ptrdiff_t task = 0; task < by_task.cols; task++) {
      task_risks(rows, task * TASK_ROWS, first, read_only(slopes),
                 column_of(spaces, thread_index()),
                 submatrix(by_task, 2 * first, task, 2 * filters, 1));
    }
    host_poll_interrupt();
  }
  for (ptrdiff_t f = 0; f < by_task.rows; f++) {
    risks[f] = 0;
    for (ptrdiff_t task = 0; task < by_task.cols; task++) {
      risks[f] += column_of(by_task, task)[f];
    }
  }
}
