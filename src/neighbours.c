#include "neighbours.h"

#include <math.h>

#include "select.h"

static ptrdiff_t drawn_pair(weighted_pool pool, double draw) {
  const ptrdiff_t last = pool.keys.cols - 1;
  /* Weights are usually equal, and then the position is known. */
  const ptrdiff_t guess = draw > 0 && draw < 1 ? (ptrdiff_t)(draw * (double)(last + 1)) : 0;
  if (guess < last && draw < pool.cuts[guess] && (guess == 0 || pool.cuts[guess - 1] < draw)) {
    return guess;
  }
  return count_below(pool.cuts, last, draw);
}

void nearest_drawn(weighted_pool pool, const_matrix keys, const_matrix draws, int *nearest) {
  for (ptrdiff_t i = 0; i < keys.rows; i++) {
    double least = INFINITY;
    nearest[i] = 1;
    for (ptrdiff_t turn = 0; turn < draws.cols; turn++) {
      const ptrdiff_t pair = drawn_pair(pool, draws.values[i + turn * draws.stride]);
      double distance = 0;
      for (ptrdiff_t j = 0; j < keys.cols; j++) {
        const double gap =
            pool.keys.values[j + pair * pool.keys.stride] - keys.values[i + j * keys.stride];
        distance += gap * gap;
      }
      if (distance < least) {
        least = distance;
        nearest[i] = (int)pair + 1;
      }
    }
  }
}
