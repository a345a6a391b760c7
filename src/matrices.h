/* Plain loops over a matrix. Unlike BLAS, they are safe in a parallel region. */
#ifndef KEMBED_MATRICES_H
#define KEMBED_MATRICES_H

#include "views.h"

double dot_product(const double *a, const double *b, ptrdiff_t count);
void fill_zero(matrix a);
void zero_below_diagonal(matrix a);
void mirror_upper(matrix a);
void scale_rows(matrix a, const double *scales);
void copy_matrix(const_matrix from, matrix to);
void transpose_matrix(const_matrix from, matrix to);

#endif
