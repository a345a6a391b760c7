/* Sums of kernel values over subsets of rows, for one path; see vector_path.h and subsets.h. */
#ifndef KEMBED_VECTOR_SUBSETS_H
#define KEMBED_VECTOR_SUBSETS_H

#include "tile_ops.h"
#include "vector_math.h"

typedef uint64_t bits_in_memory __attribute__((vector_size(8 * LANES), aligned(8), may_alias));

/* The tables and one run of totals fit the first-level cache together. */
enum { NIBBLES = TILE / 4, PANEL_VECS = PANEL / LANES, SET_RUN = 256 };

/* For eight rows of the tile and each four of its columns, the sums of all 16 subsets of those. */
VEC_INLINE void tabulate_columns(const_matrix tile, ptrdiff_t row, vec tables[][16][PANEL_VECS]) {
  for (ptrdiff_t t = 0; t < NIBBLES; t++) {
    UNROLL
    for (ptrdiff_t part = 0; part < PANEL_VECS; part++) {
      tables[t][0][part] = vec_fill(0);
      UNROLL
      for (int bit = 0; bit < 4; bit++) {
        const ptrdiff_t col = 4 * t + bit;
        const vec column = col < tile.cols
                               ? vec_load(tile.values + row + part * LANES + col * tile.stride)
                               : vec_fill(0);
        UNROLL
        for (int lower = 0; lower < 1 << bit; lower++) {
          tables[t][lower + (1 << bit)][part] = tables[t][lower][part] + column;
        }
      }
    }
  }
}

/* The sum of the entries in those eight rows that a set holds, spread over the lanes. */
VEC_INLINE vec look_up_set(vec tables[][16][PANEL_VECS], uint64_t rows, uint64_t cols) {
  static const uint64_t ROW_BITS[PANEL] = {1, 2, 4, 8, 16, 32, 64, 128};
  vec total = vec_fill(0);
  UNROLL
  for (ptrdiff_t part = 0; part < PANEL_VECS; part++) {
    vec even = tables[0][cols & 15][part], odd = tables[1][cols >> 4 & 15][part];
    UNROLL
    for (int t = 2; t < NIBBLES; t += 2) {
      even += tables[t][cols >> 4 * t & 15][part];
      odd += tables[t + 1][cols >> (4 * t + 4) & 15][part];
    }
    const vec_bits held = *(const bits_in_memory *)(ROW_BITS + part * LANES) & rows;
    const vec kept = vec_keep((vec_bits)((vec)(held | 0x4330000000000000U) > 0x1p52), even + odd);
    total = part == 0 ? kept : total + kept;
  }
  return total;
}

/* A set costs one look-up for each 32 entries, where a product would cost a multiplication each. */
static PATH_TARGET void add_subset_sums(const_matrix tile, const uint64_t *row_sets,
                                        const uint64_t *col_sets, ptrdiff_t count, double *sums) {
  vec tables[NIBBLES][16][PANEL_VECS], totals[SET_RUN];
  for (ptrdiff_t first = 0; first < count; first += SET_RUN) {
    const ptrdiff_t run = min_size(SET_RUN, count - first);
    for (ptrdiff_t s = 0; s < run; s++) {
      totals[s] = vec_fill(0);
    }
    for (ptrdiff_t row = 0; row < tile.rows; row += PANEL) {
      tabulate_columns(tile, row, tables);
      for (ptrdiff_t s = 0; s < run; s++) {
        totals[s] += look_up_set(tables, row_sets[first + s] >> row, col_sets[first + s]);
      }
    }
    for (ptrdiff_t s = 0; s < run; s++) {
      double total = 0;
      UNROLL
      for (int lane = 0; lane < LANES; lane++) {
        total += totals[s][lane];
      }
      sums[first + s] += total;
    }
  }
}

/* Each lane follows one set along the line, carrying the decayed mass of its members so far. */
static PATH_TARGET void line_subset_sums(const double *decay, ptrdiff_t rows, const uint64_t *sets,
                                         ptrdiff_t stride, double *sums) {
  enum { VECS = ROW_UNIT / LANES };
  vec mass[VECS], total[VECS];
  vec_bits words[VECS];
  for (ptrdiff_t v = 0; v < VECS; v++) {
    mass[v] = total[v] = vec_fill(0);
  }
  for (ptrdiff_t first = 0; first < rows; first += TILE) {
    vec block[VECS];
    for (ptrdiff_t v = 0; v < VECS; v++) {
      words[v] = *(const bits_in_memory *)(sets + first / TILE * stride + v * LANES);
      block[v] = vec_fill(0);
    }
    for (ptrdiff_t i = first; i < min_size(first + TILE, rows); i++) {
      UNROLL
      for (ptrdiff_t v = 0; v < VECS; v++) {
        const vec_bits member = 0 - (words[v] & 1);
        const vec arriving = mass[v] * decay[i];
        block[v] += vec_keep(member, arriving);
        mass[v] = arriving + vec_keep(member, vec_fill(1));
        words[v] >>= 1;
      }
    }
    for (ptrdiff_t v = 0; v < VECS; v++) {
      total[v] += block[v];
    }
  }
  for (ptrdiff_t v = 0; v < VECS; v++) {
    vec_store(sums + v * LANES, total[v]);
  }
}

#endif
