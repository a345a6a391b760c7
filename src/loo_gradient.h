/* The closed-form held-out risk of kernel ridge regression, and its derivative in the Gram matrix.
 * Nothing here calls the host or BLAS, so blocks of rows can be worked on in parallel. */
#ifndef KEMBED_LOO_GRADIENT_H
#define KEMBED_LOO_GRADIENT_H

#include "views.h"

/* With A = K + diag(ridge), the risk is sum_i weights[i] |row i's residual when left out|^2. */
typedef struct {
  const_matrix targets;  /* n by outputs */
  const double *ridge;   /* [n] */
  const double *weights; /* [n] */
  bool centred;          /* is there an unpenalised intercept? */
  const int *lasts;      /* [clusters]: the last row of each run that leaves together */
  ptrdiff_t clusters;    /* 0 if each row leaves alone */
} ridge_problem;

enum { LOO_SQUARES = 6 };

typedef struct {
  double *squares[LOO_SQUARES]; /* work matrices, as in square_sums.h */
  double *tall;                 /* [loo_tall_size()] */
} loo_space;

static inline ptrdiff_t loo_tall_size(ptrdiff_t rows, ptrdiff_t outputs) {
  return (4 * outputs + 1) * (rows + 2);
}

/* gram: its upper triangle. The upper triangle of the padded square on space.squares[1] becomes the
 * derivative of the risk in each entry of A. */
status loo_sensitivity(const_matrix gram, const ridge_problem *problem, loo_space space,
                       double *risk);

#endif
