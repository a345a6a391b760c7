/* Tikhonov regularisation in its dual form, on one n by n matrix. */
#ifndef KEMBED_DENSE_H
#define KEMBED_DENSE_H

#include "kernel.h"
#include "views.h"

/* upper (x.rows by x.rows, out): U'U = K + diag(ridge), with zeros below the diagonal. */
status dense_factor(const kernel *k, sample x, const double *ridge, matrix upper);

/* b = (U'U)^-1 b */
void dense_solve(const_matrix upper, matrix b);

#endif
