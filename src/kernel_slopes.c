#include "kernel_slopes.h"

#include "host.h"
#include "matrices.h"
#include "pack.h"

static bool has_bandwidth(const kernel_step *step) {
  const leaf *part = &step->leaf;
  return step->kind == STEP_LEAF &&
         (part->metric == METRIC_SQUARED || part->metric == METRIC_MANHATTAN) &&
         part->profile != PROFILE_ENERGY && part->profile != PROFILE_EQUAL;
}

static ptrdiff_t rise_count(coordinate source) { return max_size(source.warp.count - 1, 0); }

ptrdiff_t slope_count(const kernel_step *step) {
  if (!has_bandwidth(step)) {
    return step->kind == STEP_SCALE;
  }
  const leaf *part = &step->leaf;
  ptrdiff_t count = part->width + (ptrdiff_t)part->directions * plain_width(part);
  for (int c = 0; c < part->width; c++) {
    count += rise_count(part->coordinates[c]);
  }
  return count;
}

slope_space alloc_slope_space(const kernel *k, ptrdiff_t rows) {
  const slope_space space = {alloc_doubles((ptrdiff_t)k->length * TILES_FOR_PULLS * TILE_AREA),
                             host_alloc(k->length, sizeof(matrix))};
  for (int s = 0; s < k->length; s++) {
    const kernel_step *step = &k->steps[s];
    space.pulls[s] = has_bandwidth(step) ? alloc_matrix(round_up(rows, ROW_UNIT), step->leaf.width)
                                         : alloc_matrix(1, slope_count(step));
  }
  return space;
}

/* The pulls on all rows sum to zero, so any of them may be the origin. Each row stands on both
 * sides of the Gram matrix, hence the factor. */
static double moment(const leaf_tile *whole, const double *pulls, ptrdiff_t c) {
  const bool is_code = c >= whole->leaf->width - whole->leaf->codes;
  const double origin = weighted_coordinate(whole, whole->x, whole->rows / 2, c);
  double sum = 0;
  for (ptrdiff_t i = 0; i < whole->rows; i++) {
    sum += pulls[i] * (is_code ? 1 : weighted_coordinate(whole, whole->x, i, c) - origin);
  }
  return 2 * sum;
}

/* For plain coordinate c on at most TILE rows, whose `pulls` these are. */
static void add_plain_slopes(const leaf *part, ptrdiff_t c, sample x, matrix pulls,
                             double *loadings, double *rises) {
  const coordinate source = part->coordinates[c];
  double values[TILE], derivatives[TILE];
  for (ptrdiff_t i = 0; i < x.rows; i++) {
    derivatives[i] = 2 * part->weights[c] * column_of(pulls, c)[i];
  }
  if (part->directions > 0) {
    coordinate_values(source, x, values);
  }
  for (ptrdiff_t k = 0; k < part->directions; k++) {
    const double *own = column_of(pulls, plain_width(part) + k);
    const double weight = 2 * part->weights[plain_width(part) + k];
    loadings[k] += weight * dot_product(own, values, x.rows);
    for (ptrdiff_t i = 0; i < x.rows; i++) {
      derivatives[i] += weight * part->loadings[k + c * part->directions] * own[i];
    }
  }
  if (source.warp.count > 0) {
    coordinate_values((coordinate){.kind = COORDINATE_VALUE, .column = source.column}, x, values);
    add_rise_slopes(source.warp, values, derivatives, x.rows, rises);
  }
}

static void leaf_slopes(const leaf_tile *whole, sample x, matrix pulls, double *slopes) {
  const leaf *part = whole->leaf;
  for (ptrdiff_t c = 0; c < part->width; c++) {
    slopes[c] = moment(whole, column_of(pulls, c), c);
  }
  double *loadings = slopes + part->width;
  double *rises = loadings + (ptrdiff_t)part->directions * plain_width(part);
  for (ptrdiff_t c = 0; c < plain_width(part); c++) {
    for (ptrdiff_t first = 0; first < x.rows; first += TILE) {
      const ptrdiff_t rows = min_size(TILE, x.rows - first);
      add_plain_slopes(part, c, sample_slice(x, first, rows),
                       submatrix(pulls, first, 0, rows, pulls.cols), loadings, rises);
    }
    loadings += part->directions;
    rises += rise_count(part->coordinates[c]);
  }
}

void kernel_slopes(const tile_plan *plan, const_matrix derivatives, slope_space space,
                   double *slopes, matrix form) {
  const kernel *k = plan->kernel;
  const ptrdiff_t n = plan->x.rows;
  for (int s = 0; s < k->length; s++) {
    fill_zero(space.pulls[s]);
  }
  for (ptrdiff_t row = 0; row < n; row += TILE) {
    for (ptrdiff_t col = 0; col < n; col += TILE) {
      add_tile_pulls(plan, (region){row, col, min_size(TILE, n - row), min_size(TILE, n - col)},
                     derivatives, space.tiles, space.pulls);
    }
  }
  for (int s = 0; s < k->length; s++) {
    const ptrdiff_t count = slope_count(&k->steps[s]);
    fill_zero((matrix){slopes, count, 1, count});
    if (has_bandwidth(&k->steps[s])) {
      leaf_slopes(&plan->packed[s], plan->x, space.pulls[s], slopes);
    } else if (count > 0) {
      slopes[0] = space.pulls[s].values[0];
    }
    slopes += count;
  }
  for (ptrdiff_t a = 0; a < form.cols; a++) {
    for (ptrdiff_t b = 0; b < form.rows; b++) {
      column_of(form, a)[b] = moment(&plan->packed[0], column_of(space.pulls[0], a), b);
    }
  }
}
