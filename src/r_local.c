/* Bindings to the regression on nearest neighbours. */
#include <limits.h>

#include "local.h"
#include "pack.h"
#include "r_entries.h"
#include "r_kernel.h"
#include "tree.h"

static const leaf *squared_leaf_arg(SEXP program, ptrdiff_t cols) {
  const kernel *k = kernel_arg(program, cols);
  if (k->length != 1 || k->steps[0].leaf.metric != METRIC_SQUARED) {
    raise_malformed("program");
  }
  return &k->steps[0].leaf;
}

SEXP r_tree_order(SEXP program, SEXP x) {
  const sample rows = sample_arg(x, ANY_SIZE, "x");
  const leaf_tile whole = pack_leaf(squared_leaf_arg(program, rows.cols), rows, rows, 1);
  SEXP out = PROTECT(Rf_allocVector(INTSXP, rows.rows));
  int *order = INTEGER(out);
  tree_order(&whole, order);
  for (ptrdiff_t i = 0; i < rows.rows; i++) {
    order[i]++;
  }
  UNPROTECT(1);
  return out;
}

static const int *labels_field(SEXP list, ptrdiff_t count) {
  return indices_field(list, "labels", count, INT_MAX);
}

SEXP r_local_weights(SEXP local, SEXP queries) {
  const sample points = sample_arg(list_field(local, "points"), ANY_SIZE, "points");
  const sample x = sample_arg(list_field(queries, "x"), points.cols, "x");
  if (points.rows == 0) {
    raise_malformed("points");
  }
  const bool has_labels = has_field(queries, "labels");
  const local_model model = {squared_leaf_arg(list_field(local, "program"), points.cols), points,
                             doubles_field(local, "counts", points.rows),
                             has_labels ? labels_field(local, points.rows) : NULL,
                             number_field(local, "noise")};
  const local_queries rows = {x, doubles_field(queries, "left_out", x.rows),
                              has_labels ? labels_field(queries, x.rows) : NULL};
  SEXP out = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"neighbours", "weights", "variances",
                                                         "own_weights", "own_points", ""}));
  local_weights result;
  result.neighbours =
      INTEGER(SET_VECTOR_ELT(out, 0, Rf_allocMatrix(INTSXP, NEIGHBOURS, (int)x.rows)));
  result.weights = set_matrix(out, 1, NEIGHBOURS, x.rows);
  result.variances = set_doubles(out, 2, x.rows);
  result.own_weights = set_doubles(out, 3, x.rows);
  result.own_points = INTEGER(SET_VECTOR_ELT(out, 4, Rf_allocVector(INTSXP, x.rows)));
  raise_unless_ok(weigh_neighbours(&model, rows, &result));
  UNPROTECT(1);
  return out;
}

SEXP r_neighbour_sums(SEXP neighbours, SEXP weights, SEXP values) {
  const const_matrix shares = matrix_arg(weights, ANY_SIZE, ANY_SIZE, "weights");
  const const_matrix columns = matrix_arg(values, ANY_SIZE, ANY_SIZE, "values");
  if (TYPEOF(neighbours) != INTSXP || XLENGTH(neighbours) != XLENGTH(weights)) {
    raise_malformed("neighbours");
  }
  const int *positions = INTEGER_RO(neighbours);
  for (ptrdiff_t i = 0; i < shares.rows * shares.cols; i++) {
    if (positions[i] < 1 || positions[i] > columns.cols) {
      raise_malformed("neighbours");
    }
  }
  matrix sums;
  SEXP out = PROTECT(new_matrix(shares.cols, columns.rows, &sums));
  neighbour_sums(positions, shares, columns, sums);
  UNPROTECT(1);
  return out;
}
