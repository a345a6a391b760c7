#include "hsic.h"

#include "host.h"
#include "random.h"
#include "threads.h"

/* A run of permutations shares each column of `a` while that is in the cache. */
enum { RUN = 8, POLLED_PRODUCTS = 1 << 29 };

void double_centre(matrix a) {
  double *means = alloc_doubles(a.cols), mean = 0;
  for (ptrdiff_t j = 0; j < a.cols; j++) {
    double total = 0;
    SIMD_SUM(total)
    for (ptrdiff_t i = 0; i < a.rows; i++) {
      total += column_of(a, j)[i];
    }
    means[j] = total / (double)a.rows;
    mean += means[j] / (double)a.cols;
  }
  for (ptrdiff_t j = 0; j < a.cols; j++) {
    SIMD_LOOP
    for (ptrdiff_t i = 0; i < a.rows; i++) {
      column_of(a, j)[i] += mean - (means[i] + means[j]);
    }
  }
}

/* Four sums, so that the additions do not wait for each other. */
static double gathered_dot(const double *a, const double *b, const int *order, ptrdiff_t count) {
  double first = 0, second = 0, third = 0, fourth = 0;
  ptrdiff_t i = 0;
  for (; i + 4 <= count; i += 4) {
    first += a[i] * b[order[i]];
    second += a[i + 1] * b[order[i + 1]];
    third += a[i + 2] * b[order[i + 2]];
    fourth += a[i + 3] * b[order[i + 3]];
  }
  for (; i < count; i++) {
    first += a[i] * b[order[i]];
  }
  return (first + second) + (third + fourth);
}

static void sum_run(const_matrix a, const_matrix b, const int *orders, ptrdiff_t run,
                    double *sums) {
  double totals[RUN] = {0};
  for (ptrdiff_t j = 0; j < a.cols; j++) {
    const double *column = a.values + j * a.stride;
    for (ptrdiff_t r = 0; r < run; r++) {
      const int *order = orders + r * a.rows;
      const double *other = b.values + order[j] * b.stride;
      totals[r] += 2 * gathered_dot(column, other, order, j) + column[j] * other[order[j]];
    }
  }
  for (ptrdiff_t r = 0; r < run; r++) {
    sums[r] = totals[r];
  }
}

void permuted_products(const_matrix a, const_matrix b, uint64_t seed, bool cyclic, ptrdiff_t count,
                       double *sums) {
  const ptrdiff_t n = a.rows;
  const int threads = threads_for(4 * (double)n * (double)n * (double)count);
  const ptrdiff_t batch =
      round_up(POLLED_PRODUCTS / max_size(n * n, 1) + 1, (ptrdiff_t)RUN * threads);
  int *orders = alloc_ints(n * RUN * threads);
  for (ptrdiff_t start = 0; start < count; start += batch) {
    const ptrdiff_t end = min_size(start + batch, count);
    PARALLEL_FOR(threads)
    for (ptrdiff_t first = start; first < end; first += RUN) {
      const ptrdiff_t run = min_size(RUN, end - first);
      int *own = orders + n * RUN * thread_index();
      for (ptrdiff_t r = 0; r < run; r++) {
        random_order(seed, first + r, cyclic, n, own + r * n);
      }
      sum_run(a, b, own, run, sums + first);
    }
    host_poll_interrupt();
  }
}
