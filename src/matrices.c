#include "matrices.h"

#include <string.h>

#include "threads.h"

double dot_product(const double *a, const double *b, ptrdiff_t count) {
  double total = 0;
  SIMD_SUM(total)
  for (ptrdiff_t i = 0; i < count; i++) {
    total += a[i] * b[i];
  }
  return total;
}

void fill_zero(matrix a) {
  for (ptrdiff_t j = 0; j < a.cols && a.rows > 0; j++) {
    memset(column_of(a, j), 0, sizeof(double) * (size_t)a.rows);
  }
}

void zero_below_diagonal(matrix a) {
  for (ptrdiff_t j = 0; j + 1 < a.rows && j < a.cols; j++) {
    fill_zero(submatrix(a, j + 1, j, a.rows - j - 1, 1));
  }
}

void mirror_upper(matrix a) {
  for (ptrdiff_t j = 0; j < a.cols; j++) {
    for (ptrdiff_t i = j + 1; i < a.rows; i++) {
      column_of(a, j)[i] = column_of(a, i)[j];
    }
  }
}

void scale_rows(matrix a, const double *scales) {
  for (ptrdiff_t j = 0; j < a.cols; j++) {
    for (ptrdiff_t i = 0; i < a.rows; i++) {
      column_of(a, j)[i] *= scales[i];
    }
  }
}

void copy_matrix(const_matrix from, matrix to) {
  for (ptrdiff_t j = 0; j < from.cols && from.rows > 0; j++) {
    memcpy(column_of(to, j), from.values + j * from.stride, sizeof(double) * (size_t)from.rows);
  }
}

void transpose_matrix(const_matrix from, matrix to) {
  for (ptrdiff_t j = 0; j < to.cols; j++) {
    for (ptrdiff_t i = 0; i < to.rows; i++) {
      column_of(to, j)[i] = from.values[j + i * from.stride];
    }
  }
}
