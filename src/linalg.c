#include "linalg.h"

#include <R_ext/BLAS.h>
#include <R_ext/Lapack.h>
#include <limits.h>
#include <math.h>

#include "host.h"

/* Fortran takes every size by address. The bindings keep each dimension within an int. */
#define SIZE(value) (&(const int){(int)(value)})
#define STRIDE(a) SIZE(max_size((a).stride, 1))

static const double ZERO = 0, ONE = 1, MINUS_ONE = -1;
static const int QUERY = -1;

static const char *flag(orientation a_is) { return a_is == TRANSPOSED ? "T" : "N"; }
static status lapack_status(int info) { return info == 0 ? STATUS_OK : STATUS_LAPACK_FAILED; }

/* On other input, LAPACK's eigensolvers may loop or call its error handler. */
static bool is_finite(matrix a) {
  double zero = 0;
  for (ptrdiff_t j = 0; j < a.cols; j++) {
    for (ptrdiff_t i = 0; i < a.rows; i++) {
      zero += 0 * column_of(a, j)[i];
    }
  }
  return zero == 0;
}

ptrdiff_t blas_batch(double work) {
  const double affordable = 1e9 / (work + 1);
  return affordable > 4096 ? 4096 : max_size((ptrdiff_t)affordable, 64);
}

void multiply_matrices(const_matrix a, orientation a_is, const_matrix b, matrix out) {
  F77_CALL(dgemm)
  (flag(a_is), "N", SIZE(out.rows), SIZE(out.cols), SIZE(b.rows), &ONE, a.values, STRIDE(a),
   b.values, STRIDE(b), &ZERO, out.values, STRIDE(out) FCONE FCONE);
}

void subtract_outer_square(const_matrix a, matrix out) {
  F77_CALL(dsyrk)
  ("U", "N", SIZE(out.rows), SIZE(a.cols), &MINUS_ONE, a.values, STRIDE(a), &ONE, out.values,
   STRIDE(out) FCONE FCONE);
}

void solve_left(const_matrix upper, orientation upper_is, matrix b) {
  F77_CALL(dtrsm)
  ("L", "U", flag(upper_is), "N", SIZE(b.rows), SIZE(b.cols), &ONE, upper.values, STRIDE(upper),
   b.values, STRIDE(b) FCONE FCONE FCONE FCONE);
}

status cholesky(matrix a) {
  int info = 0;
  F77_CALL(dpotrf)("U", SIZE(a.rows), a.values, STRIDE(a), &info FCONE);
  return info > 0 ? STATUS_NOT_POSITIVE_DEFINITE : lapack_status(info);
}

status pivoted_cholesky(matrix a, double floor, int *order, int *rank) {
  int info = 0, size = (int)a.rows, stride = (int)a.stride;
  *rank = 0;
  for (int i = 0; i < size; i++) {
    order[i] = i + 1;
  }
  F77_CALL(dpstrf)
  ("U", &size, a.values, &stride, order, rank, &floor, alloc_doubles(2 * a.rows), &info FCONE);
  for (int i = 0; i < size; i++) {
    order[i]--;
  }
  /* LAPACK takes its first pivot without comparing it with the floor. */
  if (*rank > 0 && a.values[0] * a.values[0] <= floor) {
    *rank = 0;
  }
  return info > 0 ? STATUS_OK : lapack_status(info); /* a positive info is a rank below size */
}

status symmetric_eigen(matrix a, double *values) {
  if (!is_finite(a)) {
    return STATUS_NOT_FINITE;
  }
  int info = 0, ints = 0;
  double doubles = 0;
  F77_CALL(dsyevd)
  ("V", "U", SIZE(a.rows), a.values, STRIDE(a), values, &doubles, &QUERY, &ints, &QUERY,
   &info FCONE FCONE);
  if (info != 0 || doubles < 1 || doubles > INT_MAX) {
    return STATUS_LAPACK_FAILED;
  }
  F77_CALL(dsyevd)
  ("V", "U", SIZE(a.rows), a.values, STRIDE(a), values, alloc_doubles((ptrdiff_t)doubles),
   SIZE(doubles), alloc_ints(ints), &ints, &info FCONE FCONE);
  return lapack_status(info);
}

static int call_dgeev(matrix a, eigenpairs out, double *work, int size) {
  int info = 0;
  F77_CALL(dgeev)
  (out.left.cols > 0 ? "V" : "N", out.right.cols > 0 ? "V" : "N", SIZE(a.rows), a.values, STRIDE(a),
   out.real, out.imaginary, out.left.values, STRIDE(out.left), out.right.values, STRIDE(out.right),
   work, &size, &info FCONE FCONE);
  return info;
}

status general_eigen(matrix a, eigenpairs out) {
  if (!is_finite(a)) {
    return STATUS_NOT_FINITE;
  }
  double doubles = 0;
  if (call_dgeev(a, out, &doubles, QUERY) != 0) {
    return STATUS_LAPACK_FAILED;
  }
  return lapack_status(call_dgeev(a, out, alloc_doubles((ptrdiff_t)doubles), (int)doubles));
}

status ordered_schur(matrix a, double floor, matrix vectors, int *count) {
  if (!is_finite(a)) {
    return STATUS_NOT_FINITE;
  }
  const ptrdiff_t room = 64 * a.rows;
  double *real = alloc_doubles(a.rows), *imaginary = alloc_doubles(a.rows);
  double *work = alloc_doubles(room), unused = 0;
  int *chosen = alloc_ints(a.rows), info = 0, unused_int = 0;
  F77_CALL(dgees)
  ("V", "N", NULL, SIZE(a.rows), a.values, STRIDE(a), count, real, imaginary, vectors.values,
   STRIDE(vectors), work, SIZE(room), chosen, &info FCONE FCONE);
  if (info != 0) {
    return STATUS_LAPACK_FAILED;
  }
  for (ptrdiff_t j = 0; j < a.rows; j++) {
    chosen[j] = hypot(real[j], imaginary[j]) > floor;
  }
  F77_CALL(dtrsen)
  ("N", "V", chosen, SIZE(a.rows), a.values, STRIDE(a), vectors.values, STRIDE(vectors), real,
   imaginary, count, &unused, &unused, work, SIZE(room), &unused_int, SIZE(1), &info FCONE FCONE);
  return lapack_status(info);
}
