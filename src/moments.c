#include "moments.h"

#include <math.h>

#include "host.h"
#include "linalg.h"

typedef struct {
  int *distinct;        /* [2 batch]: the states that a batch touches */
  int *from_at, *to_at; /* [batch]: positions in `distinct` */
  double *residuals;    /* [2 batch] */
  matrix features;      /* distinct states by r */
  double *roots;        /* [batch]: square roots of the weights */
  matrix x, y;          /* batch by r: features times those roots */
} batch_space;

/* On a trajectory nearly every successor is also a start, so merging halves the features. */
static ptrdiff_t merge_states(weighted_rows rows, const batch_space *space) {
  const ptrdiff_t successors = rows.to ? rows.count : 0;
  ptrdiff_t i = 0, j = 0, count = 0;
  for (; i < rows.count || j < successors; count++) {
    const bool from_next = j == successors || (i < rows.count && rows.from[i] <= rows.to[j]);
    const int state = from_next ? rows.from[i] : rows.to[j];
    space->distinct[count] = state;
    if (from_next) {
      space->from_at[i++] = (int)count;
    }
    if (j < successors && rows.to[j] == state) {
      space->to_at[j++] = (int)count;
    }
  }
  return count;
}

/* Fills `scaled` and adds the weighted features to `sum`. `scaled` may be `features` itself. */
static void weigh_features(matrix features, const int *at, const double *roots, matrix scaled,
                           matrix sum) {
  for (ptrdiff_t j = 0; j < scaled.cols; j++) {
    const double *feature = column_of(features, j);
    double *out = column_of(scaled, j);
    for (ptrdiff_t i = 0; i < scaled.rows; i++) {
      out[i] = roots[i] * feature[at[i]];
    }
  }
  multiply_add(1, read_only(scaled), TRANSPOSED, (const_matrix){roots, scaled.rows, 1, scaled.rows},
               AS_IS, 1, sum);
}

static status add_batch(const basis *map, weighted_rows rows, batch_space space, moments *out) {
  space.features.rows = merge_states(rows, &space);
  space.x.rows = space.y.rows = rows.count;
  const sample states = sample_subset(rows.states, space.distinct, space.features.rows);
  basis_features(map, states, space.features);
  const status result =
      feature_residuals(map->kernel, states, read_only(space.features), space.residuals);
  for (ptrdiff_t i = 0; i < states.rows; i++) {
    out->residual_min = fmin(out->residual_min, space.residuals[i]);
    out->residual_max = fmax(out->residual_max, space.residuals[i]);
  }
  for (ptrdiff_t i = 0; i < rows.count; i++) {
    out->residual_sum += rows.weights[i] * space.residuals[space.from_at[i]];
    space.roots[i] = sqrt(rows.weights[i]);
  }

  if (rows.to) {
    weigh_features(space.features, space.to_at, space.roots, space.y, out->next_sum);
  }
  weigh_features(space.features, space.from_at, space.roots, space.x, out->sum);
  add_outer_square(1, read_only(space.x), TRANSPOSED, out->square);
  if (rows.to) {
    host_poll_interrupt();
    multiply_add(1, read_only(space.x), TRANSPOSED, read_only(space.y), AS_IS, 1, out->cross);
  }
  return result;
}

status feature_moments(const basis *map, weighted_rows rows, moments *out) {
  const ptrdiff_t rank = map->pivots.rows, batch = min_size(basis_batch(map), rows.count);
  const ptrdiff_t states = rows.to ? 2 * batch : batch;
  batch_space space = {.distinct = alloc_ints(states),
                       .from_at = alloc_ints(batch),
                       .to_at = alloc_ints(batch),
                       .residuals = alloc_doubles(states),
                       .roots = alloc_doubles(batch),
                       .features = alloc_matrix(states, rank),
                       .y = alloc_matrix(rows.to ? batch : 0, rank)};
  space.x = space.features; /* in place: from_at[i] is never below i */
  fill_zero(out->sum);
  fill_zero(out->square);
  fill_zero(out->next_sum);
  fill_zero(out->cross);
  out->residual_sum = out->residual_min = out->residual_max = 0;

  status result = STATUS_OK;
  for (ptrdiff_t first = 0; first < rows.count && result == STATUS_OK; first += batch) {
    const weighted_rows part = {rows.states, rows.from + first, rows.to ? rows.to + first : NULL,
                                rows.weights + first, min_size(batch, rows.count - first)};
    result = add_batch(map, part, space, out);
  }
  return result;
}
