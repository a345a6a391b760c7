/* What the descent on a kernel minimises: a sum of log risks over blocks of rows, a thread each. */
#ifndef KEMBED_BLOCK_RISKS_H
#define KEMBED_BLOCK_RISKS_H

#include "kernel.h"
#include "loo_gradient.h"

/* The problem's ridge is ridges[group] times its own. The term is share * log(risk + floor). */
typedef struct {
  ridge_problem problem;
  int group;
  double share, floor;
} risk_term;

typedef struct {
  sample x;
  const risk_term *terms;
  ptrdiff_t count;
} risk_block;

/* A thread's work matrices. Fresh ones at each step would cost as much as the arithmetic. */
enum { BLOCK_SQUARES = LOO_SQUARES + 2 };

typedef struct {
  const risk_block *blocks;
  ptrdiff_t count, groups;
  const double *ridges; /* [groups] */
  matrix squares;       /* a work matrix in each column, as in square_sums.h */
} risk_sum;

/* Each has a column for each block. */
typedef struct {
  matrix value;   /* one row */
  matrix ridges;  /* the derivative in the log of each */
  matrix kernel;  /* as in kernel_slopes.h */
  matrix metrics; /* the square `form` of kernel_slopes(), or no rows */
  ptrdiff_t metric_width;
} risk_slopes;

status block_risks(const kernel *k, const risk_sum *sum, const risk_slopes *out);

#endif
