/* host.h on R: its allocator frees everything when a call ends, however it ends. */
#include <R_ext/Memory.h>
#include <R_ext/Utils.h>
#include <stdint.h>

#include "host.h"
#include "matrices.h"
#include "pages.h"
#include "r_values.h"

/* Room to align a block. The sanitizer is told that it is out of bounds, and so needs enough of it
 * that R takes the block from malloc() and not from a pool. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
enum { SLACK = 256 };
#else
enum { SLACK = 64 };
#endif

void *host_alloc(ptrdiff_t count, size_t size) {
  const size_t line = 64, bytes = (size_t)count * size;
  char *start = R_alloc(bytes + SLACK, 1);
  char *block = start + (line - (uintptr_t)start % line) % line;
  prefer_huge_pages(start, bytes);
#ifdef __SANITIZE_ADDRESS__
  ASAN_POISON_MEMORY_REGION(block + bytes, (size_t)(start + SLACK - block));
#endif
  return block;
}

void host_check_coordinates(ptrdiff_t rows, ptrdiff_t width) {
  if ((double)rows * (double)width > 1e7) {
    SEXP count = PROTECT(Rf_ScalarReal((double)rows * (double)width));
    eval_in_package(PROTECT(Rf_lang2(Rf_install("check_levels_memory"), count)));
    UNPROTECT(2);
  }
}

const void *host_mark(void) { return vmaxget(); }
void host_release(const void *mark) { vmaxset(mark); }
void host_poll_interrupt(void) { R_CheckUserInterrupt(); }

static SEXP sample_to_r(sample x) {
  matrix copy;
  SEXP out = new_matrix(x.rows, x.cols, &copy);
  for (ptrdiff_t j = 0; j < x.cols; j++) {
    for (ptrdiff_t i = 0; i < x.rows; i++) {
      column_of(copy, j)[i] = sample_value(x, i, j);
    }
  }
  return out;
}

void host_custom_block(void *custom, sample x, sample y, double *out) {
  SEXP x_rows = PROTECT(sample_to_r(x));
  SEXP y_rows = PROTECT(sample_to_r(y));
  SEXP call = PROTECT(Rf_lang4(Rf_install("custom_block"), (SEXP)custom, x_rows, y_rows));
  SEXP block = PROTECT(eval_in_package(call));
  copy_matrix(matrix_arg(block, x.rows, y.rows, "block"), (matrix){out, x.rows, y.rows, x.rows});
  UNPROTECT(4);
}

void host_custom_gradient(void *custom, const double *x, ptrdiff_t size, double *out) {
  SEXP point = PROTECT(Rf_allocVector(REALSXP, size));
  copy_matrix((const_matrix){x, size, 1, size}, (matrix){REAL(point), size, 1, size});
  SEXP call = PROTECT(Rf_lang2((SEXP)custom, point));
  SEXP slope = PROTECT(Rf_eval(call, R_BaseEnv));
  copy_matrix(matrix_arg(slope, size, 1, "gradient"), (matrix){out, size, 1, size});
  UNPROTECT(3);
}
