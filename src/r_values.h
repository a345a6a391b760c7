/* Checked conversions between R values and the core's views. A failed check raises an R error. */
#ifndef KEMBED_R_VALUES_H
#define KEMBED_R_VALUES_H

#include <Rinternals.h>

#include "views.h"

/* For a size that the caller does not constrain. */
enum { ANY_SIZE = -1 };

SEXP eval_in_package(SEXP call);

/* `what` names the value that is not as the package made it. */
_Noreturn void raise_malformed(const char *what);
void raise_unless_ok(status result);

bool has_field(SEXP list, const char *name);
SEXP list_field(SEXP list, const char *name);

/* A vector counts as one column. */
const_matrix matrix_arg(SEXP value, ptrdiff_t rows, ptrdiff_t cols, const char *what);
const double *doubles_arg(SEXP value, ptrdiff_t count, const char *what);
double number_arg(SEXP value, const char *what);
int count_arg(SEXP value, const char *what);
bool flag_arg(SEXP value, const char *what);
sample sample_arg(SEXP value, ptrdiff_t cols, const char *what);

/* R's positions 1 to `limit`, counted from 0. */
const int *index_arg(SEXP value, ptrdiff_t limit, const char *what);

/* The position of a string among `names`, which ends with NULL. */
int choice_arg(SEXP value, const char *const *names, const char *what);

/* The same checks on a field of a list. */
const_matrix matrix_field(SEXP list, const char *name, ptrdiff_t rows, ptrdiff_t cols);
const double *doubles_field(SEXP list, const char *name, ptrdiff_t count);
double number_field(SEXP list, const char *name);
int count_field(SEXP list, const char *name);
bool flag_field(SEXP list, const char *name);
const int *indices_field(SEXP list, const char *name, ptrdiff_t count, ptrdiff_t limit);

/* These return unprotected values. */
SEXP new_matrix(ptrdiff_t rows, ptrdiff_t cols, matrix *view);
SEXP matrix_copy(const_matrix from, matrix *view);

/* These allocate an element of a protected list. */
matrix set_matrix(SEXP list, int position, ptrdiff_t rows, ptrdiff_t cols);
double *set_doubles(SEXP list, int position, ptrdiff_t count);

#endif
