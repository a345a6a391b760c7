/* Kriging from each row's own block of nearest neighbours. A neighbour's noise grows without bound
 * as it nears the edge of the block, so the result is continuous where the blocks change. */
#ifndef KEMBED_LOCAL_H
#define KEMBED_LOCAL_H

#include "tile_ops.h"

/* With the row itself, they fill a tile. */
enum { NEIGHBOURS = 2 * ROW_UNIT - 1 };

/* A point is the mean of `counts` observations, each with this `noise` beside k(x, x) = 1. */
typedef struct {
  const leaf *leaf;
  sample points;        /* best in the order of tree_order() */
  const double *counts; /* [points.rows] */
  const int *labels;    /* [points.rows], or NULL */
  double noise;
} local_model;

/* A row takes `left_out` observations from a point that it equals, and does not see the points that
 * have its label. */
typedef struct {
  sample x;
  const double *left_out; /* [x.rows] */
  const int *labels;      /* [x.rows], if the points have them */
} local_queries;

/* Both matrices are NEIGHBOURS by rows. A weight is that of each observation at its point. */
typedef struct {
  int *neighbours; /* counted from 1 */
  matrix weights;
  double *variances;   /* [rows] */
  double *own_weights; /* [rows]: the weight at the point that a row equals, or 0 */
  int *own_points;     /* [rows]: that point, counted from 1, or 0 */
} local_weights;

status weigh_neighbours(const local_model *model, local_queries queries, const local_weights *out);

/* Row i of `out` is the sum over j of weights[j, i] times column neighbours[j, i] of `values`. */
void neighbour_sums(const int *neighbours, const_matrix weights, const_matrix values, matrix out);

#endif
