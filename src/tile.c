#include "tile.h"

#include <stdint.h>

#include "host.h"
#include "matrices.h"
#include "pack.h"
#include "threads.h"

/* In a sweep, a custom kernel sees blocks of at most this many entries. */
enum { CUSTOM_SLAB = 1 << 20 };

enum { PROFILE_COST = 20, CUSTOM_COST = 2 * CHEAP_ENTRY };

double entry_cost(const kernel *k) {
  double cost = k->length;
  for (int s = 0; s < k->length; s++) {
    const leaf *part = &k->steps[s].leaf;
    if (k->steps[s].kind == STEP_LEAF) {
      cost += part->metric == METRIC_CUSTOM ? CUSTOM_COST : part->width + PROFILE_COST;
    }
  }
  return cost;
}

static tile_plan plan_slabs(const kernel *k, sample x, sample y, int threads,
                            ptrdiff_t slab_limit) {
  tile_plan plan = {.kernel = k,
                    .ops = active_tile_ops(),
                    .x = x,
                    .y = y,
                    .packed = host_alloc(k->length, sizeof(leaf_tile)),
                    .custom = host_alloc(k->length, sizeof(double *)),
                    .slab_limit = PTRDIFF_MAX,
                    .cost_per_entry = entry_cost(k)};
  for (int s = 0; s < k->length; s++) {
    const kernel_step *step = &k->steps[s];
    plan.custom[s] = NULL;
    if (step->kind == STEP_LEAF && step->leaf.metric == METRIC_CUSTOM) {
      plan.slab_limit = slab_limit;
      plan.custom[s] = alloc_doubles(min_size(slab_limit, x.rows * y.rows));
    } else if (step->kind == STEP_LEAF) {
      plan.packed[s] = pack_leaf(&step->leaf, x, y, threads);
    }
  }
  return plan;
}

tile_plan plan_tiles(const kernel *k, sample x, sample y, int threads) {
  return plan_slabs(k, x, y, threads, CUSTOM_SLAB);
}

tile_plan plan_one_slab(const kernel *k, sample x, sample y) {
  tile_plan plan = plan_slabs(k, x, y, 1, PTRDIFF_MAX);
  if (x.rows > 0 && y.rows > 0) {
    enter_slab(&plan, (region){0, 0, x.rows, y.rows});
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

/* `from` is the tile's first entry in a matrix with this stride. */
static void load_tile(const double *from, ptrdiff_t stride, region where, matrix padded) {
  if (where.rows < padded.rows || where.cols < padded.cols) {
    fill_zero(padded);
  }
  copy_matrix((const_matrix){from, where.rows, where.cols, stride}, padded);
}

static leaf_tile leaf_view(const tile_plan *plan, int s, region where, matrix padded) {
  leaf_tile in = leaf_tile_at(&plan->packed[s], where.row, where.col);
  in.rows = padded.rows;
  in.cols = padded.cols;
  return in;
}

/* `padded` gets the metric, unless it is `out`. */
static void evaluate_leaf(const tile_plan *plan, int s, region where, matrix padded, matrix out) {
  if (plan->custom[s]) {
    const region slab = plan->slab;
    load_tile(plan->custom[s] + (where.row - slab.row) + (where.col - slab.col) * slab.rows,
              slab.rows, where, out);
    return;
  }
  const leaf_tile in = leaf_view(plan, s, where, padded);
  plan->ops->measure(&in, padded.values);
  plan->ops->apply_profile(&in, padded.values, out);
}

matrix evaluate_tile(const tile_plan *plan, region where, double *stack) {
  const ptrdiff_t rows = round_up(where.rows, ROW_UNIT), cols = round_up(where.cols, PANEL);
  double *next = stack;
  for (int s = 0; s < plan->kernel->length; s++) {
    const kernel_step *step = &plan->kernel->steps[s];
    if (step->kind == STEP_LEAF) {
      const matrix padded = {next, rows, cols, rows};
      evaluate_leaf(plan, s, where, padded, padded);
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

matrix store_tile(const tile_plan *plan, region where, double *stack, matrix whole) {
  const matrix out = submatrix(whole, where.row, where.col, where.rows, where.cols);
  const bool unpadded = where.rows % ROW_UNIT == 0 && where.cols % PANEL == 0;
  if (unpadded && plan->kernel->length == 1 && !plan->custom[0]) {
    /* Written in place, the stores' cache misses hide behind the arithmetic. */
    evaluate_leaf(plan, 0, where, (matrix){stack, out.rows, out.cols, out.rows}, out);
  } else {
    copy_matrix(read_only(evaluate_tile(plan, where, stack)), out);
  }
  return out;
}

/* The step that gives the left operand of a sum or product; the one before gives the right. */
static int left_operand(const kernel *k, int s) {
  for (int wanted = 1; wanted > 0;) {
    const step_kind kind = k->steps[--s].kind;
    wanted += (kind == STEP_SUM || kind == STEP_PRODUCT) - (kind == STEP_LEAF);
  }
  return s - 1;
}

/* Each step has a tile of each of these in the work space. */
enum { VALUES, DERIVATIVES, MEASURED };

static matrix step_tile(double *space, int s, int which, region where) {
  const ptrdiff_t rows = round_up(where.rows, ROW_UNIT);
  return (matrix){space + (ptrdiff_t)(TILES_FOR_PULLS * s + which) * TILE_AREA, rows,
                  round_up(where.cols, PANEL), rows};
}

/* out = a, combined with b as this step does */
static void combine_into(const tile_plan *plan, int s, matrix a, matrix b, matrix out) {
  copy_matrix(read_only(a), out);
  plan->ops->combine(&plan->kernel->steps[s], out.values, b.values, out.rows * out.cols);
}

static void evaluate_steps(const tile_plan *plan, region where, double *space) {
  for (int s = 0; s < plan->kernel->length; s++) {
    const step_kind kind = plan->kernel->steps[s].kind;
    const matrix values = step_tile(space, s, VALUES, where);
    if (kind == STEP_LEAF) {
      evaluate_leaf(plan, s, where, step_tile(space, s, MEASURED, where), values);
    } else {
      const int other = kind == STEP_SCALE ? s : left_operand(plan->kernel, s);
      combine_into(plan, s, step_tile(space, s - 1, VALUES, where),
                   step_tile(space, other, VALUES, where), values);
    }
  }
}

/* An `operand` of step s gets its derivatives, which in a product involve the `other` one. */
static void pass_back(const tile_plan *plan, region where, double *space, int s, int operand,
                      int other) {
  const matrix own = step_tile(space, s, DERIVATIVES, where);
  const matrix out = step_tile(space, operand, DERIVATIVES, where);
  if (plan->kernel->steps[s].kind == STEP_SUM) {
    copy_matrix(read_only(own), out);
  } else {
    combine_into(plan, s, own, step_tile(space, other, VALUES, where), out);
  }
}

void add_tile_pulls(const tile_plan *plan, region where, const_matrix derivatives, double *space,
                    const matrix *pulls) {
  const kernel *k = plan->kernel;
  evaluate_steps(plan, where, space);
  load_tile(derivatives.values + where.row + where.col * derivatives.stride, derivatives.stride,
            where, step_tile(space, k->length - 1, DERIVATIVES, where));
  for (int s = k->length - 1; s >= 0; s--) {
    const matrix values = step_tile(space, s, VALUES, where);
    const matrix own = step_tile(space, s, DERIVATIVES, where);
    if (k->steps[s].kind == STEP_SCALE) {
      pass_back(plan, where, space, s, s - 1, s);
      pulls[s].values[0] += dot_product(own.values, values.values, own.rows * own.cols);
    } else if (k->steps[s].kind != STEP_LEAF) {
      pass_back(plan, where, space, s, s - 1, left_operand(k, s));
      pass_back(plan, where, space, s, left_operand(k, s), s - 1);
    } else if (pulls[s].cols > 0) {
      const leaf_tile in = leaf_view(plan, s, where, values);
      plan->ops->add_pulls(&in, step_tile(space, s, MEASURED, where).values, values.values,
                           own.values, submatrix(pulls[s], where.row, 0, in.rows, pulls[s].cols));
    }
  }
}
