/* Evaluates any kernel on one tile of a Gram matrix. */
#ifndef KEMBED_TILE_H
#define KEMBED_TILE_H

#include "tile_ops.h"

/* Rows of x by rows of y. `row` and `col` are multiples of ROW_UNIT. */
typedef struct {
  ptrdiff_t row, col, rows, cols;
} region;

/* Arithmetic operations for one entry. Up to CHEAP_ENTRY they take less time than storing it. */
double entry_cost(const kernel *k);
enum { CHEAP_ENTRY = 56 };

/* A kernel bound to two samples. */
typedef struct {
  const kernel *kernel;
  const tile_ops *ops;
  sample x, y;
  leaf_tile *packed; /* [kernel->length], set at built-in leaves */
  double **custom;   /* [kernel->length], set at custom leaves: their values on `slab` */
  region slab;
  ptrdiff_t slab_limit;  /* the most entries that a slab may have */
  double cost_per_entry; /* in arithmetic operations */
} tile_plan;

tile_plan plan_tiles(const kernel *k, sample x, sample y, int threads);

/* A plan that has entered the whole matrix as its one slab, so that must be small. */
tile_plan plan_one_slab(const kernel *k, sample x, sample y);

/* Readies the tiles within `slab`. It calls the host, so it runs outside parallel regions. */
void enter_slab(tile_plan *plan, region slab);

/* `where` has at most TILE_AREA entries once padded, and lies in the current slab. The result lives
 * in `stack`, which holds kernel->depth * TILE_AREA doubles; its stride is a multiple of ROW_UNIT.
 */
matrix evaluate_tile(const tile_plan *plan, region where, double *stack);

/* The same, into that region of the whole Gram matrix, which it returns. */
matrix store_tile(const tile_plan *plan, region where, double *stack, matrix whole);

/* Given a function's `derivatives` in the whole Gram matrix, adds this tile's part of those in the
 * kernel to pulls[kernel->length]. A leaf's are as for add_pulls() in tile_ops.h, with room for
 * padded rows, or have no columns. A scale has one number, for its log.
 * space: [kernel->length * TILES_FOR_PULLS * TILE_AREA] */
enum { TILES_FOR_PULLS = 3 };
void add_tile_pulls(const tile_plan *plan, region where, const_matrix derivatives, double *space,
                    const matrix *pulls);

#endif
