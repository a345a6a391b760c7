/* Chooses the pivots of a Cholesky factor. */
#ifndef KEMBED_PIVOTS_H
#define KEMBED_PIVOTS_H

#include "nystrom.h"

/* The arrays come from host_alloc(). */
typedef struct {
  int *rows; /* [added], from 0 */
  int added;
  matrix upper;    /* the whole factor, old pivots first; only its upper triangle is defined */
  double residual; /* the largest residual diagonal entry left among the rows, or a bound on it */
} pivot_choice;

/* Adds pivots from `candidates`, which has no index, until no residual among them exceeds
 * `tolerance` or the factor has `max_rank` pivots. */
status extend_pivots(const nystrom *start, sample candidates, double tolerance, int max_rank,
                     pivot_choice *out);

/* Factors the whole Gram matrix of x, down to `tolerance`. */
status complete_pivots(const kernel *k, sample x, double tolerance, pivot_choice *out);

#endif
