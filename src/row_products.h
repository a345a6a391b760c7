/* Weighted sums over rows of the products of two sets of features, on the tile engine. */
#ifndef KEMBED_ROW_PRODUCTS_H
#define KEMBED_ROW_PRODUCTS_H

#include "tile_ops.h"

enum { STRIP = 2 * ROW_UNIT };

/* Rows at[0], at[1], ... of `features`, each with a weight. */
typedef struct {
  const_matrix features;
  const int *at;
  const double *weights;
  ptrdiff_t count;
} feature_rows;

/* Those rows times their weights, transposed and cut into strips of features. */
typedef struct {
  double *values;
  ptrdiff_t features, rows;
} weighted_strips;

weighted_strips alloc_strips(ptrdiff_t features, ptrdiff_t rows);
void pack_strips(feature_rows rows, weighted_strips *out);

/* A matrix that is transposed already, with weights of 1. space: as alloc_strips() would give. */
weighted_strips cut_into_strips(const_matrix a, double *space);

/* The rows as a matrix: a view if they are consecutive, else a copy in `space`. It also adds their
 * weighted sum to `sum`. */
const_matrix gather_rows(feature_rows rows, matrix space, double *sum);

/* out += left right. If `symmetric`, only the upper triangle of `out` is sure to be right. */
void add_row_products(const weighted_strips *left, const_matrix right, bool symmetric, matrix out);

/* out = a b, in parallel. */
void multiply_tall(const_matrix a, const_matrix b, matrix out);

#endif
