#include "select.h"

#include <stdbool.h>

#include "random.h"

/* Moves the values below the pivot (or not above it) to the front, and returns their end. It has
 * no branch on the data, which a processor would mispredict half of the time. */
static inline ptrdiff_t partition(double *values, ptrdiff_t first, ptrdiff_t end, double pivot,
                                  bool with_ties) {
  ptrdiff_t split = first;
  for (ptrdiff_t i = first; i < end; i++) {
    const double value = values[i];
    values[i] = values[split];
    values[split] = value;
    split += with_ties ? !(value > pivot) : value < pivot;
  }
  return split;
}

double select_position(double *values, ptrdiff_t count, ptrdiff_t position) {
  ptrdiff_t first = 0, end = count;
  for (uint64_t round = 0; end - first > 1; round++) {
    const double pivot =
        values[first + (ptrdiff_t)(random_bits(0, round) % (uint64_t)(end - first))];
    const ptrdiff_t below = partition(values, first, end, pivot, false);
    if (position < below) {
      end = below;
    } else if (below > first) {
      first = below;
    } else {
      first = partition(values, first, end, pivot, true);
      if (position < first) {
        break;
      }
    }
  }
  return values[position];
}

double select_median(double *values, ptrdiff_t count) {
  const ptrdiff_t middle = (count - 1) / 2;
  const double lower = select_position(values, count, middle);
  if (count % 2) {
    return lower;
  }
  double upper = values[middle + 1];
  for (ptrdiff_t i = middle + 2; i < count; i++) {
    upper = values[i] < upper ? values[i] : upper;
  }
  return lower + (upper - lower) / 2;
}
