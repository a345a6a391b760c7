/* A k-d tree for nearest neighbours in a leaf's squared metric. It is implicit in the order of the
 * points: each run of BUCKET is a bucket, and each node splits its buckets in half. Any order gives
 * a valid tree, and that of tree_order() a fast one. */
#ifndef KEMBED_TREE_H
#define KEMBED_TREE_H

#include "tile_ops.h"

/* A search ends after MAX_BUCKETS. In a few dimensions it is exact long before. */
enum { BUCKET = 32, MAX_BUCKETS = 48 };

/* order: [whole->cols], the rows of y from 0. Ties keep the order that they had. */
void tree_order(const leaf_tile *whole, int *order);

/* Single precision is enough to choose neighbours, and twice as fast. */
typedef struct {
  const leaf_tile *whole;
  ptrdiff_t width, buckets; /* the width is padded */
  const float *points;      /* by bucket, then coordinate, then row */
  const float *boxes;       /* by node: the least of each coordinate, then the greatest */
  const float *caps;        /* [width]: the most that each coordinate adds to the metric */
} tree;

/* On the rows of y. */
tree build_tree(const leaf_tile *whole);

typedef struct {
  float distance;
  int first, count, node; /* of buckets; or `first` is a row */
} tree_entry;

typedef struct {
  float *query;
  tree_entry *open, *found;
} search_space;

search_space alloc_search_space(const tree *points, ptrdiff_t wanted);

/* Up to `wanted` rows of y that are nearest to this row of x, in space.found; returns how many.
 * With `labels`, one for each row of y, those that have the `label` are passed over. */
ptrdiff_t find_nearest(const tree *points, ptrdiff_t row, ptrdiff_t wanted, const int *labels,
                       int label, search_space space);

#endif
