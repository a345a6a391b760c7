/* The threaded, interruptible loop over the tiles of a Gram matrix. */
#ifndef KEMBED_SWEEP_H
#define KEMBED_SWEEP_H

#include "tile.h"

/* Runs in a parallel region, and may overwrite the tile. */
typedef void tile_visitor(matrix tile, region where, const void *context);

/* The matrix is cut into strips of TILE rows, or of TILE columns if it is stored. One thread at a
 * time has a strip, and its tiles come in order, so sums along it do not depend on the threads. */
typedef struct {
  const matrix *store; /* where the Gram matrix goes, or NULL */
  bool to_diagonal;    /* end each strip once it has crossed the diagonal */
  int threads;         /* or 0 for as many as the work deserves */
  tile_visitor *visit; /* or NULL */
  double visit_cost;   /* arithmetic operations for each entry */
  const void *context;
} sweep;

void sweep_tiles(const kernel *k, sample x, sample y, sweep how);

#endif
