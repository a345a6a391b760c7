/* Bindings to the example systems. A path that overflows comes back as NULL. */
#include "r_entries.h"
#include "r_values.h"
#include "systems.h"

static time_grid time_arg(SEXP system) {
  const ptrdiff_t substeps = max_size(count_field(system, "substeps"), 1);
  return (time_grid){number_field(system, "dt") / (double)substeps, substeps};
}

static SEXP start_path(SEXP start, ptrdiff_t size, SEXP count, matrix *path) {
  const const_matrix x = matrix_arg(start, size, 1, "x0");
  if (x.rows == 0) {
    raise_malformed("x0");
  }
  SEXP out = new_matrix(max_size(count_arg(count, "n"), 1), x.rows, path);
  for (ptrdiff_t j = 0; j < x.rows; j++) {
    column_of(*path, j)[0] = x.values[j];
  }
  return out;
}

SEXP r_diffusion(SEXP system, SEXP start, SEXP count, SEXP seed) {
  static const char *const NAMES[] = {"double_well", "prinz", "triple_well", NULL};
  static const ptrdiff_t SIZES[] = {1, 1, 2, ANY_SIZE};
  SEXP force = list_field(system, "potential");
  const diffusion process = {.potential = Rf_isFunction(force)
                                              ? CUSTOM_POTENTIAL
                                              : (potential)choice_arg(force, NAMES, "potential"),
                             .custom = force,
                             .sigma = number_field(system, "sigma"),
                             .time = time_arg(system)};
  matrix path;
  SEXP out = PROTECT(start_path(start, SIZES[process.potential], count, &path));
  const status result = diffusion_path(&process, (uint64_t)count_arg(seed, "seed"), path);
  UNPROTECT(1);
  return result == STATUS_OK ? out : R_NilValue;
}

SEXP r_lorenz(SEXP system, SEXP start, SEXP count) {
  const lorenz flow = {number_field(system, "sigma"), number_field(system, "rho"),
                       number_field(system, "beta"), time_arg(system)};
  matrix path;
  SEXP out = PROTECT(start_path(start, 3, count, &path));
  const status result = lorenz_path(&flow, path);
  UNPROTECT(1);
  return result == STATUS_OK ? out : R_NilValue;
}

SEXP r_logistic(SEXP start, SEXP noise) {
  const const_matrix kicks = matrix_arg(noise, ANY_SIZE, 1, "noise");
  const double first = number_arg(start, "x0");
  SEXP out = Rf_allocVector(REALSXP, kicks.rows + 1);
  REAL(out)[0] = first;
  logistic_path(kicks.values, kicks.rows + 1, REAL(out));
  return out;
}

SEXP r_chain(SEXP cuts, SEXP start, SEXP draws) {
  const ptrdiff_t states = matrix_arg(cuts, ANY_SIZE, ANY_SIZE, "cuts").cols;
  const const_matrix limits = matrix_arg(cuts, max_size(states - 1, 0), states, "cuts");
  const const_matrix uniform = matrix_arg(draws, ANY_SIZE, 1, "draws");
  const int first = count_arg(start, "x0");
  if (first < 1 || first > states) {
    raise_malformed("x0");
  }
  SEXP out = Rf_allocVector(INTSXP, uniform.rows + 1);
  INTEGER(out)[0] = first;
  chain_path(limits, uniform.values, uniform.rows + 1, INTEGER(out));
  return out;
}
