/* Lays two samples out as the tile operations read them. */
#ifndef KEMBED_PACK_H
#define KEMBED_PACK_H

#include "tile_ops.h"

/* Of at most TILE rows, and of no direction. out: [x.rows], unweighted. */
void coordinate_values(coordinate source, sample x, double *out);

/* The leaf's view of the whole of x against the whole of y. If they are one sample, it is packed
 * once. The arrays come from host_alloc(). */
leaf_tile pack_leaf(const leaf *part, sample x, sample y, int threads);

/* Coordinate c of a packed row, times its weight. Not for a code. */
static inline double weighted_coordinate(const leaf_tile *whole, panels packed, ptrdiff_t row,
                                         ptrdiff_t c) {
  return *packed_at(packed, whole->leaf->width, row, c) *
         (whole->by_norms ? 1 : whole->leaf->weights[c]);
}

/* The same view from `row` and `col` on, both multiples of ROW_UNIT. */
leaf_tile leaf_tile_at(const leaf_tile *whole, ptrdiff_t row, ptrdiff_t col);

#endif
