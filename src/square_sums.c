#include "square_sums.h"

#include <math.h>

#include "host.h"
#include "matrices.h"
#include "row_products.h"
#include "threads.h"
#include "tile_ops.h"

/* Rows are taken this many at a time, so that the zeros of a triangle can be skipped. Their
 * strips fit a work matrix, however small n is. */
enum { BATCH = SQUARE_MARGIN };

/* Threads share out so many columns of a factor at a time, and so many lanes of a sum over rows. */
enum { PANEL_COLUMNS = 8 * ROW_UNIT, SUM_LANES = 4 };

matrix padded_square(double *values, ptrdiff_t n) {
  return (matrix){values, n, n, padded_stride(n)};
}

/* Of the rows from `first` on, only the columns that `out` has are read. */
static void add_batch(const_matrix rows, ptrdiff_t first, const double *weights, ptrdiff_t shift,
                      matrix out, double *strips) {
  const ptrdiff_t count = min_size(BATCH, rows.rows - first);
  int at[BATCH];
  for (ptrdiff_t i = 0; i < count; i++) {
    at[i] = (int)((first + i + shift) % rows.rows);
  }
  rows.cols = out.cols;
  weighted_strips left = {.features = out.cols};
  left.values = strips;
  pack_strips((feature_rows){rows, at, weights, count}, &left);
  add_row_products(&left, (const_matrix){rows.values + first, count, rows.cols, rows.stride}, true,
                   out);
}

void add_weighted_squares(const_matrix rows, const double *weights, ptrdiff_t shift, matrix out,
                          double *strips) {
  for (ptrdiff_t first = 0; first < rows.rows; first += BATCH) {
    add_batch(rows, first, weights + first, shift, out, strips);
  }
}

void weighted_square(const_matrix rows, const double *weights, matrix out) {
  const ptrdiff_t n = out.cols, side = n + SQUARE_MARGIN;
  const matrix sums = alloc_matrix(padded_stride(n) * n, SUM_LANES);
  const matrix strips = alloc_matrix(side * BATCH, SUM_LANES);
  fill_zero(sums);
  PARALLEL_FOR((int)min_size(threads_for((double)rows.rows * (double)(n * n)), SUM_LANES))
  for (ptrdiff_t lane = 0; lane < SUM_LANES; lane++) {
    const ptrdiff_t first = lane * rows.rows / SUM_LANES, end = (lane + 1) * rows.rows / SUM_LANES;
    add_weighted_squares((const_matrix){rows.values + first, end - first, n, rows.stride},
                         weights + first, 0, padded_square(column_of(sums, lane), n),
                         column_of(strips, lane));
  }
  for (ptrdiff_t lane = 1; lane < SUM_LANES; lane++) {
    SIMD_LOOP
    for (ptrdiff_t i = 0; i < sums.rows; i++) {
      sums.values[i] += column_of(sums, lane)[i];
    }
  }
  copy_matrix(read_only(padded_square(sums.values, n)), out);
  mirror_upper(out);
}

/* `corner` has ROW_UNIT rows, and holds what the columns before have taken from `a`. */
static status factor_corner(matrix a, matrix corner) {
  for (ptrdiff_t j = 0; j < a.cols; j++) {
    double column[ROW_UNIT] = {0};
    for (ptrdiff_t i = j; i < a.cols; i++) {
      column[i] = column_of(a, i)[j] - column_of(corner, j)[i];
    }
    for (ptrdiff_t k = 0; k < j; k++) {
      const double *done = column_of(corner, k), share = done[j];
      SIMD_LOOP
      for (int i = 0; i < ROW_UNIT; i++) {
        column[i] -= share * done[i];
      }
    }
    if (!(column[j] > 0)) {
      return STATUS_NOT_POSITIVE_DEFINITE;
    }
    const double scale = 1 / sqrt(column[j]);
    for (ptrdiff_t i = j; i < a.cols; i++) {
      column_of(a, i)[j] = column_of(corner, j)[i] = column[i] * scale;
    }
  }
  return STATUS_OK;
}

/* Solves at most ROW_UNIT columns of `a`, from `first` on, down to row `end`. Their rows before
 * `known` are done. The result has them transposed too. */
static matrix solve_columns(matrix a, ptrdiff_t first, ptrdiff_t known, ptrdiff_t end,
                            double *strip) {
  const ptrdiff_t count = min_size(ROW_UNIT, a.rows - first);
  matrix rows = {.rows = ROW_UNIT, .cols = end, .stride = ROW_UNIT};
  rows.values = strip;
  if (count < ROW_UNIT) {
    fill_zero(rows);
  }
  transpose_matrix(read_only(submatrix(a, 0, first, end, count)),
                   submatrix(rows, 0, 0, count, end));
  active_tile_ops()->solve(read_only(a), known, rows);
  transpose_matrix(read_only(submatrix(rows, 0, known, count, end - known)),
                   submatrix(a, known, first, end - known, count));
  return rows;
}

/* The columns before `known` are done, and so are those rows of the others. */
static status finish_factor(matrix a, ptrdiff_t known, double *strip) {
  status result = STATUS_OK;
  for (ptrdiff_t first = known; first < a.rows && result == STATUS_OK; first += ROW_UNIT) {
    const ptrdiff_t count = min_size(ROW_UNIT, a.rows - first);
    const matrix rows = solve_columns(a, first, known, first, strip);
    const matrix corner = {column_of(rows, first), ROW_UNIT, count, ROW_UNIT};
    fill_zero(corner);
    active_tile_ops()->multiply(read_only(rows), read_only(submatrix(a, 0, first, first, count)),
                                corner);
    result = factor_corner(submatrix(a, first, first, count, count), corner);
  }
  return result;
}

status factor_square(matrix a, double *strip) { return finish_factor(a, 0, strip); }

status factor_in_parallel(matrix a) {
  const int threads = threads_for((double)a.rows * (double)a.rows * (double)a.rows / 3);
  const matrix strips = alloc_matrix(ROW_UNIT * (a.rows + ROW_UNIT), threads);
  status result = STATUS_OK;
  for (ptrdiff_t known = 0; known < a.rows && result == STATUS_OK; known += PANEL_COLUMNS) {
    const ptrdiff_t end = min_size(known + PANEL_COLUMNS, a.rows);
    PARALLEL_FOR(threads)
    for (ptrdiff_t first = known; first < end; first += ROW_UNIT) {
      solve_columns(a, first, 0, known, column_of(strips, thread_index()));
    }
    result = finish_factor(submatrix(a, 0, 0, end, end), known, strips.values);
  }
  return result;
}

/* lower = the inverse of upper'. */
static void invert_triangle(matrix upper, matrix lower, matrix space) {
  fill_zero(lower);
  for (ptrdiff_t first = 0; first < upper.rows; first += ROW_UNIT) {
    const ptrdiff_t rest = upper.rows - first, count = min_size(ROW_UNIT, rest);
    const matrix strip = submatrix(space, 0, 0, ROW_UNIT, rest);
    fill_zero(strip);
    for (ptrdiff_t i = 0; i < count; i++) {
      column_of(strip, i)[i] = 1;
    }
    active_tile_ops()->solve(read_only(submatrix(upper, first, first, rest, rest)), 0, strip);
    transpose_matrix(read_only(submatrix(strip, 0, 0, count, rest)),
                     submatrix(lower, first, first, rest, count));
  }
}

void invert_factor(matrix a, double *work, double *strips) {
  const matrix lower = padded_square(work, a.rows);
  invert_triangle(a, lower, (matrix){strips, ROW_UNIT, a.rows, ROW_UNIT});
  fill_zero(a);
  double ones[BATCH];
  for (int i = 0; i < BATCH; i++) {
    ones[i] = 1;
  }
  for (ptrdiff_t first = 0; first < a.rows; first += BATCH) {
    const ptrdiff_t end = min_size(first + BATCH, a.rows);
    add_batch(read_only(lower), first, ones, 0, submatrix(a, 0, 0, end, end), strips);
  }
  mirror_upper(a);
}
