/* The vector operations on one tile, and the choice among their instruction sets. */
#ifndef KEMBED_TILE_OPS_H
#define KEMBED_TILE_OPS_H

#include <stdint.h>

#include "kernel.h"
#include "views.h"

/* MinGW does not align the stack for AVX. */
#if defined(__x86_64__) && !defined(_WIN32)
#define KEMBED_HAS_AVX 1
#endif

enum {
  PANEL = 8,     /* rows interleaved in packed coordinates: one cache line */
  ROW_UNIT = 16, /* packed rows and a tile's rows are padded to a multiple of this */
  TILE = 64,     /* the side of a full tile, which fits the first-level cache */
  TILE_AREA = TILE * TILE
};

/* A stride that `multiply` can take, and that keeps columns from sharing cache sets. */
static inline ptrdiff_t padded_stride(ptrdiff_t rows) { return round_up(rows, ROW_UNIT) + PANEL; }

/* Coordinate c of row i is values[i / PANEL * PANEL * width + c * PANEL + i % PANEL]. */
typedef struct {
  const double *values;
  const double *squared_norms; /* [rows] */
  const double *lengths;       /* [rows], for PROFILE_ENERGY */
} panels;

static inline const double *packed_at(panels packed, ptrdiff_t width, ptrdiff_t row, ptrdiff_t c) {
  const ptrdiff_t lane = row & (PANEL - 1);
  return packed.values + (row - lane) * width + c * PANEL + lane;
}

/* A leaf's view of one tile. `rows` is a multiple of ROW_UNIT and `cols` of PANEL. */
typedef struct {
  const leaf *leaf;
  panels x, y;
  double shared_weight; /* of every coordinate of a squared distance, or 0 */
  bool by_norms; /* coordinates are weighted already: take distances as |x|^2 + |y|^2 - 2 x'y where
                    that is safe */
  ptrdiff_t rows, cols;
} leaf_tile;

/* Tiles are column-major and contiguous. */
typedef struct {
  const char *name;
  void (*measure)(const leaf_tile *in, double *tile);
  /* `out` has the tile's shape, and may be the tile itself */
  void (*apply_profile)(const leaf_tile *in, const double *tile, matrix out);
  /* Given the tile's `measured` metric and kernel `values`, and a function's derivative in those
   * values, adds its derivative in each weighted coordinate of x to `pulls`, in->rows by width. For
   * a code it is half the derivative in the log weight. It overwrites `measured`. */
  void (*add_pulls)(const leaf_tile *in, double *measured, const double *values,
                    const double *derivatives, matrix pulls);
  /* a += b, a *= b or a *= step->scale */
  void (*combine)(const kernel_step *step, double *a, const double *b, ptrdiff_t count);
  /* out += tile v; the tile's stride is its padded height */
  void (*multiply)(const_matrix tile, const_matrix v, matrix out);
  /* strip = strip upper^-1, of which the first `known` columns are done; the strip's rows are a
   * multiple of ROW_UNIT */
  void (*solve)(const_matrix upper, ptrdiff_t known, matrix strip);
  /* sums[s] += the entries of the tile whose row is a bit of row_sets[s], and column of col_sets[s]
   */
  void (*add_subset_sums)(const_matrix tile, const uint64_t *row_sets, const uint64_t *col_sets,
                          ptrdiff_t count, double *sums);
  /* decay_subset_sums() of subsets.h, for the first ROW_UNIT sets */
  void (*line_subset_sums)(const double *decay, ptrdiff_t rows, const uint64_t *sets,
                           ptrdiff_t stride, double *sums);
} tile_ops;

extern const tile_ops TILE_OPS_128;
#ifdef KEMBED_HAS_AVX
extern const tile_ops TILE_OPS_AVX2;
extern const tile_ops TILE_OPS_AVX512;
#endif

/* The paths that this processor can run, narrowest first. */
int vector_path_count(void);
const tile_ops *vector_path(int position);

void select_vector_path(int position);
const tile_ops *active_tile_ops(void);

#endif
