/* What the core needs from the program around it. Each of these may jump out of the core for
 * good, so none is called in a parallel region and the core owns no other resource. */
#ifndef KEMBED_HOST_H
#define KEMBED_HOST_H

#include "views.h"

/* Uninitialised and aligned to a cache line. It lasts until the call into the core ends, or until
 * an earlier mark is released. */
void *host_alloc(ptrdiff_t count, size_t size);
const void *host_mark(void);
void host_release(const void *mark);

/* Refuses packed coordinates that would pass the memory limit. */
void host_check_coordinates(ptrdiff_t rows, ptrdiff_t width);

void host_poll_interrupt(void);

/* Fills `out` (x.rows by y.rows, contiguous) with a kernel that the user wrote. */
void host_custom_block(void *custom, sample x, sample y, double *out);

/* out[size] = the gradient that the user wrote, at x[size]. */
void host_custom_gradient(void *custom, const double *x, ptrdiff_t size, double *out);

static inline double *alloc_doubles(ptrdiff_t count) { return host_alloc(count, sizeof(double)); }
static inline int *alloc_ints(ptrdiff_t count) { return host_alloc(count, sizeof(int)); }
static inline matrix alloc_matrix(ptrdiff_t rows, ptrdiff_t cols) {
  return (matrix){alloc_doubles(rows * cols), rows, cols, max_size(rows, 1)};
}

#endif
