#include "sweep.h"

#include "host.h"
#include "threads.h"

/* The operations between two polls for an interrupt: under half a second on the slowest path. */
static const double SLAB_WORK = 1.5e9;

enum { STRIPS_PER_THREAD = 4 };

typedef struct {
  ptrdiff_t first, end;
} span;

static span span_from(ptrdiff_t first, ptrdiff_t size, ptrdiff_t limit) {
  return (span){first, min_size(first + size, limit)};
}

static region region_of(const sweep *how, span across, span along) {
  const span rows = how->store ? along : across;
  const span cols = how->store ? across : along;
  return (region){rows.first, cols.first, rows.end - rows.first, cols.end - cols.first};
}

static ptrdiff_t whole_tiles(ptrdiff_t size) { return max_size(size / TILE, 1) * TILE; }

static void sweep_strip(const tile_plan *plan, const sweep *how, span strip, span along,
                        double *stack) {
  /* Storing a cheap kernel is bound by memory, which prefers a few long runs to many short ones. */
  const bool tall = how->store && plan->cost_per_entry <= CHEAP_ENTRY;
  const ptrdiff_t breadth = tall ? ROW_UNIT : TILE, length = TILE_AREA / breadth;
  const ptrdiff_t end = how->to_diagonal ? min_size(along.end, strip.end) : along.end;
  for (ptrdiff_t first = strip.first; first < strip.end; first += breadth) {
    const span across = span_from(first, breadth, strip.end);
    for (ptrdiff_t at = along.first; at < end; at += length) {
      const region where = region_of(how, across, span_from(at, length, end));
      const matrix tile = how->store ? store_tile(plan, where, stack, *how->store)
                                     : evaluate_tile(plan, where, stack);
      if (how->visit) {
        how->visit(tile, where, how->context);
      }
    }
  }
}

static void sweep_slab(const tile_plan *plan, const sweep *how, span across, span along,
                       int threads, matrix stacks) {
  PARALLEL_FOR(threads)
  for (ptrdiff_t first = across.first; first < across.end; first += TILE) {
    sweep_strip(plan, how, span_from(first, TILE, across.end), along,
                column_of(stacks, thread_index()));
  }
}

void sweep_tiles(const kernel *k, sample x, sample y, sweep how) {
  if (x.rows == 0 || y.rows == 0) {
    return;
  }
  const void *mark = host_mark();
  const double cost = entry_cost(k) + how.visit_cost, work = cost * (double)x.rows * (double)y.rows;
  const int threads = how.threads > 0 ? how.threads : threads_for(work);
  tile_plan plan = plan_tiles(k, x, y, threads);
  const matrix stacks = alloc_matrix((ptrdiff_t)k->depth * TILE_AREA, threads);

  const ptrdiff_t breadth = how.store ? y.rows : x.rows;
  const ptrdiff_t length = how.store ? x.rows : y.rows;
  const ptrdiff_t entries = min_size(plan.slab_limit, (ptrdiff_t)(SLAB_WORK / cost));
  const ptrdiff_t busy = min_size((ptrdiff_t)threads * STRIPS_PER_THREAD * TILE, entries / TILE);
  const ptrdiff_t slab_breadth = whole_tiles(max_size(entries / round_up(length, TILE), busy));
  const ptrdiff_t slab_length = whole_tiles(entries / min_size(slab_breadth, breadth));

  for (ptrdiff_t first = 0; first < breadth; first += slab_breadth) {
    const span across = span_from(first, slab_breadth, breadth);
    const ptrdiff_t end = how.to_diagonal ? across.end : length;
    for (ptrdiff_t at = 0; at < end; at += slab_length) {
      const span along = span_from(at, slab_length, end);
      enter_slab(&plan, region_of(&how, across, along));
      sweep_slab(&plan, &how, across, along, threads, stacks);
      host_poll_interrupt();
    }
  }
  host_release(mark);
}
