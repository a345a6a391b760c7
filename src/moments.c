#include "moments.h"

#include <limits.h>

#include "host.h"
#include "linalg.h"
#include "row_products.h"

/* Side 0 is the rows themselves, and side s their successors at the lag s. */
typedef struct {
  mapper how;
  ptrdiff_t sides;
  int *distinct;     /* [sides batch]: the states that a batch touches */
  int *at;           /* batch by sides: positions in `distinct` */
  int *merged;       /* [sides]: how many rows of each side have their position */
  double *residuals; /* [sides batch] */
  matrix features;   /* distinct states by r */
  matrix gathered;   /* batch by r */
  weighted_strips strips, next_strips;
} batch_space;

static const int *side_rows(const weighted_rows *rows, ptrdiff_t side) {
  return side == 0 ? rows->from : rows->to + (side - 1) * rows->count;
}

/* On a trajectory nearly every successor is also a start, so one set of features serves them all.
 */
static ptrdiff_t merge_states(const weighted_rows *rows, ptrdiff_t first, ptrdiff_t count,
                              const batch_space *space) {
  int *merged = space->merged;
  for (ptrdiff_t side = 0; side < space->sides; side++) {
    merged[side] = 0;
  }
  for (int distinct = 0;; distinct++) {
    int state = INT_MAX;
    for (ptrdiff_t side = 0; side < space->sides; side++) {
      if (merged[side] < count) {
        state = (int)min_size(state, side_rows(rows, side)[first + merged[side]]);
      }
    }
    if (state == INT_MAX) {
      return distinct;
    }
    space->distinct[distinct] = state;
    for (ptrdiff_t side = 0; side < space->sides; side++) {
      if (merged[side] < count && side_rows(rows, side)[first + merged[side]] == state) {
        space->at[side * count + merged[side]++] = distinct;
      }
    }
  }
}

static matrix square_at(matrix squares, ptrdiff_t lag) {
  return submatrix(squares, 0, lag * squares.rows, squares.rows, squares.rows);
}

static void add_products(feature_rows side, batch_space *space, const moments *out) {
  const int threads = space->how.threads;
  pack_strips(side, &space->strips, threads);
  add_row_products(&space->strips, gather_rows(side, space->gathered, out->sum.values, threads),
                   true, out->square, threads);
  for (ptrdiff_t lag = 0; lag < out->next_sum.cols; lag++) {
    side.at += side.count;
    const const_matrix next =
        gather_rows(side, space->gathered, column_of(out->next_sum, lag), threads);
    add_row_products(&space->strips, next, false, square_at(out->cross, lag), threads);
    if (out->next_square.cols > 0) {
      pack_strips(side, &space->next_strips, threads);
      add_row_products(&space->next_strips, next, true, square_at(out->next_square, lag), threads);
    }
  }
}

static status add_batch(const weighted_rows *rows, ptrdiff_t first, batch_space *space,
                        moments *out) {
  const ptrdiff_t count = min_size(space->how.batch, rows->count - first);
  const double *weights = rows->weights + first;
  space->features.rows = merge_states(rows, first, count, space);
  const sample states = sample_subset(rows->states, space->distinct, space->features.rows);
  const status result = map_rows(&space->how, states, space->features, space->residuals);
  for (ptrdiff_t i = 0; i < states.rows; i++) {
    const double residual = space->residuals[i];
    out->residual_min = residual < out->residual_min ? residual : out->residual_min;
    out->residual_max = residual > out->residual_max ? residual : out->residual_max;
  }
  for (ptrdiff_t i = 0; i < count; i++) {
    out->residual_sum += weights[i] * space->residuals[space->at[i]];
  }
  add_products((feature_rows){read_only(space->features), space->at, weights, count}, space, out);
  return result;
}

static batch_space new_batch_space(const basis *map, const weighted_rows *rows, bool both_squares) {
  const ptrdiff_t rank = map->pivots.rows, sides = 1 + rows->lags;
  const mapper how = new_mapper(map, rows->count, 0.5 + (double)rows->lags);
  return (batch_space){.how = how,
                       .sides = sides,
                       .distinct = alloc_ints(sides * how.batch),
                       .at = alloc_ints(sides * how.batch),
                       .merged = alloc_ints(sides),
                       .residuals = alloc_doubles(sides * how.batch),
                       .features = alloc_features(sides * how.batch, rank),
                       .gathered = alloc_features(how.batch, rank),
                       .strips = alloc_strips(rank, how.batch),
                       .next_strips = alloc_strips(rank, both_squares ? how.batch : 0)};
}

status feature_moments(const basis *map, weighted_rows rows, moments *out) {
  batch_space space = new_batch_space(map, &rows, out->next_square.cols > 0);
  fill_zero(out->sum);
  fill_zero(out->square);
  fill_zero(out->next_sum);
  fill_zero(out->cross);
  fill_zero(out->next_square);
  out->residual_sum = out->residual_min = out->residual_max = 0;

  status result = STATUS_OK;
  for (ptrdiff_t first = 0; first < rows.count && result == STATUS_OK; first += space.how.batch) {
    result = add_batch(&rows, first, &space, out);
  }
  mirror_upper(out->square);
  for (ptrdiff_t lag = 0; lag < rows.lags && out->next_square.cols > 0; lag++) {
    mirror_upper(square_at(out->next_square, lag));
  }
  return result;
}
