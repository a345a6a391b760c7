/* Gram matrices, stored. Every output is overwritten. */
#ifndef KEMBED_GRAM_H
#define KEMBED_GRAM_H

#include "kernel.h"
#include "views.h"

/* out: x.rows by y.rows */
void gram_cross(const kernel *k, sample x, sample y, matrix out);

/* out: x.rows by x.rows, exactly symmetric */
void gram_symmetric(const kernel *k, sample x, matrix out);

/* The same, for LAPACK to work on next: only the upper triangle is defined. */
void gram_upper(const kernel *k, sample x, matrix out);

/* out: [x.rows]. A finite diagonal bounds every entry of a positive definite kernel. */
status gram_diagonal(const kernel *k, sample x, double *out);

#endif
