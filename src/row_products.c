#include "row_products.h"

#include "host.h"
#include "matrices.h"
#include "threads.h"

/* A run of a strip fills most of the first-level cache, and stays while SPAN columns pass. */
enum { RUN = 128, SPAN = 256 };

weighted_strips alloc_strips(ptrdiff_t features, ptrdiff_t rows) {
  return (weighted_strips){alloc_doubles(round_up(features, STRIP) * rows), features, rows};
}

static void pack_strip(feature_rows rows, ptrdiff_t first, double *strip) {
  const ptrdiff_t width = min_size(STRIP, rows.features.cols - first);
  for (ptrdiff_t i = 0; i < rows.count; i++) {
    const double *row = rows.features.values + rows.at[i] + first * rows.features.stride;
    const double weight = rows.weights[i];
    double *packed = strip + i * STRIP;
    for (ptrdiff_t j = 0; j < width; j++) {
      packed[j] = weight * row[j * rows.features.stride];
    }
    for (ptrdiff_t j = width; j < STRIP; j++) {
      packed[j] = 0;
    }
  }
}

void pack_strips(feature_rows rows, weighted_strips *out) {
  out->rows = rows.count;
  for (ptrdiff_t first = 0; first < out->features; first += STRIP) {
    pack_strip(rows, first, out->values + first * rows.count);
  }
}

weighted_strips cut_into_strips(const_matrix a, double *space) {
  for (ptrdiff_t first = 0; first < a.rows; first += STRIP) {
    const matrix strip = {space + first * a.cols, STRIP, a.cols, STRIP};
    const ptrdiff_t rows = min_size(STRIP, a.rows - first);
    if (rows < STRIP) {
      fill_zero(strip);
    }
    copy_matrix((const_matrix){a.values + first, rows, a.cols, a.stride}, strip);
  }
  return (weighted_strips){space, a.rows, a.cols};
}

static bool are_consecutive(feature_rows rows) {
  for (ptrdiff_t i = 1; i < rows.count; i++) {
    if (rows.at[i] != rows.at[0] + i) {
      return false;
    }
  }
  return true;
}

const_matrix gather_rows(feature_rows rows, matrix space, double *sum) {
  const bool in_place = are_consecutive(rows);
  const_matrix gathered = in_place ? rows.features : read_only(space);
  gathered.values += in_place ? rows.at[0] : 0;
  gathered.rows = rows.count;
  for (ptrdiff_t j = 0; j < gathered.cols; j++) {
    for (ptrdiff_t i = 0; i < rows.count && !in_place; i++) {
      column_of(space, j)[i] = rows.features.values[rows.at[i] + j * rows.features.stride];
    }
    sum[j] += dot_product(rows.weights, gathered.values + j * gathered.stride, rows.count);
  }
  return gathered;
}

static void add_block(const double *strip, const_matrix right, matrix out) {
  for (ptrdiff_t first = 0; first < right.rows; first += RUN) {
    const ptrdiff_t run = min_size(RUN, right.rows - first);
    active_tile_ops()->multiply((const_matrix){strip + first * STRIP, out.rows, run, STRIP},
                                (const_matrix){right.values + first, run, right.cols, right.stride},
                                out);
  }
}

void add_row_products(const weighted_strips *left, const_matrix right, bool symmetric, matrix out) {
  for (ptrdiff_t start = 0; start < out.cols; start += SPAN) {
    const ptrdiff_t end = min_size(start + SPAN, out.cols);
    for (ptrdiff_t row = 0; row < (symmetric ? end : out.rows); row += STRIP) {
      const ptrdiff_t col = symmetric ? max_size(start, row) : start;
      add_block(
          left->values + row * left->rows,
          (const_matrix){right.values + col * right.stride, right.rows, end - col, right.stride},
          submatrix(out, row, col, min_size(STRIP, out.rows - row), end - col));
    }
  }
}

void multiply_tall(const_matrix a, const_matrix b, matrix out) {
  const ptrdiff_t height = 2 * (ptrdiff_t)STRIP;
  const int threads = threads_for((double)a.rows * (double)a.cols * (double)(b.cols + 8));
  const matrix spaces = alloc_matrix(height * a.cols, threads);
  fill_zero(out);
  PARALLEL_FOR(threads)
  for (ptrdiff_t first = 0; first < a.rows; first += height) {
    const const_matrix rows = {a.values + first, min_size(height, a.rows - first), a.cols,
                               a.stride};
    const weighted_strips left = cut_into_strips(rows, column_of(spaces, thread_index()));
    add_row_products(&left, b, false, submatrix(out, first, 0, rows.rows, out.cols));
  }
}
