#include "tree.h"

#include <float.h>
#include <math.h>

#include "host.h"
#include "pack.h"
#include "select.h"
#include "threads.h"

/* So that no square overflows. */
static const double MAX_COORDINATE = 1e15;

/* A node's spread in each coordinate is judged from so many of its rows. */
enum { SPREAD_ROWS = 32, FLOAT_LANES = 4, MAX_DEPTH = 32 };

/* Codes are spaced so that any two differ by their cap or more. */
static double tree_coordinate(const leaf_tile *whole, panels packed, ptrdiff_t row, ptrdiff_t c) {
  const leaf *part = whole->leaf;
  const double value = c < part->width - part->codes
                           ? weighted_coordinate(whole, packed, row, c)
                           : *packed_at(packed, part->width, row, c) * sqrt(part->weights[c]);
  return value > MAX_COORDINATE ? MAX_COORDINATE
                                : (value >= -MAX_COORDINATE ? value : -MAX_COORDINATE);
}

static double coordinate_cap(const leaf *part, ptrdiff_t c) {
  return c < part->width - part->codes ? FLT_MAX : fmin(part->weights[c], FLT_MAX);
}

static ptrdiff_t widest_coordinate(const leaf_tile *whole, const int *rows, ptrdiff_t count) {
  ptrdiff_t widest = 0;
  double most = 0;
  for (ptrdiff_t c = 0; c < whole->leaf->width; c++) {
    const double cap = sqrt(coordinate_cap(whole->leaf, c));
    double values[SPREAD_ROWS], spread = 0;
    for (ptrdiff_t i = 0; i < SPREAD_ROWS; i++) {
      values[i] = tree_coordinate(whole, whole->y, rows[i * count / SPREAD_ROWS], c);
    }
    for (ptrdiff_t i = 0; i < SPREAD_ROWS; i++) {
      const double gap = fabs(values[i] - values[(i + SPREAD_ROWS / 2 - 1) % SPREAD_ROWS]);
      spread += gap < cap ? gap : cap;
    }
    if (spread > most) {
      most = spread;
      widest = c;
    }
  }
  return widest;
}

/* keys, work, spare: [count] each */
static void split_rows(const leaf_tile *whole, int *rows, ptrdiff_t count, ptrdiff_t lower,
                       double *keys, double *work, int *spare) {
  const ptrdiff_t c = widest_coordinate(whole, rows, count);
  for (ptrdiff_t i = 0; i < count; i++) {
    work[i] = keys[i] = tree_coordinate(whole, whole->y, rows[i], c);
  }
  const double cut = select_position(work, count, lower);
  ptrdiff_t ties = 0, below = 0, above = 0;
  for (ptrdiff_t i = 0; i < lower; i++) {
    ties += work[i] == cut;
  }
  for (ptrdiff_t i = 0; i < count; i++) {
    const bool is_low = keys[i] < cut || (keys[i] == cut && ties-- > 0);
    spare[above] = rows[below] = rows[i];
    below += is_low;
    above += !is_low;
  }
  for (ptrdiff_t i = 0; i < above; i++) {
    rows[below + i] = spare[i];
  }
}

static tree_entry child_of(tree_entry parent, int side) {
  const int lower = parent.count / 2;
  return side == 0
             ? (tree_entry){0, parent.first, lower, parent.node + 1}
             : (tree_entry){0, parent.first + lower, parent.count - lower, parent.node + 2 * lower};
}

static tree_entry root_of(ptrdiff_t rows) {
  return (tree_entry){.count = (int)(round_up(rows, BUCKET) / BUCKET)};
}

/* In the order of their numbers, so that parents come before their children. */
static const tree_entry *list_nodes(tree_entry root) {
  tree_entry *nodes = host_alloc(2 * (ptrdiff_t)root.count, sizeof(tree_entry));
  nodes[0] = root;
  for (ptrdiff_t i = 0; i < 2 * (ptrdiff_t)root.count - 1; i++) {
    for (int side = 0; side < 2 && nodes[i].count > 1; side++) {
      const tree_entry child = child_of(nodes[i], side);
      nodes[child.node] = child;
    }
  }
  return nodes;
}

void tree_order(const leaf_tile *whole, int *order) {
  const ptrdiff_t n = whole->cols;
  const tree_entry *nodes = list_nodes(root_of(n));
  double *keys = alloc_doubles(n), *work = alloc_doubles(n);
  int *spare = alloc_ints(n);
  for (ptrdiff_t i = 0; i < n; i++) {
    order[i] = (int)i;
  }
  for (ptrdiff_t i = 0; i < 2 * (ptrdiff_t)nodes[0].count - 1 && whole->leaf->width > 0; i++) {
    const ptrdiff_t first = (ptrdiff_t)nodes[i].first * BUCKET;
    if (nodes[i].count > 1) {
      split_rows(whole, order + first, min_size((ptrdiff_t)nodes[i].count * BUCKET, n - first),
                 (ptrdiff_t)child_of(nodes[i], 0).count * BUCKET, keys, work, spare);
    }
  }
}

static void widen_box(float *box, const float *low, const float *high, ptrdiff_t step,
                      ptrdiff_t width) {
  for (ptrdiff_t c = 0; c < width; c++) {
    box[c] = low[c * step] < box[c] ? low[c * step] : box[c];
    box[width + c] = high[c * step] > box[width + c] ? high[c * step] : box[width + c];
  }
}

tree build_tree(const leaf_tile *whole) {
  const tree_entry *nodes = list_nodes(root_of(whole->cols));
  const ptrdiff_t buckets = nodes[0].count, used = whole->leaf->width;
  const ptrdiff_t width = round_up(used, FLOAT_LANES);
  float *points = host_alloc(buckets * BUCKET * width, sizeof(float));
  float *boxes = host_alloc(4 * buckets * width, sizeof(float));
  float *caps = host_alloc(width, sizeof(float));
  for (ptrdiff_t c = 0; c < width; c++) {
    caps[c] = c < used ? (float)coordinate_cap(whole->leaf, c) : 0;
  }
  for (ptrdiff_t i = 2 * buckets - 2; i >= 0; i--) {
    float *box = boxes + 2 * i * width;
    for (ptrdiff_t c = 0; c < 2 * width; c++) {
      box[c] = c < width ? FLT_MAX : -FLT_MAX;
    }
    for (int side = 0; side < 2 && nodes[i].count > 1; side++) {
      const float *child = boxes + 2 * width * child_of(nodes[i], side).node;
      widen_box(box, child, child + width, 1, width);
    }
    const ptrdiff_t first = (ptrdiff_t)nodes[i].first * BUCKET;
    for (ptrdiff_t j = 0; j < BUCKET && nodes[i].count == 1; j++) {
      const ptrdiff_t row = min_size(first + j, whole->cols - 1);
      float *point = points + first * width + j;
      for (ptrdiff_t c = 0; c < width; c++) {
        point[c * BUCKET] = c < used ? (float)tree_coordinate(whole, whole->y, row, c) : 0;
      }
      widen_box(box, point, point, BUCKET, width);
    }
  }
  return (tree){whole, width, buckets, points, boxes, caps};
}

search_space alloc_search_space(const tree *points, ptrdiff_t wanted) {
  return (search_space){host_alloc(points->width, sizeof(float)),
                        host_alloc((ptrdiff_t)MAX_BUCKETS * MAX_DEPTH, sizeof(tree_entry)),
                        host_alloc(wanted, sizeof(tree_entry))};
}

/* Heaps with the largest `distance` first. The open nodes' distances are negated. */
static inline void push(tree_entry *heap, ptrdiff_t size, tree_entry entry) {
  for (; size > 0 && heap[(size - 1) / 2].distance < entry.distance; size = (size - 1) / 2) {
    heap[size] = heap[(size - 1) / 2];
  }
  heap[size] = entry;
}

static inline void replace_first(tree_entry *heap, ptrdiff_t size, tree_entry entry) {
  ptrdiff_t at = 0;
  for (ptrdiff_t child = 1; child < size; at = child, child = 2 * child + 1) {
    child += child + 1 < size && heap[child + 1].distance > heap[child].distance;
    if (heap[child].distance <= entry.distance) {
      break;
    }
    heap[at] = heap[child];
  }
  heap[at] = entry;
}

static inline float capped_square(float gap, float cap) {
  const float square = gap * gap;
  return square < cap ? square : cap;
}

static inline tree_entry with_distance(const tree *points, const float *query, tree_entry node) {
  const float *low = points->boxes + 2 * points->width * node.node, *high = low + points->width;
  float sums[FLOAT_LANES] = {0};
  for (ptrdiff_t first = 0; first < points->width; first += FLOAT_LANES) {
    SIMD_LOOP
    for (ptrdiff_t lane = 0; lane < FLOAT_LANES; lane++) {
      const float value = query[first + lane], least = low[first + lane], most = high[first + lane];
      const float raised = value > least ? value : least, inside = raised < most ? raised : most;
      sums[lane] += capped_square(inside - value, points->caps[first + lane]);
    }
  }
  node.distance = -((sums[0] + sums[1]) + (sums[2] + sums[3]));
  return node;
}

static void bucket_distances(const tree *points, const float *query, ptrdiff_t bucket,
                             float *restrict out) {
  const float *values = points->points + bucket * BUCKET * points->width;
  for (ptrdiff_t j = 0; j < BUCKET; j++) {
    out[j] = 0;
  }
  for (ptrdiff_t c = 0; c < points->whole->leaf->width; c++) {
    const float value = query[c], cap = points->caps[c];
    SIMD_LOOP
    for (ptrdiff_t j = 0; j < BUCKET; j++) {
      out[j] += capped_square(values[c * BUCKET + j] - value, cap);
    }
  }
}

typedef struct {
  search_space space;
  ptrdiff_t wanted, found, open;
  float reach; /* nothing further can be among those wanted */
  const int *labels;
  int label;
} search;

/* Goes down from the nearest open node towards the query, and opens the nodes that it passes. */
static tree_entry descend(const tree *points, search *state) {
  tree_entry *open = state->space.open, node = open[0];
  state->open--;
  replace_first(open, state->open, open[state->open]);
  while (node.count > 1 && -node.distance < state->reach) {
    const tree_entry low = with_distance(points, state->space.query, child_of(node, 0));
    const tree_entry high = with_distance(points, state->space.query, child_of(node, 1));
    const tree_entry far = low.distance < high.distance ? low : high;
    node = low.distance < high.distance ? high : low;
    if (-far.distance < state->reach) {
      push(open, state->open++, far);
    }
  }
  return node;
}

static void visit_bucket(const tree *points, ptrdiff_t bucket, search *state) {
  float distances[BUCKET], reach = state->reach;
  bucket_distances(points, state->space.query, bucket, distances);
  tree_entry *found = state->space.found;
  const ptrdiff_t first = bucket * BUCKET, count = min_size(BUCKET, points->whole->cols - first);
  for (ptrdiff_t j = 0; j < count; j++) {
    if (distances[j] < reach && !(state->labels && state->labels[first + j] == state->label)) {
      const tree_entry entry = {.distance = distances[j], .first = (int)(first + j)};
      if (state->found < state->wanted) {
        push(found, state->found++, entry);
      } else {
        replace_first(found, state->found, entry);
      }
      reach = state->found < state->wanted ? reach : found[0].distance;
    }
  }
  state->reach = reach;
}

ptrdiff_t find_nearest(const tree *points, ptrdiff_t row, ptrdiff_t wanted, const int *labels,
                       int label, search_space space) {
  const leaf_tile *whole = points->whole;
  for (ptrdiff_t c = 0; c < points->width; c++) {
    space.query[c] = c < whole->leaf->width ? (float)tree_coordinate(whole, whole->x, row, c) : 0;
  }
  search state = {space, wanted, 0, points->buckets > 0, INFINITY, labels, label};
  space.open[0] = root_of(whole->cols);
  for (int visits = 0;
       visits < MAX_BUCKETS && state.open > 0 && -space.open[0].distance < state.reach; visits++) {
    const tree_entry node = descend(points, &state);
    if (-node.distance < state.reach) {
      visit_bucket(points, node.first, &state);
    }
  }
  return state.found;
}
