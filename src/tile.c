#include "tile.h"

#include <stdint.h>
#include <string.h>

#include "host.h"
#include "pack.h"

/* A custom kernel sees blocks of at most this many entries. */
enum { CUSTOM_SLAB = 1 << 20, PROFILE_COST = 20 };

tile_plan plan_tiles(const kernel *k, sample x, sample y) {
  tile_plan plan = {.kernel = k,
                    .ops = active_tile_ops(),
                    .x = x,
                    .y = y,
                    .packed = host_alloc(k->length, sizeof(leaf_tile)),
                    .custom = host_alloc(k->length, sizeof(double *)),
                    .slab_limit = PTRDIFF_MAX};
  for (int s = 0; s < k->length; s++) {
    const kernel_step *step = &k->steps[s];
    plan.custom[s] = NULL;
    plan.cost_per_entry += 1;
    if (step->kind != STEP_LEAF) {
      continue;
    }
    if (step->leaf.metric == METRIC_CUSTOM) {
      plan.slab_limit = CUSTOM_SLAB;
      plan.custom[s] = alloc_doubles(min_size(CUSTOM_SLAB, x.rows * y.rows));
    } else {
      plan.packed[s] = pack_leaf(&step->leaf, x, y);
      plan.cost_per_entry += step->leaf.width + PROFILE_COST;
    }
  }
  return plan;
}

void enter_slab(tile_plan *plan, region slab) {
  plan->slab = slab;
  for (int s = 0; s < plan->kernel->length; s++) {
    if (plan->custom[s]) {
      host_custom_block(plan->kernel->steps[s].leaf.custom,
                        sample_slice(plan->x, slab.row, slab.rows),
                        sample_slice(plan->y, slab.col, slab.cols), plan->custom[s]);
    }
  }
}

static void evaluate_leaf(const tile_plan *plan, int s, region where, matrix padded) {
  if (plan->custom[s]) {
    const region slab = plan->slab;
    const double *from = plan->custom[s] + (where.row - slab.row);
    memset(padded.values, 0, sizeof(double) * (size_t)(padded.rows * padded.cols));
    for (ptrdiff_t j = 0; j < where.cols; j++) {
      memcpy(column_of(padded, j), from + (where.col - slab.col + j) * slab.rows,
             sizeof(double) * (size_t)where.rows);
    }
    return;
  }
  leaf_tile in = leaf_tile_at(&plan->packed[s], where.row, where.col);
  in.rows = padded.rows;
  in.cols = padded.cols;
  plan->ops->measure(&in, padded.values);
  plan->ops->apply_profile(&in, padded.values);
}

matrix evaluate_tile(const tile_plan *plan, region where, double *stack) {
  const ptrdiff_t rows = round_up(where.rows, ROW_UNIT), cols = round_up(where.cols, PANEL);
  double *next = stack;
  for (int s = 0; s < plan->kernel->length; s++) {
    const kernel_step *step = &plan->kernel->steps[s];
    if (step->kind == STEP_LEAF) {
      evaluate_leaf(plan, s, where, (matrix){next, rows, cols, rows});
      next += TILE_AREA;
      continue;
    }
    if (step->kind != STEP_SCALE) {
      next -= TILE_AREA;
    }
    plan->ops->combine(step, next - TILE_AREA, next, rows * cols);
  }
  return (matrix){stack, where.rows, where.cols, rows};
}
