#include "law.h"

#include <math.h>

#include "host.h"
#include "select.h"
#include "threads.h"

enum { ROWS_PER_TASK = 64, NODES_AT_ONCE = 16, NODE_COST = 500, ANSWERS_BETWEEN_POLLS = 1 << 20 };

/* One row's law. Nodes are computed when first asked for, and are NaN until then. */
typedef struct {
  const laws *all;
  ptrdiff_t row;
  broken_line direct, residual; /* from the row's level to the marginal level; or empty */
  double *nodes;
} row_law;

/* NaN gives `lower`. */
static double clamp(double value, double lower, double upper) {
  return value > lower ? (value < upper ? value : upper) : lower;
}

static double between(double from, double to, double share) {
  const double value = from + (to - from) * share;
  return value < to ? value : to;
}

/* Maps each of x[count] through the line. Where that is vertical, to its lower end; at 0, to its
 * upper end. */
static void follow_line(broken_line line, double *x, ptrdiff_t count) {
  double limits[NODES_AT_ONCE] = {0};
  ptrdiff_t below[NODES_AT_ONCE];
  for (ptrdiff_t j = 0; j < count; j++) {
    limits[j] = x[j] > 1e-12 ? x[j] : 1e-12;
  }
  count_each_below(line.x, line.count, limits, count, below);
  for (ptrdiff_t j = 0; j < count; j++) {
    const ptrdiff_t k = below[j];
    x[j] = k == 0 || k == line.count
               ? line.y[k == 0 ? 0 : k - 1]
               : between(line.y[k - 1], line.y[k],
                         (x[j] - line.x[k - 1]) / (line.x[k] - line.x[k - 1]));
  }
}

/* Sorting is the monotone rearrangement, which never increases the error of the estimates.
 * work: [2 (thresholds + 2)] */
static broken_line repair(const threshold_law *law, ptrdiff_t row, double *work) {
  const ptrdiff_t count = law->estimates.cols + 2;
  double *levels = work, *shares = work + count;
  levels[0] = shares[0] = 0;
  levels[count - 1] = shares[count - 1] = 1;
  for (ptrdiff_t j = 1; j < count - 1; j++) {
    const double estimate = law->estimates.values[row + (j - 1) * law->estimates.stride];
    const double level = clamp(estimate, 0, 1);
    ptrdiff_t at = j;
    for (; levels[at - 1] > level; at--) {
      levels[at] = levels[at - 1];
    }
    levels[at] = level;
    shares[j] = law->shares[j - 1];
  }
  return (broken_line){levels, shares, count};
}

/* Computes the nodes at[count], which are at most NODES_AT_ONCE. */
static void compute_nodes(const row_law *law, const ptrdiff_t *at, ptrdiff_t count) {
  const laws *all = law->all;
  const ptrdiff_t i = law->row;
  double values[NODES_AT_ONCE], errors[NODES_AT_ONCE];
  for (ptrdiff_t j = 0; j < count; j++) {
    values[j] = errors[j] = all->raw_levels[at[j]];
  }
  follow_line(law->direct, values, count);
  follow_line(all->direct.marginal, values, count);
  if (law->residual.y) {
    const broken_line marginal = all->residual.marginal;
    const double location = all->location[i], scale = all->scale[i];
    follow_line(law->residual, errors, count);
    follow_line(marginal, errors, count);
    for (ptrdiff_t j = 0; j < count; j++) {
      /* Noise at a distant threshold would give the direct part a long thin tail. */
      const double direct = clamp(values[j], location + scale * marginal.y[0],
                                  location + scale * marginal.y[marginal.count - 1]);
      values[j] = all->mix[i] * direct + (1 - all->mix[i]) * (location + scale * errors[j]);
    }
  }
  for (ptrdiff_t j = 0; j < count; j++) {
    law->nodes[at[j]] = clamp(values[j], all->lower, all->upper);
  }
}

static double node(const row_law *law, ptrdiff_t k) {
  if (isnan(law->nodes[k])) {
    compute_nodes(law, &k, 1);
  }
  return law->nodes[k];
}

/* The first node at `level` or above, but not the very first. */
static ptrdiff_t node_after(const laws *all, double level) {
  return 1 + count_below(all->levels + 1, all->nodes - 2, level);
}

/* The level lies between node k and the one before. */
static double quantile(const row_law *law, double level, ptrdiff_t k) {
  const double *levels = law->all->levels;
  return between(node(law, k - 1), node(law, k),
                 (level - levels[k - 1]) / (levels[k] - levels[k - 1]));
}

/* The number of nodes below `value`, or not above it. */
static ptrdiff_t nodes_before(const row_law *law, double value, bool inclusive) {
  ptrdiff_t first = 0, end = law->all->nodes;
  while (first < end) {
    const ptrdiff_t middle = (first + end) / 2;
    const double there = node(law, middle);
    if (there < value || (inclusive && there == value)) {
      first = middle + 1;
    } else {
      end = middle;
    }
  }
  return first;
}

static double probability(const row_law *law, double value, bool inclusive) {
  const ptrdiff_t k = nodes_before(law, value, inclusive);
  if (k == 0 || k == law->all->nodes) {
    return k == 0 ? 0 : 1;
  }
  const double from = node(law, k - 1);
  return between(law->all->levels[k - 1], law->all->levels[k],
                 (value - from) / (node(law, k) - from));
}

static double triweight(double u) {
  const double inside = u * u < 1 ? 1 - u * u : 0;
  return 35.0 / 32 * inside * inside * inside;
}

/* Its integral from 0. */
static double triweight_mass(double u) {
  const double v = clamp(u, -1, 1), v2 = v * v;
  return 35.0 / 32 * v * (1 + v2 * (-1 + v2 * (3.0 / 5 - v2 / 7)));
}

/* Between two nodes the law is uniform, so each piece is smoothed exactly. */
static double density(const row_law *law, double value, double width) {
  const double *levels = law->all->levels;
  const double scale = 1 / width;
  ptrdiff_t k = max_size(nodes_before(law, value - width, false), 1);
  double sum = 0, far = (value - node(law, k - 1)) * scale, far_mass = triweight_mass(far);
  for (; k < law->all->nodes && far > -1; k++) {
    const double near = (value - node(law, k)) * scale, near_mass = triweight_mass(near);
    const double height =
        far - near > 1e-6 ? (far_mass - near_mass) / (far - near) : triweight((far + near) / 2);
    sum += (levels[k] - levels[k - 1]) * (height > 0 ? height : 0);
    far = near;
    far_mass = near_mass;
  }
  return sum * scale;
}

static ptrdiff_t repair_size(const threshold_law *law) { return 2 * (law->estimates.cols + 2); }

/* What the answers of all rows have in common. */
typedef struct {
  law_question question;
  const_matrix at;
  const double *widths;
  ptrdiff_t *wanted, count; /* the nodes that are worth computing together */
  ptrdiff_t *after;         /* [at.cols]: node_after() of levels that all rows share; or NULL */
} inquiry;

static inquiry plan_inquiry(const laws *all, law_question question, const_matrix at,
                            const double *widths) {
  inquiry ask = {question, at, widths, host_alloc(all->nodes, sizeof(ptrdiff_t)), 0, NULL};
  const bool shares_levels = question == LAW_QUANTILE && at.rows == 1;
  /* A quantile needs two nodes and a probability some eight, at thrice the cost if taken alone. */
  const bool needs_all =
      !shares_levels && at.cols * (question == LAW_QUANTILE ? 6 : 24) > all->nodes;
  for (ptrdiff_t k = 0; k < all->nodes; k++) {
    ask.wanted[k] = needs_all;
  }
  if (shares_levels) {
    ask.after = host_alloc(at.cols, sizeof(ptrdiff_t));
    for (ptrdiff_t j = 0; j < at.cols; j++) {
      ask.after[j] = node_after(all, at.values[j * at.stride]);
      ask.wanted[ask.after[j] - 1] = ask.wanted[ask.after[j]] = true;
    }
  }
  for (ptrdiff_t k = 0; k < all->nodes; k++) {
    if (ask.wanted[k]) {
      ask.wanted[ask.count++] = k;
    }
  }
  return ask;
}

static row_law prepare_row(const laws *all, const inquiry *ask, ptrdiff_t row, double *work) {
  row_law law = {.all = all, .row = row, .nodes = work};
  for (ptrdiff_t k = 0; k < all->nodes; k++) {
    work[k] = NAN;
  }
  law.direct = repair(&all->direct, row, work + all->nodes);
  if (all->location) {
    law.residual = repair(&all->residual, row, work + all->nodes + repair_size(&all->direct));
  }
  for (ptrdiff_t first = 0; first < ask->count; first += NODES_AT_ONCE) {
    compute_nodes(&law, ask->wanted + first, min_size(NODES_AT_ONCE, ask->count - first));
  }
  return law;
}

static void answer_row(const row_law *law, const inquiry *ask, matrix out) {
  const const_matrix at = ask->at;
  for (ptrdiff_t j = 0; j < at.cols; j++) {
    const double value = at.values[(at.rows == 1 ? 0 : law->row) + j * at.stride];
    double *answer = column_of(out, j) + law->row;
    if (ask->question == LAW_QUANTILE) {
      *answer = quantile(law, value, ask->after ? ask->after[j] : node_after(law->all, value));
    } else if (ask->question == LAW_DENSITY) {
      *answer = density(law, value, ask->widths[law->row]);
    } else {
      *answer = probability(law, value, ask->question == LAW_AT_MOST);
    }
  }
}

void evaluate_laws(const laws *all, law_question question, const_matrix at, const double *widths,
                   matrix out) {
  const inquiry ask = plan_inquiry(all, question, at, widths);
  const int threads = threads_for((double)out.rows * (double)(at.cols + 8) * NODE_COST);
  const ptrdiff_t size = all->nodes + repair_size(&all->direct) + repair_size(&all->residual);
  const matrix work = alloc_matrix(round_up(size, 8), threads);
  const ptrdiff_t batch = ANSWERS_BETWEEN_POLLS / (at.cols + 8) + 1;
  for (ptrdiff_t start = 0; start < out.rows; start += batch) {
    const ptrdiff_t end = min_size(start + batch, out.rows);
    PARALLEL_FOR(threads)
    for (ptrdiff_t first = start; first < end; first += ROWS_PER_TASK) {
      for (ptrdiff_t row = first; row < min_size(first + ROWS_PER_TASK, end); row++) {
        const row_law law = prepare_row(all, &ask, row, column_of(work, thread_index()));
        answer_row(&law, &ask, out);
      }
    }
    host_poll_interrupt();
  }
}
