#include "gram.h"

#include <math.h>
#include <string.h>

#include "host.h"
#include "sweep.h"

enum { STORE_COST = 8, DIAGONAL_CHUNK = 1 << 14 };

static void store_tile(matrix tile, region where, const void *context) {
  const matrix *out = context;
  for (ptrdiff_t j = 0; j < tile.cols; j++) {
    memcpy(column_of(*out, where.col + j) + where.row, column_of(tile, j),
           sizeof(double) * (size_t)tile.rows);
  }
}

static void store_tile_and_mirror(matrix tile, region where, const void *context) {
  const matrix *out = context;
  store_tile(tile, where, context);
  for (ptrdiff_t i = 0; i < tile.rows; i++) {
    double *mirror = column_of(*out, where.row + i) + where.col;
    for (ptrdiff_t j = where.row == where.col ? i + 1 : 0; j < tile.cols; j++) {
      mirror[j] = column_of(tile, j)[i];
    }
  }
}

static void fill(const kernel *k, sample x, sample y, bool upper, tile_visitor *store, matrix out) {
  sweep_tiles(k, x, y,
              (sweep){.column_strips = true,
                      .to_diagonal = upper,
                      .visit_cost = STORE_COST,
                      .visit = store,
                      .context = &out});
}

void gram_cross(const kernel *k, sample x, sample y, matrix out) {
  fill(k, x, y, false, store_tile, out);
}

void gram_symmetric(const kernel *k, sample x, matrix out) {
  fill(k, x, x, true, store_tile_and_mirror, out);
}

void gram_upper(const kernel *k, sample x, matrix out) { fill(k, x, x, true, store_tile, out); }

static void diagonal_chunk(const kernel *k, sample x, double *out) {
  const void *mark = host_mark();
  tile_plan plan = plan_tiles(k, x, x);
  double *stack = alloc_doubles((ptrdiff_t)k->depth * TILE_AREA);
  for (ptrdiff_t first = 0; first < x.rows; first += ROW_UNIT) {
    const ptrdiff_t rows = min_size(ROW_UNIT, x.rows - first);
    const region where = {first, first, rows, rows};
    enter_slab(&plan, where);
    const matrix tile = evaluate_tile(&plan, where, stack);
    for (ptrdiff_t i = 0; i < rows; i++) {
      out[first + i] = column_of(tile, i)[i];
    }
  }
  host_release(mark);
}

status gram_diagonal(const kernel *k, sample x, double *out) {
  for (ptrdiff_t first = 0; first < x.rows; first += DIAGONAL_CHUNK) {
    diagonal_chunk(k, sample_slice(x, first, min_size(DIAGONAL_CHUNK, x.rows - first)),
                   out + first);
    host_poll_interrupt();
  }
  for (ptrdiff_t i = 0; i < x.rows; i++) {
    if (!isfinite(out[i])) {
      return STATUS_NOT_FINITE;
    }
  }
  return STATUS_OK;
}
