/* Each round draws a block of rows with odds proportional to their residuals, and pivots greedily
 * within it. Drawing, unlike taking the largest, does not spend a capped rank on outliers; blocks
 * turn the work into matrix products. */
#include "pivots.h"

#include <math.h>

#include "gram.h"
#include "host.h"
#include "linalg.h"
#include "matrices.h"
#include "random.h"
#include "select.h"
#include "square_sums.h"

enum { BLOCK = 96 };

/* A block is left once its pivots fall below this share of the median residual it began with:
 * by then a fresh draw has better rows to offer. */
static const double STALE_SHARE = 0.03;

typedef struct {
  const kernel *kernel;
  sample candidates;
  matrix features;     /* candidates by the current rank, with room for more columns */
  double *residuals;   /* [candidates.rows] */
  double *keys, *work; /* [candidates.rows] each */
  double tolerance;
} pivot_search;

/* Priority sampling among the rows above the tolerance. block: [size]; returns the count. */
static int draw_block(const pivot_search *search, uint64_t round, ptrdiff_t size, int *block) {
  const ptrdiff_t rows = search->candidates.rows;
  ptrdiff_t open = 0;
  for (ptrdiff_t i = 0; i < rows; i++) {
    const double residual = search->residuals[i];
    search->keys[i] = 0;
    if (residual > search->tolerance) {
      search->work[open++] = search->keys[i] = residual / random_uniform(round, (uint64_t)i);
    }
  }
  const double cut = open > size ? select_position(search->work, open, open - size) : 0;
  int count = 0;
  for (ptrdiff_t i = 0; i < rows && count < size; i++) {
    if (search->keys[i] > 0 && search->keys[i] >= cut) {
      block[count++] = (int)i;
    }
  }
  return count;
}

/* Column c of `out` becomes row rows[c] of the features. */
static void gather_features(matrix features, const int *rows, matrix out) {
  for (ptrdiff_t j = 0; j < features.cols; j++) {
    for (ptrdiff_t c = 0; c < out.cols; c++) {
      column_of(out, c)[j] = column_of(features, j)[rows[c]];
    }
  }
}

/* corner -= known' known. BLAS would wake its threads for this, and they would spin against ours.
 */
static void subtract_square(const_matrix known, matrix corner) {
  double *weights = alloc_doubles(known.rows);
  for (ptrdiff_t i = 0; i < known.rows; i++) {
    weights[i] = -1;
  }
  add_weighted_squares(known, weights, 0, corner,
                       alloc_doubles((corner.rows + SQUARE_MARGIN) * SQUARE_MARGIN));
}

/* Factors the residual kernel on the block into `corner`, and keeps the rows worth a pivot. */
static status pivot_block(const pivot_search *search, const int *block, int count, int *kept,
                          matrix *corner) {
  const matrix known = alloc_matrix(search->features.cols, count);
  *corner = alloc_matrix(count, count);
  gather_features(search->features, block, known);
  gram_symmetric(search->kernel, sample_subset(search->candidates, block, count), *corner);
  subtract_square(read_only(known), *corner);

  for (int c = 0; c < count; c++) {
    /* Recomputed, so that a row which only rounding kept above the tolerance is not drawn again. */
    search->work[c] = search->residuals[block[c]] = column_of(*corner, c)[c];
  }
  const double floor = fmax(search->tolerance, STALE_SHARE * select_median(search->work, count));
  int order[BLOCK], rank = 0;
  const status result = pivoted_cholesky(*corner, floor, order, &rank);
  for (int c = 0; c < count; c++) {
    kept[c] = block[order[c]];
    if (rank == 0) {
      search->residuals[block[c]] = fmin(search->residuals[block[c]], search->tolerance);
    }
  }
  corner->rows = corner->cols = rank;
  return result;
}

static void append_pivots(pivot_search *search, const int *rows, const_matrix corner,
                          pivot_choice *out) {
  const ptrdiff_t rank = search->features.cols, count = corner.cols;
  const matrix above = submatrix(out->upper, 0, rank, rank, count);
  gather_features(search->features, rows, above);
  copy_matrix(corner, submatrix(out->upper, rank, rank, count, count));

  search->features.cols += count;
  const nystrom added = {search->kernel, sample_subset(search->candidates, rows, count),
                         read_only(submatrix(out->upper, 0, 0, rank + count, rank + count))};
  extend_features(&added, search->candidates, search->features, search->residuals);

  for (ptrdiff_t c = 0; c < count; c++) {
    search->residuals[rows[c]] = 0;
    out->rows[out->added++] = rows[c];
  }
}

status extend_pivots(const nystrom *start, sample candidates, double tolerance, int max_rank,
                     pivot_choice *out) {
  const ptrdiff_t rows = candidates.rows, old_rank = start->pivots.rows;
  const ptrdiff_t room = max_size(min_size(max_rank, old_rank + rows), old_rank);
  *out = (pivot_choice){.rows = alloc_ints(room), .upper = alloc_matrix(room, room)};
  copy_matrix(start->upper, out->upper);
  pivot_search search = {start->kernel,
                         candidates,
                         alloc_matrix(rows, room),
                         alloc_doubles(rows),
                         alloc_doubles(rows),
                         alloc_doubles(rows),
                         tolerance};
  search.features.cols = old_rank;
  status result = nystrom_features(start, candidates, &search.features, search.residuals);

  for (uint64_t round = 0; result == STATUS_OK && search.features.cols < room; round++) {
    int block[BLOCK], kept[BLOCK];
    const int count =
        draw_block(&search, round, min_size(BLOCK, room - search.features.cols), block);
    if (count == 0) {
      break;
    }
    const void *mark = host_mark();
    matrix corner;
    result = pivot_block(&search, block, count, kept, &corner);
    append_pivots(&search, kept, read_only(corner), out);
    host_release(mark);
    host_poll_interrupt();
  }

  out->upper.rows = out->upper.cols = search.features.cols;
  for (ptrdiff_t i = 0; i < rows; i++) {
    out->residual = fmax(out->residual, search.residuals[i]);
  }
  return result;
}

status complete_pivots(const kernel *k, sample x, double tolerance, pivot_choice *out) {
  *out = (pivot_choice){
      .rows = alloc_ints(x.rows), .upper = alloc_matrix(x.rows, x.rows), .residual = tolerance};
  gram_upper(k, x, out->upper);
  const status result = pivoted_cholesky(out->upper, tolerance, out->rows, &out->added);
  out->upper.rows = out->upper.cols = out->added;
  return result;
}
