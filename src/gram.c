#include "gram.h"

#include <math.h>

#include "host.h"
#include "sweep.h"
#include "threads.h"

enum { STORE_COST = 8, DIAGONAL_CHUNK = 1 << 14 };

static void mirror_tile(matrix tile, region where, const void *context) {
  const matrix *out = context;
  for (ptrdiff_t i = 0; i < tile.rows; i++) {
    double *mirror = column_of(*out, where.row + i) + where.col;
    for (ptrdiff_t j = max_size(where.row + i + 1 - where.col, 0); j < tile.cols; j++) {
      mirror[j] = column_of(tile, j)[i];
    }
  }
}

void gram_cross(const kernel *k, sample x, sample y, matrix out) {
  sweep_tiles(k, x, y, (sweep){.store = &out, .visit_cost = STORE_COST});
}

void gram_upper(const kernel *k, sample x, matrix out) {
  const double work = (entry_cost(k) + STORE_COST) * (double)x.rows * (double)x.rows;
  sweep_tiles(k, x, x,
              (sweep){.store = &out,
                      .to_diagonal = true,
                      .threads = threads_between_blas(work),
                      .visit_cost = STORE_COST});
}

void gram_symmetric(const kernel *k, sample x, matrix out) {
  if (entry_cost(k) <= CHEAP_ENTRY) {
    /* The arithmetic is symmetric to the bit, and quicker than a mirror's scattered stores. */
    gram_cross(k, x, x, out);
    return;
  }
  sweep_tiles(k, x, x,
              (sweep){.store = &out,
                      .to_diagonal = true,
                      .visit = mirror_tile,
                      .visit_cost = 2 * STORE_COST,
                      .context = &out});
}

static void diagonal_chunk(const kernel *k, sample x, double *out) {
  const void *mark = host_mark();
  tile_plan plan = plan_tiles(k, x, x, 1);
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

/* Is the kernel a function of differences alone? */
static bool has_constant_diagonal(const kernel *k) {
  for (int s = 0; s < k->length; s++) {
    const leaf *part = &k->steps[s].leaf;
    if (k->steps[s].kind == STEP_LEAF &&
        ((part->metric != METRIC_SQUARED && part->metric != METRIC_MANHATTAN) ||
         part->profile == PROFILE_ENERGY)) {
      return false;
    }
  }
  return true;
}

status gram_diagonal(const kernel *k, sample x, double *out) {
  const ptrdiff_t evaluated = has_constant_diagonal(k) ? min_size(x.rows, 1) : x.rows;
  for (ptrdiff_t first = 0; first < evaluated; first += DIAGONAL_CHUNK) {
    diagonal_chunk(k, sample_slice(x, first, min_size(DIAGONAL_CHUNK, evaluated - first)),
                   out + first);
    host_poll_interrupt();
  }
  for (ptrdiff_t i = evaluated; i < x.rows; i++) {
    out[i] = out[0];
  }
  for (ptrdiff_t i = 0; i < evaluated; i++) {
    if (!isfinite(out[i])) {
      return STATUS_NOT_FINITE;
    }
  }
  return STATUS_OK;
}
