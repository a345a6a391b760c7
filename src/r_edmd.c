/* Bindings to the eigenproblems and forecasts of a transition operator. */
#include "edmd.h"
#include "host.h"
#include "linalg.h"
#include "matrices.h"
#include "neighbours.h"
#include "r_entries.h"
#include "r_values.h"

static const_matrix square_arg(SEXP value, const char *what) {
  const ptrdiff_t size = matrix_arg(value, ANY_SIZE, ANY_SIZE, what).rows;
  return matrix_arg(value, size, size, what);
}

SEXP r_project_cross(SEXP left, SEXP cross, SEXP right) {
  const const_matrix middle = square_arg(cross, "cross");
  const const_matrix before = matrix_arg(left, middle.rows, ANY_SIZE, "left");
  const const_matrix after = matrix_arg(right, middle.rows, ANY_SIZE, "right");
  matrix projected;
  SEXP out = PROTECT(new_matrix(before.cols, after.cols, &projected));
  project_cross(before, middle, after, projected);
  UNPROTECT(1);
  return out;
}

SEXP r_koopman_eigen(SEXP koopman, SEXP symmetric, SEXP both_sides) {
  const const_matrix a = square_arg(koopman, "koopman");
  const bool is_symmetric = flag_arg(symmetric, "symmetric");
  const bool has_left = flag_arg(both_sides, "both_sides") && !is_symmetric;
  SEXP out =
      PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"real", "imaginary", "right", "left", ""}));
  const eigenpairs pairs = {.real = set_doubles(out, 0, a.rows),
                            .imaginary = set_doubles(out, 1, a.rows),
                            .right = set_matrix(out, 2, a.rows, a.rows),
                            .left = set_matrix(out, 3, a.rows, has_left ? a.rows : 0)};
  raise_unless_ok(koopman_eigen(a, is_symmetric, pairs));
  UNPROTECT(1);
  return out;
}

SEXP r_invariant_subspace(SEXP koopman, SEXP floor) {
  const const_matrix a = square_arg(koopman, "koopman");
  if (a.rows == 0) {
    raise_malformed("koopman");
  }
  const matrix schur = alloc_matrix(a.rows, a.rows), vectors = alloc_matrix(a.rows, a.rows);
  copy_matrix(a, schur);
  int count = 0;
  raise_unless_ok(ordered_schur(schur, number_arg(floor, "floor"), vectors, &count));
  matrix copy;
  return matrix_copy(read_only(submatrix(vectors, 0, 0, a.rows, count)), &copy);
}

/* `values` holds the left functions and then the right ones. */
SEXP r_block_covariances(SEXP values, SEXP pairs, SEXP block_count) {
  const const_matrix both = matrix_arg(values, ANY_SIZE, ANY_SIZE, "values");
  const const_matrix weights = matrix_field(pairs, "weights", ANY_SIZE, 1);
  const ptrdiff_t width = both.cols / 4 * 2, blocks = count_arg(block_count, "block_count");
  const mode_pairs job = {
      .left = {both.values, both.rows, width, both.stride},
      .right = {both.values + width * both.stride, both.rows, width, both.stride},
      .from = indices_field(pairs, "from", weights.rows, both.rows),
      .later = indices_field(pairs, "later", weights.rows, both.rows),
      .blocks = indices_field(pairs, "blocks", weights.rows, blocks),
      .weights = weights.values,
      .count = weights.rows};
  matrix sums;
  SEXP out = new_matrix(blocks, width, &sums);
  block_covariances(&job, sums);
  return out;
}

SEXP r_held_out_sums(SEXP values, SEXP modes, SEXP pairs, SEXP block_count) {
  const const_matrix numbers = matrix_arg(modes, ANY_SIZE, 6, "modes");
  const const_matrix parts = matrix_arg(values, ANY_SIZE, 2 * numbers.rows, "values");
  const const_matrix weights = matrix_field(pairs, "weights", ANY_SIZE, 1);
  const ptrdiff_t count = weights.rows, blocks = count_arg(block_count, "block_count");
  const held_out_pairs job = {.values = parts,
                              .modes = numbers,
                              .from = indices_field(pairs, "from", count, parts.rows),
                              .to = indices_field(pairs, "to", count, parts.rows),
                              .far = indices_field(pairs, "far", count, parts.rows),
                              .blocks = indices_field(pairs, "blocks", count, blocks),
                              .weights = weights.values,
                              .far_weights = doubles_field(pairs, "far_weights", count),
                              .count = count};
  matrix sums;
  SEXP out = new_matrix(blocks, 4 * numbers.rows, &sums);
  held_out_sums(&job, sums);
  return out;
}

SEXP r_nearest_drawn(SEXP pool_keys, SEXP cuts, SEXP keys, SEXP draws) {
  const const_matrix own = matrix_arg(keys, ANY_SIZE, ANY_SIZE, "keys");
  const const_matrix pairs = matrix_arg(pool_keys, own.cols, ANY_SIZE, "keys");
  const weighted_pool pool = {pairs, doubles_arg(cuts, max_size(pairs.cols - 1, 0), "cuts")};
  const const_matrix uniform = matrix_arg(draws, own.rows, ANY_SIZE, "draws");
  if (pairs.cols == 0) {
    raise_malformed("keys");
  }
  SEXP out = Rf_allocVector(INTSXP, own.rows);
  nearest_drawn(pool, own, uniform, INTEGER(out));
  return out;
}
