#include "block_risks.h"

#include <math.h>

#include "host.h"
#include "kernel_slopes.h"
#include "matrices.h"
#include "square_sums.h"
#include "threads.h"

/* Blocks are packed this many at a time, between polls for an interrupt. */
enum { BLOCKS_AT_ONCE = 64 };

typedef struct {
  loo_space loo;
  slope_space slopes;
  double *gram, *derivatives, *ridge;
} block_space;

static block_space new_block_space(const kernel *k, const risk_sum *sum, ptrdiff_t thread,
                                   ptrdiff_t rows, ptrdiff_t outputs) {
  double *squares[BLOCK_SQUARES];
  for (ptrdiff_t m = 0; m < BLOCK_SQUARES; m++) {
    /* R aligns its vectors to less than a cache line, and a work matrix has room to spare. */
    squares[m] = column_of(sum->squares, thread * BLOCK_SQUARES + m);
    squares[m] += (PANEL - (uintptr_t)squares[m] / sizeof(double) % PANEL) % PANEL;
  }
  block_space space = {.loo.tall = alloc_doubles(loo_tall_size(rows, outputs)),
                       .slopes = alloc_slope_space(k, rows),
                       .gram = squares[LOO_SQUARES],
                       .derivatives = squares[LOO_SQUARES + 1],
                       .ridge = alloc_doubles(rows)};
  for (int m = 0; m < LOO_SQUARES; m++) {
    space.loo.squares[m] = squares[m];
  }
  return space;
}

static void fill_upper_tiles(const tile_plan *plan, double *stack, matrix gram) {
  for (ptrdiff_t col = 0; col < gram.cols; col += TILE) {
    for (ptrdiff_t row = 0; row <= col; row += TILE) {
      const region where = {row, col, min_size(TILE, gram.rows - row),
                            min_size(TILE, gram.cols - col)};
      store_tile(plan, where, stack, gram);
    }
  }
}

static status score_block(const tile_plan *plan, const risk_sum *sum, ptrdiff_t b,
                          const block_space *space, const risk_slopes *out) {
  const ptrdiff_t n = plan->x.rows;
  const matrix gram = padded_square(space->gram, n);
  const matrix derivatives = padded_square(space->derivatives, n);
  const matrix sensitivity = padded_square(space->loo.squares[1], n);
  fill_upper_tiles(plan, space->slopes.tiles, gram);
  fill_zero(derivatives);
  for (ptrdiff_t t = 0; t < sum->blocks[b].count; t++) {
    const risk_term *term = &sum->blocks[b].terms[t];
    ridge_problem problem = term->problem;
    for (ptrdiff_t i = 0; i < n; i++) {
      space->ridge[i] = sum->ridges[term->group] * problem.ridge[i];
    }
    problem.ridge = space->ridge;
    double risk = 0;
    const status result = loo_sensitivity(read_only(gram), &problem, space->loo, &risk);
    if (result != STATUS_OK) {
      return result;
    }
    const double scale = term->share / (risk + term->floor);
    *column_of(out->value, b) += term->share * log(risk + term->floor);
    for (ptrdiff_t j = 0; j < n; j++) {
      const double *own = column_of(sensitivity, j);
      column_of(out->ridges, b)[term->group] += scale * own[j] * space->ridge[j];
      SIMD_LOOP
      for (ptrdiff_t i = 0; i <= j; i++) {
        column_of(derivatives, j)[i] += scale * own[i];
      }
    }
  }
  mirror_upper(derivatives);
  const ptrdiff_t width = out->metric_width;
  kernel_slopes(plan, read_only(derivatives), space->slopes, column_of(out->kernel, b),
                (matrix){column_of(out->metrics, b), width, width, width});
  return STATUS_OK;
}

status block_risks(const kernel *k, const risk_sum *sum, const risk_slopes *out) {
  ptrdiff_t rows = 0, outputs = 0;
  double work = 0;
  for (const risk_block *block = sum->blocks; block < sum->blocks + sum->count; block++) {
    const double n = (double)block->x.rows;
    rows = max_size(rows, block->x.rows);
    work += n * n * (8 * entry_cost(k) + 2 * n * (double)block->count);
    for (ptrdiff_t t = 0; t < block->count; t++) {
      outputs = max_size(outputs, block->terms[t].problem.targets.cols);
    }
  }
  const int threads =
      (int)min_size(min_size(threads_for(work), sum->count), sum->squares.cols / BLOCK_SQUARES);
  block_space *spaces = host_alloc(threads, sizeof(block_space));
  for (int t = 0; t < threads; t++) {
    spaces[t] = new_block_space(k, sum, t, rows, outputs);
  }
  fill_zero(out->value);
  fill_zero(out->ridges);
  for (ptrdiff_t first = 0; first < sum->count; first += BLOCKS_AT_ONCE) {
    const void *mark = host_mark();
    const ptrdiff_t count = min_size(BLOCKS_AT_ONCE, sum->count - first);
    tile_plan *plans = host_alloc(count, sizeof(tile_plan));
    status results[BLOCKS_AT_ONCE];
    for (ptrdiff_t b = 0; b < count; b++) {
      plans[b] = plan_one_slab(k, sum->blocks[first + b].x, sum->blocks[first + b].x);
    }
    PARALLEL_FOR(threads)
    for (ptrdiff_t b = 0; b < count; b++) {
      results[b] = score_block(&plans[b], sum, first + b, &spaces[thread_index()], out);
    }
    for (ptrdiff_t b = 0; b < count; b++) {
      if (results[b] != STATUS_OK) {
        return results[b];
      }
    }
    host_release(mark);
    host_poll_interrupt();
  }
  return STATUS_OK;
}
