/* Picks, for each path of a forecast, a training pair like its own state. */
#ifndef KEMBED_NEIGHBOURS_H
#define KEMBED_NEIGHBOURS_H

#include "views.h"

typedef struct {
  const_matrix keys;  /* by column: a pair's keys lie together */
  const double *cuts; /* [keys.cols - 1]: the pairs' cumulative weights */
} weighted_pool;

/* Row i of `draws` holds uniform numbers, each of which draws a pair of the pool. nearest[i] is the
 * one closest to row i of `keys`, counted from 1. */
void nearest_drawn(weighted_pool pool, const_matrix keys, const_matrix draws, int *nearest);

#endif
