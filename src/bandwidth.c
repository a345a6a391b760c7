#include "bandwidth.h"

#include <float.h>
#include <math.h>

#include "gram.h"
#include "host.h"
#include "select.h"
#include "threads.h"

/* Deviations from the median are clipped at three times the 90% quantile of the nonzero ones:
 * five standard deviations of a normal sample. */
static const double REACH_QUANTILE = 0.9, REACH_MULTIPLE = 3;

/* Rows closer than this many spreads are tied but for rounding. */
static const double TIED_DISTANCE = 1e-10;

enum { VALUES_BETWEEN_POLLS = 1 << 23, SELECTION_COST = 200 };

typedef struct {
  double median, reach, spread;
} column_summary;

static inline double clipped(column_summary column, double value) {
  const double share = (value - column.median) / column.reach;
  const double capped = share < 1 ? share : 1;
  return capped > -1 ? capped : -1;
}

/* Arithmetic splits ties, as in a difference of sums. What it leaves is within a few hundred
 * roundings of the value, or else both negligible in its column and only a few bits long. */
static inline bool is_rounding(double deviation, double median, double largest) {
  if (deviation <= 1024 * DBL_EPSILON * fabs(median)) {
    return true;
  }
  int exponent = 0;
  return deviation < 1e-10 * largest && fmod(frexp(deviation, &exponent), 0x1p-24) == 0;
}

/* work: [x.rows] */
static column_summary summarise_column(sample x, int j, double *work) {
  for (ptrdiff_t i = 0; i < x.rows; i++) {
    work[i] = sample_value(x, i, j);
  }
  column_summary column = {.median = select_median(work, x.rows)};
  double largest = 0;
  for (ptrdiff_t i = 0; i < x.rows; i++) {
    work[i] = fabs(work[i] - column.median);
    largest = work[i] > largest ? work[i] : largest;
  }
  ptrdiff_t varying = 0;
  for (ptrdiff_t i = 0; i < x.rows; i++) {
    work[varying] = work[i];
    varying += !is_rounding(work[i], column.median, largest);
  }
  if (varying == 0) {
    return column;
  }
  const ptrdiff_t position = (ptrdiff_t)(REACH_QUANTILE * (double)(varying - 1));
  column.reach = REACH_MULTIPLE * select_position(work, varying, position);

  double sum = 0, squares = 0;
  for (ptrdiff_t i = 0; i < x.rows; i++) {
    const double share = clipped(column, sample_value(x, i, j));
    sum += share;
    squares += share * share;
  }
  const double n = (double)x.rows;
  column.spread = column.reach * sqrt((squares - sum * sum / n) / n);
  return column;
}

static void add_sizes(sample x, int j, column_summary column, double *sizes) {
  /* Measured from off the median, so that mirror images do not tie. */
  const double off_centre = 0.6180339887, scale = column.reach / column.spread;
  for (ptrdiff_t i = 0; i < x.rows; i++) {
    const double score = clipped(column, sample_value(x, i, j)) * scale + off_centre;
    sizes[i] += score * score;
  }
}

void column_spreads(sample x, const int *columns, int count, column_scales out) {
  double *const sizes = out.sizes;
  const int threads = (int)min_size(threads_for((double)x.rows * count * SELECTION_COST), count);
  const ptrdiff_t batch = max_size(VALUES_BETWEEN_POLLS / x.rows, threads);
  const matrix work = alloc_matrix(x.rows, threads);
  column_summary *summaries = host_alloc(count, sizeof(column_summary));
  for (ptrdiff_t i = 0; i < x.rows; i++) {
    sizes[i] = 0;
  }
  for (ptrdiff_t first = 0; first < count; first += batch) {
    const ptrdiff_t end = min_size(first + batch, count);
    PARALLEL_FOR(threads)
    for (ptrdiff_t c = first; c < end; c++) {
      summaries[c] = summarise_column(x, columns[c], column_of(work, thread_index()));
    }
    for (ptrdiff_t c = first; c < end; c++) {
      out.spreads[c] = summaries[c].spread;
      out.medians[c] = summaries[c].median;
      if (out.spreads[c] > 0) {
        add_sizes(x, columns[c], summaries[c], sizes);
      }
    }
    host_poll_interrupt();
  }
}

double median_positive_entry(const kernel *k, sample x) {
  const matrix entries = alloc_matrix(x.rows, x.rows);
  gram_upper(k, x, entries);
  ptrdiff_t count = 0;
  for (ptrdiff_t j = 1; j < x.rows; j++) {
    for (ptrdiff_t i = 0; i < j; i++) {
      const double value = column_of(entries, j)[i];
      entries.values[count] = value;
      count += value > TIED_DISTANCE;
    }
  }
  return count > 0 ? select_median(entries.values, count) : 0;
}
