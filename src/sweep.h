/* The threaded, interruptible loop over the tiles of a Gram matrix. */
#ifndef KEMBED_SWEEP_H
#define KEMBED_SWEEP_H

#include "tile.h"

/* Runs in a parallel region, and may overwrite the tile. */
typedef void tile_visitor(matrix tile, region where, const void *context);

/* The matrix is cut into strips of TILE rows or columns. One thread at a time has a strip, and its
 * tiles come in order, so sums along a strip do not depend on the thread count. */
typedef struct {
  bool column_strips;
  bool to_diagonal;  /* end each strip at its diagonal tile */
  double visit_cost; /* arithmetic operations for each entry */
  tile_visitor *visit;
  const void *context;
} sweep;

void sweep_tiles(const kernel *k, sample x, sample y, sweep how);

#endif
