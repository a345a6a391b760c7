#include "subsets.h"

#include <string.h>

#include "host.h"
#include "matrices.h"
#include "product.h"
#include "random.h"
#include "sweep.h"
#include "threads.h"

/* Rows times sets between two polls for an interrupt. */
static const ptrdiff_t POLLED_WORK = 1 << 27;

subsets subsets_of(ptrdiff_t rows, ptrdiff_t count) {
  return (subsets){NULL, rows, count, round_up(count, ROW_UNIT)};
}

static ptrdiff_t word_rows(subsets sets) { return round_up(sets.rows, TILE) / TILE; }
ptrdiff_t subset_words(subsets sets) { return word_rows(sets) * sets.stride; }

/* Deals the rows in order, each to a group with odds of the places that it has left. One pass for
 * each group keeps its count in a register; `taken` marks the rows of those before. */
static void deal_group(uint64_t key, uint64_t places, uint64_t open, ptrdiff_t earlier,
                       subsets out) {
  for (ptrdiff_t first = 0; first < out.rows; first += TILE) {
    uint64_t *word = out.words + first / TILE * out.stride, taken = 0, held = 0;
    for (ptrdiff_t g = 1; g <= earlier; g++) {
      taken |= word[-g];
    }
    for (ptrdiff_t bit = 0; bit < min_size(TILE, out.rows - first); bit++) {
      const uint64_t is_open = ~taken >> bit & 1;
      const uint64_t joins = is_open & (random_below(key, (uint64_t)(first + bit), open) < places);
      held |= joins << bit;
      places -= joins;
      open -= is_open;
    }
    *word = held;
  }
}

static void deal_relabelling(const ptrdiff_t *sizes, ptrdiff_t groups, uint64_t seed,
                             ptrdiff_t relabelling, subsets out) {
  ptrdiff_t open = out.rows;
  for (ptrdiff_t g = 0; g < groups; g++) {
    subsets own = out;
    own.words += relabelling * groups + g;
    deal_group(random_bits(random_bits(0, seed), (uint64_t)(relabelling * groups + g)),
               (uint64_t)sizes[g], (uint64_t)open, g, own);
    open -= sizes[g];
  }
}

/* Whole runs of sets, so that two threads never write to one cache line. */
static ptrdiff_t sets_between_polls(ptrdiff_t rows) {
  return round_up(max_size(POLLED_WORK / max_size(rows, 1), 4 * (ptrdiff_t)ROW_UNIT), ROW_UNIT);
}

void draw_relabellings(const int *labels, ptrdiff_t groups, uint64_t seed, subsets out) {
  ptrdiff_t *sizes = host_alloc(groups, sizeof(ptrdiff_t));
  memset(sizes, 0, sizeof(ptrdiff_t) * (size_t)groups);
  memset(out.words, 0, sizeof(uint64_t) * (size_t)subset_words(out));
  for (ptrdiff_t i = 0; i < out.rows; i++) {
    if (labels[i] < groups) {
      sizes[labels[i]]++;
      out.words[i / TILE * out.stride + labels[i]] |= (uint64_t)1 << i % TILE;
    }
  }
  const ptrdiff_t count = out.count / groups, batch = sets_between_polls(out.rows * groups);
  for (ptrdiff_t start = 0; start < count; start += batch) {
    const ptrdiff_t end = min_size(start + batch, count);
    PARALLEL_FOR(threads_for(16 * (double)out.rows * (double)out.count))
    for (ptrdiff_t first = start; first < end; first += ROW_UNIT) {
      for (ptrdiff_t r = max_size(first, 1); r < min_size(first + ROW_UNIT, end); r++) {
        deal_relabelling(sizes, groups, seed, r, out);
      }
    }
    host_poll_interrupt();
  }
}

typedef struct {
  subsets sets;
  const double *own;
  matrix by_strip; /* sets by strips of rows */
} subset_job;

static void add_tile_sums(matrix tile, region where, const void *context) {
  const subset_job *job = context;
  for (ptrdiff_t j = 0; j < tile.cols && where.row == where.col; j++) {
    fill_zero(submatrix(tile, 0, j, j, 1));
    column_of(tile, j)[j] = job->own[where.row + j];
  }
  const subsets sets = job->sets;
  active_tile_ops()->add_subset_sums(read_only(tile), sets.words + where.row / TILE * sets.stride,
                                     sets.words + where.col / TILE * sets.stride, sets.count,
                                     column_of(job->by_strip, where.row / TILE));
}

void kernel_subset_sums(const kernel *k, sample x, const double *own, subsets sets, double *sums) {
  const subset_job job = {sets, own, alloc_matrix(sets.count, word_rows(sets))};
  fill_zero(job.by_strip);
  sweep_tiles(k, x, x,
              (sweep){.to_diagonal = true,
                      .visit = add_tile_sums,
                      .visit_cost = (double)sets.count / 8,
                      .context = &job});
  for (ptrdiff_t s = 0; s < sets.count; s++) {
    sums[s] = 0;
    for (ptrdiff_t strip = 0; strip < job.by_strip.cols; strip++) {
      sums[s] += column_of(job.by_strip, strip)[s];
    }
  }
}

void decay_subset_sums(const double *decay, subsets sets, double *sums) {
  double *padded = alloc_doubles(sets.stride);
  const ptrdiff_t batch = sets_between_polls(sets.rows);
  for (ptrdiff_t start = 0; start < sets.stride; start += batch) {
    const ptrdiff_t end = min_size(start + batch, sets.stride);
    PARALLEL_FOR(threads_for(4 * (double)sets.rows * (double)sets.count))
    for (ptrdiff_t first = start; first < end; first += ROW_UNIT) {
      active_tile_ops()->line_subset_sums(decay, sets.rows, sets.words + first, sets.stride,
                                          padded + first);
    }
    host_poll_interrupt();
  }
  memcpy(sums, padded, sizeof(double) * (size_t)sets.count);
}

void shuffled_group_sums(const kernel *k, sample x, const double *sizes, uint64_t seed,
                         matrix sums) {
  int *order = alloc_ints(x.rows);
  const matrix totals = alloc_matrix(x.rows, 1);
  double *ones = alloc_doubles(x.rows);
  for (ptrdiff_t i = 0; i < x.rows; i++) {
    ones[i] = 1;
  }
  fill_zero(sums);
  for (ptrdiff_t r = 0; r < sums.cols; r++) {
    random_order(seed, r, false, x.rows, order);
    for (ptrdiff_t g = 0, first = 0; g < sums.rows; first += (ptrdiff_t)sizes[g++]) {
      const matrix own = submatrix(totals, 0, 0, (ptrdiff_t)sizes[g], 1);
      fill_zero(own);
      gram_product_below_diagonal(k, sample_subset(x, order + first, own.rows),
                                  (const_matrix){ones, own.rows, 1, own.rows}, own);
      for (ptrdiff_t i = 0; i < own.rows; i++) {
        column_of(sums, r)[g] += own.values[i];
      }
    }
  }
}
