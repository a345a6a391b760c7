#include "quantiles.h"

#include <math.h>
#include <string.h>

#include "host.h"
#include "select.h"
#include "threads.h"

enum { ROWS_PER_TASK = 64, SEARCHES_AT_ONCE = 16, ANSWER_COST = 200 };

/* At a score of 2, these hold about as much mass as all that lies beyond them. */
enum { FOLDED_NODES = 7 };

/* NaN gives `lower`. */
static double clamp(double value, double lower, double upper) {
  return value > lower ? (value < upper ? value : upper) : lower;
}

/* On the segment that ends at knot k. Rounding never carries a value past that knot. */
static double along(broken_line line, ptrdiff_t k, double x) {
  const double run = line.x[k] - line.x[k - 1], rise = line.y[k] - line.y[k - 1];
  if (!(run > 0 && rise > 0)) {
    return line.y[x > line.x[k - 1] ? k : k - 1];
  }
  const double value = line.y[k - 1] + rise * ((x - line.x[k - 1]) / run);
  return x <= line.x[k] && value > line.y[k] ? line.y[k] : value;
}

/* The segment, by its last knot, that holds each of x[count]; count <= SEARCHES_AT_ONCE. */
static void find_segments(broken_line line, const double *x, ptrdiff_t count, ptrdiff_t *ends) {
  count_each_below(line.x + 1, line.count - 2, x, count, ends);
  for (ptrdiff_t j = 0; j < count; j++) {
    ends[j]++;
  }
}

/* Sorting is the monotone rearrangement, which never increases the error of the estimates.
 * work: [2 (thresholds + 2)] */
static broken_line rearrange(const threshold_estimates *part, ptrdiff_t row, double *work) {
  const ptrdiff_t count = part->estimates.cols + 2;
  double *levels = work, *shares = work + count;
  levels[0] = shares[0] = 0;
  levels[count - 1] = shares[count - 1] = 1;
  for (ptrdiff_t j = 1; j < count - 1; j++) {
    const double estimate = part->estimates.values[row + (j - 1) * part->estimates.stride];
    const double level = clamp(estimate, 0, 1);
    ptrdiff_t at = j;
    for (; levels[at - 1] > level; at--) {
      levels[at] = levels[at - 1];
    }
    levels[at] = level;
    shares[j] = part->shares[j - 1];
  }
  return (broken_line){levels, shares, count};
}

static void threshold_quantiles(const threshold_estimates *part, ptrdiff_t row,
                                const double *levels, ptrdiff_t count, double *work, double *out) {
  const broken_line to_marginal = rearrange(part, row, work);
  for (ptrdiff_t j = 0, k = 1; j < count; j++) {
    while (k < to_marginal.count - 1 && to_marginal.x[k] < levels[j]) {
      k++;
    }
    out[j] = along(to_marginal, k, levels[j]);
  }
  for (ptrdiff_t first = 0; first < count; first += SEARCHES_AT_ONCE) {
    const ptrdiff_t searches = min_size(SEARCHES_AT_ONCE, count - first);
    ptrdiff_t ends[SEARCHES_AT_ONCE];
    find_segments(part->marginal, out + first, searches, ends);
    for (ptrdiff_t j = 0; j < searches; j++) {
      out[first + j] = along(part->marginal, ends[j], out[first + j]);
    }
  }
}

static double response_at(const blend *parts, ptrdiff_t row, double error) {
  const response_scale *scale = &parts->scale;
  double value = parts->location[row] + parts->spread[row] * error;
  if (scale->kind == SCALE_SQRT) {
    value *= fabs(value);
  } else if (scale->kind == SCALE_LOG) {
    value = value < scale->top ? exp(value) : exp(scale->top) * (1 + value - scale->top);
  }
  return scale->unit * value - scale->shift;
}

void blend_quantiles(const blend *parts, const double *levels, matrix out) {
  const ptrdiff_t count = out.rows;
  const ptrdiff_t knots = 2 + max_size(parts->direct.estimates.cols, parts->errors.estimates.cols);
  const int threads = threads_for((double)out.cols * (double)count * ANSWER_COST);
  const matrix work = alloc_matrix(round_up(count + 2 * knots, 8), threads);
  PARALLEL_FOR(threads)
  for (ptrdiff_t first = 0; first < out.cols; first += ROWS_PER_TASK) {
    double *errors = column_of(work, thread_index());
    for (ptrdiff_t i = first; i < min_size(first + ROWS_PER_TASK, out.cols); i++) {
      double *values = column_of(out, i);
      threshold_quantiles(&parts->direct, i, levels, count, errors + count, values);
      if (!parts->location) {
        continue;
      }
      threshold_quantiles(&parts->errors, i, levels, count, errors + count, errors);
      /* Noise at a distant threshold would give the direct part a long thin tail. */
      const double lower = response_at(parts, i, parts->error_limits[0]);
      const double upper = response_at(parts, i, parts->error_limits[1]);
      for (ptrdiff_t j = 0; j < count; j++) {
        values[j] = parts->mix[i] * clamp(values[j], lower, upper) +
                    (1 - parts->mix[i]) * response_at(parts, i, errors[j]);
      }
    }
  }
}

/* Running means that narrow towards both ends, which therefore stay put. sums: [count + 1] */
static void running_means(double *values, ptrdiff_t count, ptrdiff_t width, double *sums) {
  const double middle = values[count / 2];
  sums[0] = 0;
  for (ptrdiff_t j = 0; j < count; j++) {
    sums[j + 1] = sums[j] + (values[j] - middle);
  }
  for (ptrdiff_t j = 1; j < count - 1; j++) {
    const ptrdiff_t half = min_size(width, min_size(j, count - 1 - j));
    values[j] = clamp(middle + (sums[j + half + 1] - sums[j - half]) / (double)(2 * half + 1),
                      values[j - 1], values[count - 1]);
  }
}

/* A step this many times those on one side of it is a gap between modes. Random spacings are
 * exponential, and get there with a chance of exp(-5) at most. */
enum { GAP_RATIO = 5, GAP_NEIGHBOURS = 12 };

/* Is the step up to node j a point mass or a gap? */
static bool is_break(const double *values, ptrdiff_t count, ptrdiff_t j) {
  const double step = values[j] - values[j - 1];
  if (j <= GAP_NEIGHBOURS || j + GAP_NEIGHBOURS >= count) {
    return !(step > 0);
  }
  const double before = values[j - 1] - values[j - 1 - GAP_NEIGHBOURS];
  const double after = values[j + GAP_NEIGHBOURS] - values[j];
  return !(step > 0) || step * GAP_NEIGHBOURS > GAP_RATIO * (before < after ? before : after);
}

/* Smooths the runs between breaks. `rough` is a copy of the values. */
static void smooth_runs(const double *rough, double *values, ptrdiff_t count, ptrdiff_t width,
                        double *sums) {
  for (ptrdiff_t start = 0, end = 1; end <= count; end++) {
    if (end == count || is_break(rough, count, end)) {
      running_means(values + start, end - start, width, sums);
      running_means(values + start, end - start, width, sums);
      start = end;
    }
  }
}

/* A rearranged estimate can end abruptly at a threshold. So past a score of 2, a tail is at least
 * half as long as it would be if it went on as it does from 1 to 2. `side` is -1 or 1. */
static void lengthen_tail(double *middle, ptrdiff_t half, ptrdiff_t side, const smoothing *how) {
  const ptrdiff_t unit = min_size(lround(1 / how->step), half / 2);
  const double sign = (double)side, start = middle[side * 2 * unit];
  const double slope = sign * (start - middle[side * unit]) / 2;
  for (ptrdiff_t j = 2 * unit + 1; j <= half; j++) {
    const double least = sign * start + slope * how->step * (double)(j - 2 * unit);
    middle[side * j] = sign * middle[side * j] > least ? middle[side * j] : sign * least;
  }
}

/* Lognormal, so that a far value keeps some density and every moment exists. */
static void add_tail(double *middle, ptrdiff_t half, ptrdiff_t side, const double *growth,
                     const smoothing *how) {
  const double end = middle[side * half];
  const double slope = fmax(fabs(end - *middle) / (how->step * (double)half), how->least_slope);
  for (ptrdiff_t j = 0; j < how->tail_count; j++) {
    middle[side * (half + 1 + j)] = end + (double)side * slope * growth[j];
  }
}

/* Mass that lies past a bound comes back inside it, spread evenly up to a quantile a little further
 * in. Node j is counted from the outermost. */
static void fold_tail(double *outermost, ptrdiff_t count, ptrdiff_t side, ptrdiff_t end,
                      const smoothing *how) {
  const double bound = how->bounds[end], sign = (double)side;
  if (!isfinite(bound) || bound == how->edges[end]) {
    return;
  }
  ptrdiff_t past = 0;
  while (past < count && sign * outermost[-side * past] >= sign * bound) {
    past++;
  }
  const ptrdiff_t anchor = min_size(past + FOLDED_NODES, count - 1);
  const double room = (past < count ? outermost[-side * anchor] : how->edges[end]) - bound;
  for (ptrdiff_t j = 0; j <= anchor; j++) {
    const double even = bound + room * (how->levels[j] / how->levels[anchor]);
    if (sign * even < sign * outermost[-side * j]) {
      outermost[-side * j] = even;
    }
  }
}

void smooth_quantiles(const_matrix quantiles, const smoothing *how, matrix out) {
  const ptrdiff_t count = quantiles.rows, half = (count - 1) / 2;
  const int threads = threads_for((double)out.cols * (double)count * ANSWER_COST);
  const matrix work = alloc_matrix(round_up(2 * count + 1, 8), threads);
  double *growth = alloc_doubles(how->tail_count);
  for (ptrdiff_t j = 0; j < how->tail_count; j++) {
    growth[j] = expm1(how->tail[j]);
  }
  PARALLEL_FOR(threads)
  for (ptrdiff_t first = 0; first < out.cols; first += ROWS_PER_TASK) {
    for (ptrdiff_t i = first; i < min_size(first + ROWS_PER_TASK, out.cols); i++) {
      double *values = column_of(out, i) + how->tail_count, *middle = values + half;
      double *rough = column_of(work, thread_index());
      memcpy(rough, quantiles.values + i * quantiles.stride, (size_t)count * sizeof(double));
      lengthen_tail(rough + half, half, -1, how);
      lengthen_tail(rough + half, half, 1, how);
      memcpy(values, rough, (size_t)count * sizeof(double));
      if (how->width > 0) {
        smooth_runs(rough, values, count, how->width, rough + count);
      }
      for (ptrdiff_t end = 0; end < 2; end++) {
        const ptrdiff_t side = 2 * end - 1;
        add_tail(middle, half, side, growth, how);
        fold_tail(middle + side * (half + how->tail_count), out.rows, side, end, how);
      }
    }
  }
}

static const double *own_column(const_matrix a, ptrdiff_t j) {
  return a.values + (a.cols == 1 ? 0 : j) * a.stride;
}

static double answer(broken_line line, ptrdiff_t k, double x, line_question question) {
  while (question != LINE_LEFT && k < line.count - 1 && line.x[k] <= x) {
    k++;
  }
  if (question != LINE_SLOPE) {
    return along(line, k, x);
  }
  const double run = line.x[k] - line.x[k - 1];
  return run > 0 ? (line.y[k] - line.y[k - 1]) / run : 0;
}

void interpolate_columns(const_matrix x, const_matrix y, const_matrix at, line_question question,
                         matrix out) {
  PARALLEL_FOR(threads_for((double)out.rows * (double)out.cols * ANSWER_COST))
  for (ptrdiff_t first = 0; first < out.rows; first += ROWS_PER_TASK) {
    for (ptrdiff_t start = 0; start < at.cols; start += SEARCHES_AT_ONCE) {
      const ptrdiff_t searches = min_size(SEARCHES_AT_ONCE, at.cols - start);
      for (ptrdiff_t i = first; i < min_size(first + ROWS_PER_TASK, out.rows); i++) {
        const broken_line line = {own_column(x, i), own_column(y, i), x.rows};
        double points[SEARCHES_AT_ONCE];
        ptrdiff_t ends[SEARCHES_AT_ONCE];
        for (ptrdiff_t j = 0; j < searches; j++) {
          points[j] = at.values[(at.rows == 1 ? 0 : i) + (start + j) * at.stride];
        }
        find_segments(line, points, searches, ends);
        for (ptrdiff_t j = 0; j < searches; j++) {
          column_of(out, start + j)[i] = answer(line, ends[j], points[j], question);
        }
      }
    }
  }
}
