#include "pack.h"

#include <math.h>
#include <string.h>

#include "host.h"
#include "threads.h"

/* With fewer coordinates, direct differences cost no more than norms and their check. */
enum { MIN_WIDTH_BY_NORMS = 6, CENTRE_ROWS = 32 };

/* Scaling a point rounds it by 1e-16 of its distance from the centre. That is harmless within
 * 1,000 bandwidths; past them we keep the raw coordinates. */
static const double MAX_SQUARED_NORM = 1e6;

static const double TWO_PI = 6.283185307179586;

void coordinate_values(coordinate source, sample x, double *out) {
  for (ptrdiff_t i = 0; i < x.rows; i++) {
    out[i] = sample_value(x, i, source.column);
  }
  if (source.warp.count > 0) {
    apply_warp(source.warp, out, x.rows);
  } else if (source.kind == COORDINATE_VALUE) {
    for (ptrdiff_t i = 0; i < x.rows; i++) {
      out[i] -= source.parameter;
    }
  } else if (source.kind == COORDINATE_INDICATOR) {
    for (ptrdiff_t i = 0; i < x.rows; i++) {
      out[i] = out[i] == source.parameter;
    }
  } else if (source.kind != COORDINATE_CODE) {
    for (ptrdiff_t i = 0; i < x.rows; i++) {
      /* fmod() is exact, so the phase of a large x loses nothing. */
      const double angle = TWO_PI * (fmod(out[i], source.parameter) / source.parameter);
      out[i] = source.kind == COORDINATE_COSINE ? cos(angle) : sin(angle);
    }
  }
}

/* Any point in the bulk will do, so a few evenly spaced rows are enough. Directions combine warps,
 * which are centred already. */
static const double *rough_centre(const leaf *part, sample x) {
  double *centre = alloc_doubles(part->width), values[CENTRE_ROWS];
  int spaced[CENTRE_ROWS];
  const ptrdiff_t count = min_size(x.rows, CENTRE_ROWS);
  for (ptrdiff_t i = 0; i < count; i++) {
    spaced[i] = x.index ? x.index[i * x.rows / count] : (int)(i * x.rows / count);
  }
  for (int c = 0; c < part->width; c++) {
    centre[c] = 0;
    if (c < plain_width(part)) {
      coordinate_values(part->coordinates[c], sample_subset(x, spaced, count), values);
      for (ptrdiff_t i = 0; i < count; i++) {
        centre[c] += values[i] / (double)count;
      }
    }
  }
  return centre;
}

typedef struct {
  double *values, *squared_norms, *lengths;
} writable_panels;

/* Coordinate c of at most TILE rows. The plain ones add up to the `directions` as they pass; those
 * are TILE numbers each. */
static void next_coordinate(const leaf *part, ptrdiff_t c, sample x, double *directions,
                            double *values) {
  if (part->coordinates[c].kind == COORDINATE_DIRECTION) {
    memcpy(values, directions + (c - plain_width(part)) * TILE, sizeof(double) * (size_t)x.rows);
    return;
  }
  coordinate_values(part->coordinates[c], x, values);
  for (ptrdiff_t k = 0; k < part->directions && c < plain_width(part); k++) {
    const double loading = part->loadings[k + c * part->directions];
    double *sums = directions + k * TILE;
    if (c == 0) {
      memset(sums, 0, sizeof(double) * TILE);
    }
    if (loading != 0) {
      SIMD_LOOP
      for (ptrdiff_t i = 0; i < x.rows; i++) {
        sums[i] += loading * values[i];
      }
    }
  }
}

/* Packs at most TILE rows. With a centre, all but codes are moved to it and weighted. */
static void pack_rows(const leaf *part, const double *centre, sample x, ptrdiff_t first,
                      double *directions, writable_panels out) {
  const ptrdiff_t rows = min_size(TILE, x.rows - first), padded = round_up(rows, ROW_UNIT);
  const ptrdiff_t width = part->width;
  double values[TILE] = {0}, squared_norms[TILE] = {0}, squared_lengths[TILE] = {0};
  for (ptrdiff_t c = 0; c < width; c++) {
    next_coordinate(part, c, sample_slice(x, first, rows), directions, values);
    if (c < width - part->codes) {
      const double shift = centre ? centre[c] : 0, scale = centre ? part->weights[c] : 1;
      SIMD_LOOP
      for (ptrdiff_t i = 0; i < rows; i++) {
        squared_lengths[i] += values[i] * values[i];
        values[i] = (values[i] - shift) * scale;
        squared_norms[i] += values[i] * values[i];
      }
    }
    for (ptrdiff_t panel = 0; panel < padded; panel += PANEL) {
      memcpy(out.values + (first + panel) * width + c * PANEL, values + panel,
             sizeof(double) * PANEL);
    }
  }
  for (ptrdiff_t i = 0; i < padded; i++) {
    out.squared_norms[first + i] = squared_norms[i];
    out.lengths[first + i] = part->profile == PROFILE_ENERGY ? sqrt(squared_lengths[i]) : 0;
  }
}

static panels pack_sample(const leaf *part, const double *centre, sample x, int threads) {
  const ptrdiff_t padded = round_up(x.rows, ROW_UNIT);
  const writable_panels out = {alloc_doubles(padded * part->width), alloc_doubles(padded),
                               alloc_doubles(padded)};
  const matrix directions = alloc_matrix((ptrdiff_t)TILE * part->directions, threads);
  PARALLEL_FOR(threads)
  for (ptrdiff_t first = 0; first < x.rows; first += TILE) {
    pack_rows(part, centre, x, first, column_of(directions, thread_index()), out);
  }
  return (panels){out.values, out.squared_norms, out.lengths};
}

static leaf_tile pack_both(const leaf *part, const double *centre, sample x, sample y,
                           int threads) {
  const bool same = x.values == y.values && x.index == y.index && x.rows == y.rows;
  host_check_coordinates(x.rows + (same ? 0 : y.rows), part->width);
  leaf_tile whole = {.leaf = part, .rows = x.rows, .cols = y.rows};
  whole.x = pack_sample(part, centre, x, threads);
  whole.y = same ? whole.x : pack_sample(part, centre, y, threads);
  return whole;
}

static bool near_centre(panels packed, ptrdiff_t rows) {
  for (ptrdiff_t i = 0; i < rows; i++) {
    if (!(packed.squared_norms[i] <= MAX_SQUARED_NORM)) {
      return false;
    }
  }
  return true;
}

/* Only within a range where squares that overflow or vanish before scaling would do so after. */
static double shared_weight(const leaf *part) {
  const double first = part->width > 0 ? part->weights[0] : 0;
  bool shared = part->metric == METRIC_SQUARED && first > 1e-100 && first < 1e100;
  for (int c = 1; c < part->width - part->codes; c++) {
    shared = shared && part->weights[c] == first;
  }
  return shared ? first : 0;
}

leaf_tile pack_leaf(const leaf *part, sample x, sample y, int threads) {
  if (part->metric == METRIC_SQUARED && part->width - part->codes >= MIN_WIDTH_BY_NORMS) {
    const void *mark = host_mark();
    leaf_tile whole = pack_both(part, rough_centre(part, y), x, y, threads);
    if (near_centre(whole.x, x.rows) && near_centre(whole.y, y.rows)) {
      whole.by_norms = true;
      return whole;
    }
    host_release(mark);
  }
  leaf_tile whole = pack_both(part, NULL, x, y, threads);
  whole.shared_weight = shared_weight(part);
  return whole;
}

static panels panels_from(panels packed, ptrdiff_t width, ptrdiff_t row) {
  return (panels){packed.values + row * width, packed.squared_norms + row, packed.lengths + row};
}

leaf_tile leaf_tile_at(const leaf_tile *whole, ptrdiff_t row, ptrdiff_t col) {
  leaf_tile part = *whole;
  part.x = panels_from(whole->x, whole->leaf->width, row);
  part.y = panels_from(whole->y, whole->leaf->width, col);
  return part;
}
