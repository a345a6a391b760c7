#include "r_values.h"

#include <limits.h>
#include <string.h>

#include "host.h"
#include "matrices.h"
#include "pages.h"

SEXP eval_in_package(SEXP call) {
  SEXP name = PROTECT(Rf_mkString("kembed"));
  SEXP package = PROTECT(R_FindNamespace(name));
  SEXP value = Rf_eval(call, package);
  UNPROTECT(2);
  return value;
}

/* R words the message and gives it a class. */
static _Noreturn void raise_in_r(const char *function, const char *detail) {
  SEXP argument = PROTECT(Rf_mkString(detail));
  eval_in_package(PROTECT(Rf_lang2(Rf_install(function), argument)));
  UNPROTECT(2);
  Rf_error("%s", detail);
}

void raise_malformed(const char *what) { raise_in_r("abort_malformed", what); }

void raise_unless_ok(status result) {
  static const char *const NAMES[] = {[STATUS_NOT_POSITIVE_DEFINITE] = "indefinite",
                                      [STATUS_NOT_FINITE] = "overflow",
                                      [STATUS_LAPACK_FAILED] = "lapack"};
  if (result != STATUS_OK) {
    raise_in_r("abort_numerical", NAMES[result]);
  }
}

static R_xlen_t field_position(SEXP list, const char *name) {
  SEXP names = Rf_getAttrib(list, R_NamesSymbol);
  if (TYPEOF(list) == VECSXP && TYPEOF(names) == STRSXP) {
    for (R_xlen_t i = 0; i < XLENGTH(names); i++) {
      if (strcmp(CHAR(STRING_ELT(names, i)), name) == 0) {
        return i;
      }
    }
  }
  return -1;
}

bool has_field(SEXP list, const char *name) { return field_position(list, name) >= 0; }

SEXP list_field(SEXP list, const char *name) {
  if (!has_field(list, name)) {
    raise_malformed(name);
  }
  return VECTOR_ELT(list, field_position(list, name));
}

const_matrix matrix_arg(SEXP value, ptrdiff_t rows, ptrdiff_t cols, const char *what) {
  if (TYPEOF(value) != REALSXP) {
    raise_malformed(what);
  }
  const bool has_dim = Rf_isMatrix(value);
  const ptrdiff_t has_rows = has_dim ? Rf_nrows(value) : XLENGTH(value);
  const ptrdiff_t has_cols = has_dim ? Rf_ncols(value) : 1;
  if ((rows != ANY_SIZE && rows != has_rows) || (cols != ANY_SIZE && cols != has_cols) ||
      has_rows > INT_MAX) {
    raise_malformed(what);
  }
  return (const_matrix){REAL_RO(value), has_rows, has_cols, has_rows};
}

const double *doubles_arg(SEXP value, ptrdiff_t count, const char *what) {
  return matrix_arg(value, count, 1, what).values;
}

double number_arg(SEXP value, const char *what) {
  if (!Rf_isNumeric(value) || XLENGTH(value) != 1 || ISNAN(Rf_asReal(value))) {
    raise_malformed(what);
  }
  return Rf_asReal(value);
}

int count_arg(SEXP value, const char *what) {
  const double count = number_arg(value, what);
  if (count < 0 || count > INT_MAX) {
    raise_malformed(what);
  }
  return (int)count;
}

bool flag_arg(SEXP value, const char *what) { return number_arg(value, what) != 0; }

sample sample_arg(SEXP value, ptrdiff_t cols, const char *what) {
  const const_matrix x = matrix_arg(value, ANY_SIZE, cols, what);
  return (sample){.values = x.values, .rows = x.rows, .cols = x.cols, .stride = x.stride};
}

const int *index_arg(SEXP value, ptrdiff_t limit, const char *what) {
  if (TYPEOF(value) != INTSXP) {
    raise_malformed(what);
  }
  const R_xlen_t count = XLENGTH(value);
  int *index = alloc_ints(count);
  const int *positions = INTEGER_RO(value);
  for (R_xlen_t i = 0; i < count; i++) {
    if (positions[i] < 1 || positions[i] > limit) {
      raise_malformed(what);
    }
    index[i] = positions[i] - 1;
  }
  return index;
}

int choice_arg(SEXP value, const char *const *names, const char *what) {
  if (TYPEOF(value) == STRSXP && XLENGTH(value) == 1) {
    for (int i = 0; names[i]; i++) {
      if (strcmp(CHAR(STRING_ELT(value, 0)), names[i]) == 0) {
        return i;
      }
    }
  }
  raise_malformed(what);
}

const_matrix matrix_field(SEXP list, const char *name, ptrdiff_t rows, ptrdiff_t cols) {
  return matrix_arg(list_field(list, name), rows, cols, name);
}

const double *doubles_field(SEXP list, const char *name, ptrdiff_t count) {
  return doubles_arg(list_field(list, name), count, name);
}

double number_field(SEXP list, const char *name) {
  return number_arg(list_field(list, name), name);
}

int count_field(SEXP list, const char *name) { return count_arg(list_field(list, name), name); }

bool flag_field(SEXP list, const char *name) { return flag_arg(list_field(list, name), name); }

const int *indices_field(SEXP list, const char *name, ptrdiff_t count, ptrdiff_t limit) {
  SEXP value = list_field(list, name);
  if (Rf_xlength(value) != count) {
    raise_malformed(name);
  }
  return index_arg(value, limit, name);
}

SEXP new_matrix(ptrdiff_t rows, ptrdiff_t cols, matrix *view) {
  SEXP out = Rf_allocMatrix(REALSXP, (int)rows, (int)cols);
  *view = (matrix){REAL(out), rows, cols, rows};
  prefer_huge_pages(view->values, sizeof(double) * (size_t)(rows * cols));
  return out;
}

SEXP matrix_copy(const_matrix from, matrix *view) {
  SEXP out = new_matrix(from.rows, from.cols, view);
  copy_matrix(from, *view);
  return out;
}

matrix set_matrix(SEXP list, int position, ptrdiff_t rows, ptrdiff_t cols) {
  matrix view;
  SET_VECTOR_ELT(list, position, new_matrix(rows, cols, &view));
  return view;
}

double *set_doubles(SEXP list, int position, ptrdiff_t count) {
  return REAL(SET_VECTOR_ELT(list, position, Rf_allocVector(REALSXP, count)));
}
