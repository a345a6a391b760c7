/* The borrowed arrays that the core works on, and the status it returns. */
#ifndef KEMBED_VIEWS_H
#define KEMBED_VIEWS_H

#include <stdbool.h>
#include <stddef.h>

typedef enum {
  STATUS_OK,
  STATUS_NOT_POSITIVE_DEFINITE,
  STATUS_NOT_FINITE,
  STATUS_LAPACK_FAILED
} status;

/* Column-major: entry (i, j) is values[i + j * stride]. */
typedef struct {
  double *values;
  ptrdiff_t rows, cols, stride;
} matrix;

typedef struct {
  const double *values;
  ptrdiff_t rows, cols, stride;
} const_matrix;

/* Observations, one a row; a factor column holds its codes 1, 2, ...
 * With `index`, observation i is row index[i] of `values`. */
typedef struct {
  const double *values;
  const int *index;
  ptrdiff_t rows, cols, stride;
} sample;

static inline ptrdiff_t min_size(ptrdiff_t a, ptrdiff_t b) { return a < b ? a : b; }
static inline ptrdiff_t max_size(ptrdiff_t a, ptrdiff_t b) { return a > b ? a : b; }
static inline ptrdiff_t round_up(ptrdiff_t size, ptrdiff_t unit) {
  return (size + unit - 1) / unit * unit;
}

static inline double *column_of(matrix a, ptrdiff_t j) { return a.values + j * a.stride; }

static inline const_matrix read_only(matrix a) {
  return (const_matrix){a.values, a.rows, a.cols, a.stride};
}

static inline matrix submatrix(matrix a, ptrdiff_t row, ptrdiff_t col, ptrdiff_t rows,
                               ptrdiff_t cols) {
  return (matrix){column_of(a, col) + row, rows, cols, a.stride};
}

static inline double sample_value(sample x, ptrdiff_t i, ptrdiff_t j) {
  return x.values[(x.index ? x.index[i] : i) + j * x.stride];
}

static inline sample sample_slice(sample x, ptrdiff_t first, ptrdiff_t rows) {
  if (x.index) {
    x.index += first;
  } else {
    x.values += first;
  }
  x.rows = rows;
  return x;
}

/* `x` must not have an index of its own. */
static inline sample sample_subset(sample x, const int *index, ptrdiff_t rows) {
  x.index = index;
  x.rows = rows;
  return x;
}

#endif
