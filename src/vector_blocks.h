/* Sums over coordinates, a register block at a time, for one path; see vector_path.h. */
#ifndef KEMBED_VECTOR_BLOCKS_H
#define KEMBED_VECTOR_BLOCKS_H

#include "tile_ops.h"
#include "vector_math.h"

enum { BLOCK_ROWS = 2 * LANES };

/* |x|^2 + |y|^2 - 2 x'y is trusted down to this share of |x|^2 + |y|^2: it loses six bits. */
#define TRUSTED_SHARE (1.0 / 64)

/* How a block is summed. SQUARES leaves a weight that all coordinates share until the end. */
typedef enum { PRODUCTS, SQUARES, WEIGHTED_SQUARES, WEIGHTED_ABSOLUTES, MISMATCHES } term_kind;

/* Term c pairs the vectors at a[0] and a[1] + c * a_step with b[c * b_step + j * b_col_step]. */
typedef struct {
  const double *a[2], *b, *weights;
  ptrdiff_t a_step, b_step, b_col_step, terms;
} block_operands;

VEC_INLINE vec add_term(term_kind kind, vec sum, vec a, double b, double weight) {
  if (kind == PRODUCTS) {
    return sum + a * b;
  }
  if (kind == MISMATCHES) {
    return sum + vec_keep((vec_bits)(a != b), vec_fill(weight));
  }
  /* Subtracting before scaling keeps close points exact far from the origin. */
  const vec difference = a - b;
  if (kind == WEIGHTED_ABSOLUTES) {
    return sum + vec_abs(difference) * weight;
  }
  const vec scaled = kind == SQUARES ? difference : difference * weight;
  return sum + scaled * scaled;
}

VEC_INLINE void sum_block(term_kind kind, int cols, block_operands in, vec sums[][2]) {
  UNROLL
  for (int j = 0; j < cols; j++) {
    sums[j][0] = sums[j][1] = vec_fill(0);
  }
  for (ptrdiff_t c = 0; c < in.terms; c++) {
    const vec upper = vec_load(in.a[0] + c * in.a_step);
    const vec lower = vec_load(in.a[1] + c * in.a_step);
    const double weight = kind == PRODUCTS ? 1 : in.weights[c];
    UNROLL
    for (int j = 0; j < cols; j++) {
      const double b = in.b[c * in.b_step + j * in.b_col_step];
      sums[j][0] = add_term(kind, sums[j][0], upper, b, weight);
      sums[j][1] = add_term(kind, sums[j][1], lower, b, weight);
    }
  }
}

/* Of the coordinates from `first` to before `end`. */
VEC_INLINE block_operands some_operands(const leaf_tile *in, ptrdiff_t row, ptrdiff_t col,
                                        ptrdiff_t first, ptrdiff_t end) {
  const ptrdiff_t width = in->leaf->width;
  return (block_operands){
      .a = {packed_at(in->x, width, row, first), packed_at(in->x, width, row + LANES, first)},
      .b = packed_at(in->y, width, col, first),
      .weights = in->leaf->weights + first,
      .a_step = PANEL,
      .b_step = PANEL,
      .b_col_step = 1,
      .terms = end - first};
}

VEC_INLINE block_operands panel_operands(const leaf_tile *in, ptrdiff_t row, ptrdiff_t col) {
  return some_operands(in, row, col, 0, in->leaf->width - in->leaf->codes);
}

VEC_INLINE vec norm_sums(const leaf_tile *in, ptrdiff_t row, ptrdiff_t col) {
  return vec_load(in->x.squared_norms + row) + in->y.squared_norms[col];
}

/* Entry by entry, so that a pair's distance does not depend on its neighbours in the block. */
static PATH_TARGET void redo_untrusted(const leaf_tile *in, ptrdiff_t row, ptrdiff_t col,
                                       double *tile) {
  vec direct[BLOCK_COLS][2];
  sum_block(SQUARES, BLOCK_COLS, panel_operands(in, row, col), direct);
  UNROLL
  for (ptrdiff_t j = 0; j < BLOCK_COLS; j++) {
    UNROLL
    for (ptrdiff_t half = 0; half < 2; half++) {
      const ptrdiff_t i = row + half * LANES;
      double *at = tile + i + (col + j) * in->rows;
      const vec quick = vec_load(at);
      const vec_bits redo = (vec_bits)(quick < TRUSTED_SHARE * norm_sums(in, i, col + j));
      vec_store(at, vec_keep(redo, direct[j][half]) + vec_keep(~redo, quick));
    }
  }
}

VEC_INLINE void measure_block(term_kind kind, bool by_norms, const leaf_tile *in, ptrdiff_t row,
                              ptrdiff_t col, double *tile) {
  const leaf_tile local = *in; /* the stores below may alias *in */
  vec sums[BLOCK_COLS][2];
  vec margin[2] = {vec_fill(0), vec_fill(0)};
  sum_block(kind, BLOCK_COLS, panel_operands(&local, row, col), sums);
  UNROLL
  for (ptrdiff_t j = 0; j < BLOCK_COLS; j++) {
    UNROLL
    for (ptrdiff_t half = 0; half < 2; half++) {
      const ptrdiff_t i = row + half * LANES;
      vec value = sums[j][half];
      if (kind == SQUARES) {
        value *= local.shared_weight * local.shared_weight;
      }
      if (by_norms) {
        const vec norms = norm_sums(&local, i, col + j);
        value = norms - 2.0 * value;
        margin[half] = VEC_MIN(margin[half], value - TRUSTED_SHARE * norms);
      }
      vec_store(tile + i + (col + j) * local.rows, value);
    }
  }
  if (by_norms && vec_any_negative(VEC_MIN(margin[0], margin[1]))) {
    redo_untrusted(in, row, col, tile);
  }
}

VEC_INLINE void measure_blocks(term_kind kind, bool by_norms, const leaf_tile *in, double *tile) {
  for (ptrdiff_t col = 0; col < in->cols; col += BLOCK_COLS) {
    for (ptrdiff_t row = 0; row < in->rows; row += BLOCK_ROWS) {
      measure_block(kind, by_norms, in, row, col, tile);
    }
  }
}

static PATH_TARGET void add_mismatches(const leaf_tile *in, double *tile) {
  const leaf_tile local = *in;
  const ptrdiff_t width = in->leaf->width, first = width - in->leaf->codes;
  for (ptrdiff_t col = 0; col < local.cols; col += BLOCK_COLS) {
    for (ptrdiff_t row = 0; row < local.rows; row += BLOCK_ROWS) {
      vec sums[BLOCK_COLS][2];
      sum_block(MISMATCHES, BLOCK_COLS, some_operands(&local, row, col, first, width), sums);
      UNROLL
      for (ptrdiff_t j = 0; j < BLOCK_COLS; j++) {
        double *at = tile + row + (col + j) * local.rows;
        vec_store(at, vec_load(at) + sums[j][0]);
        vec_store(at + LANES, vec_load(at + LANES) + sums[j][1]);
      }
    }
  }
}

static PATH_TARGET void measure(const leaf_tile *in, double *tile) {
  if (in->by_norms) {
    measure_blocks(PRODUCTS, true, in, tile);
  } else if (in->shared_weight > 0) {
    measure_blocks(SQUARES, false, in, tile);
  } else if (in->leaf->metric == METRIC_SQUARED) {
    measure_blocks(WEIGHTED_SQUARES, false, in, tile);
  } else if (in->leaf->metric == METRIC_MANHATTAN) {
    measure_blocks(WEIGHTED_ABSOLUTES, false, in, tile);
  } else {
    measure_blocks(PRODUCTS, false, in, tile);
  }
  if (in->leaf->codes > 0) {
    add_mismatches(in, tile);
  }
}

/* Adds the first `count` lanes of `a`, if any, to the doubles from column[row] on. */
VEC_INLINE void add_lanes(double *column, ptrdiff_t row, vec a, ptrdiff_t count) {
  if (count >= LANES) {
    vec_store(column + row, vec_load(column + row) + a);
    return;
  }
  double lanes[LANES];
  vec_store(lanes, a);
  for (ptrdiff_t lane = 0; lane < count; lane++) {
    column[row + lane] += lanes[lane];
  }
}

/* Takes the columns of v from `col` on, `cols` at a time; returns the first that is left. */
VEC_INLINE ptrdiff_t multiply_columns(int cols, ptrdiff_t col, const_matrix tile, const_matrix v,
                                      matrix out) {
  for (; col + cols <= v.cols; col += cols) {
    for (ptrdiff_t row = 0; row < tile.rows; row += BLOCK_ROWS) {
      const block_operands in = {.a = {tile.values + row, tile.values + row + LANES},
                                 .b = v.values + col * v.stride,
                                 .a_step = tile.stride,
                                 .b_step = 1,
                                 .b_col_step = v.stride,
                                 .terms = tile.cols};
      vec sums[BLOCK_COLS][2];
      sum_block(PRODUCTS, cols, in, sums);
      UNROLL
      for (int j = 0; j < cols; j++) {
        double *column = out.values + (col + j) * out.stride;
        add_lanes(column, row, sums[j][0], tile.rows - row);
        add_lanes(column, row + LANES, sums[j][1], tile.rows - row - LANES);
      }
    }
  }
  return col;
}

static PATH_TARGET void multiply(const_matrix tile, const_matrix v, matrix out) {
  ptrdiff_t col = multiply_columns(BLOCK_COLS, 0, tile, v, out);
  col = multiply_columns(3, col, tile, v, out);
  multiply_columns(1, col, tile, v, out);
}

/* Forward substitution in the columns from `col` on, `cols` at a time; returns the first left. */
VEC_INLINE ptrdiff_t solve_columns(int cols, ptrdiff_t col, const_matrix upper, matrix strip) {
  for (; col + cols <= strip.cols; col += cols) {
    const double *above = upper.values + col * upper.stride;
    for (ptrdiff_t row = 0; row < strip.rows; row += BLOCK_ROWS) {
      const block_operands in = {.a = {strip.values + row, strip.values + row + LANES},
                                 .b = above,
                                 .a_step = strip.stride,
                                 .b_step = 1,
                                 .b_col_step = upper.stride,
                                 .terms = col};
      vec sums[BLOCK_COLS][2];
      sum_block(PRODUCTS, cols, in, sums);
      UNROLL
      for (int j = 0; j < cols; j++) {
        const double scale = 1 / above[col + j + j * upper.stride];
        UNROLL
        for (ptrdiff_t half = 0; half < 2; half++) {
          double *at = column_of(strip, col + j) + row + half * LANES;
          const vec solved = (vec_load(at) - sums[j][half]) * scale;
          vec_store(at, solved);
          UNROLL
          for (int later = j + 1; later < cols; later++) {
            sums[later][half] += solved * above[col + j + later * upper.stride];
          }
        }
      }
    }
  }
  return col;
}

static PATH_TARGET void solve(const_matrix upper, ptrdiff_t known, matrix strip) {
  solve_columns(1, solve_columns(BLOCK_COLS, known, upper, strip), upper, strip);
}

#endif
