#include "square_sums.h"

#include "matrices.h"
#include "row_products.h"
#include "tile_ops.h"

/* Rows are taken this many at a time, so that the zeros of a triangle can be skipped. Their
 * strips fit a work matrix, however small n is. */
enum { BATCH = SQUARE_MARGIN };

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
