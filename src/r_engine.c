/* Bindings to the engine's settings and its generator. */
#include "r_entries.h"
#include "r_values.h"
#include "random.h"
#include "threads.h"
#include "tile_ops.h"

/* This and r_vector_path() return the setting they found, and NULL leaves it as it is. */
SEXP r_threads(SEXP count) {
  const int old = threads_allowed();
  if (!Rf_isNull(count)) {
    threads_request((int)max_size(count_arg(count, "count"), 1));
  }
  return Rf_ScalarInteger(old);
}

SEXP r_vector_path(SEXP position) {
  const char *old = active_tile_ops()->name;
  if (!Rf_isNull(position)) {
    const int chosen = count_arg(position, "position");
    if (chosen < 1 || chosen > vector_path_count()) {
      raise_malformed("position");
    }
    select_vector_path(chosen - 1);
  }
  return Rf_mkString(old);
}

SEXP r_vector_paths(void) {
  SEXP names = PROTECT(Rf_allocVector(STRSXP, vector_path_count()));
  for (int i = 0; i < Rf_length(names); i++) {
    SET_STRING_ELT(names, i, Rf_mkChar(vector_path(i)->name));
  }
  UNPROTECT(1);
  return names;
}

SEXP r_uniforms(SEXP count, SEXP stream) {
  const int draws = count_arg(count, "count");
  const uint64_t key = (uint64_t)count_arg(stream, "stream");
  SEXP out = Rf_allocVector(REALSXP, draws);
  double *values = REAL(out);
  for (int i = 0; i < draws; i++) {
    values[i] = random_uniform(key, (uint64_t)i);
  }
  return out;
}
