/* The inner loops of the example systems. Each fills its path from the second row on. */
#ifndef KEMBED_SYSTEMS_H
#define KEMBED_SYSTEMS_H

#include <stdint.h>

#include "views.h"

typedef enum { DOUBLE_WELL, PRINZ, TRIPLE_WELL, CUSTOM_POTENTIAL } potential;

/* The time between two rows is `substeps` times `step`. */
typedef struct {
  double step;
  ptrdiff_t substeps;
} time_grid;

/* dX = -grad V(X) dt + sigma dW */
typedef struct {
  potential potential;
  void *custom;
  double sigma;
  time_grid time;
} diffusion;

typedef struct {
  double sigma, rho, beta;
  time_grid time;
} lorenz;

/* These two return STATUS_NOT_FINITE as soon as the path overflows. */
status diffusion_path(const diffusion *system, uint64_t seed, matrix path);
status lorenz_path(const lorenz *system, matrix path);

/* noise: [count - 1] */
void logistic_path(const double *noise, ptrdiff_t count, double *path);

/* States count from 1. Column a of `cuts` holds the cumulative probabilities of leaving state a for
 * each state but the last. draws: [count - 1], uniform. */
void chain_path(const_matrix cuts, const double *draws, ptrdiff_t count, int *path);

#endif
