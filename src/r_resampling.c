/* Bindings to the sums behind the kernel tests. */

#include "gram.h"
#include "host.h"
#include "hsic.h"
#include "product.h"
#include "r_entries.h"
#include "r_kernel.h"
#include "subsets.h"

/* The words are kept in a vector of doubles, which R aligns for them. */
SEXP r_relabellings(SEXP labels, SEXP groups, SEXP count, SEXP seed) {
  const ptrdiff_t stored = max_size(count_arg(groups, "groups"), 1);
  const int *index = index_arg(labels, stored + 1, "labels");
  subsets sets = subsets_of(Rf_xlength(labels), stored * max_size(count_arg(count, "count"), 1));
  SEXP out = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"words", "count", ""}));
  sets.words = (uint64_t *)set_doubles(out, 0, subset_words(sets));
  *set_doubles(out, 1, 1) = (double)sets.count;
  draw_relabellings(index, stored, (uint64_t)count_arg(seed, "seed"), sets);
  UNPROTECT(1);
  return out;
}

static subsets subsets_arg(SEXP value, ptrdiff_t rows) {
  subsets sets = subsets_of(rows, count_field(value, "count"));
  sets.words = (uint64_t *)doubles_field(value, "words", subset_words(sets));
  return sets;
}

SEXP r_kernel_subset_sums(SEXP program, SEXP x, SEXP own, SEXP sets) {
  const sample rows = sample_arg(x, ANY_SIZE, "x");
  const subsets chosen = subsets_arg(sets, rows.rows);
  SEXP out = PROTECT(Rf_allocVector(REALSXP, chosen.count));
  kernel_subset_sums(kernel_arg(program, rows.cols), rows, doubles_arg(own, rows.rows, "own"),
                     chosen, REAL(out));
  UNPROTECT(1);
  return out;
}

SEXP r_decay_subset_sums(SEXP decay, SEXP sets) {
  const const_matrix steps = matrix_arg(decay, ANY_SIZE, 1, "decay");
  const subsets chosen = subsets_arg(sets, steps.rows);
  SEXP out = PROTECT(Rf_allocVector(REALSXP, chosen.count));
  decay_subset_sums(steps.values, chosen, REAL(out));
  UNPROTECT(1);
  return out;
}

SEXP r_shuffled_group_sums(SEXP program, SEXP x, SEXP sizes, SEXP count, SEXP seed) {
  const sample rows = sample_arg(x, ANY_SIZE, "x");
  const const_matrix groups = matrix_arg(sizes, ANY_SIZE, 1, "sizes");
  double left = (double)rows.rows;
  for (ptrdiff_t g = 0; g < groups.rows; g++) {
    left -= groups.values[g];
    if (!(groups.values[g] >= 0 && left >= 0)) {
      raise_malformed("sizes");
    }
  }
  matrix sums;
  SEXP out = PROTECT(new_matrix(groups.rows, count_arg(count, "count"), &sums));
  shuffled_group_sums(kernel_arg(program, rows.cols), rows, groups.values,
                      (uint64_t)count_arg(seed, "seed"), sums);
  UNPROTECT(1);
  return out;
}

SEXP r_block_sums(SEXP program, SEXP x, SEXP y, SEXP blocks, SEXP count) {
  const sample rows = sample_arg(x, ANY_SIZE, "x"), cols = sample_arg(y, rows.cols, "y");
  const ptrdiff_t size = count_arg(count, "count");
  if (Rf_xlength(blocks) != cols.rows) {
    raise_malformed("blocks");
  }
  matrix sums;
  SEXP out = PROTECT(new_matrix(rows.rows, size, &sums));
  gram_block_sums(kernel_arg(program, rows.cols), rows, cols, index_arg(blocks, size, "blocks"),
                  sums);
  UNPROTECT(1);
  return out;
}

/* `side` is list(program, points). */
static const_matrix centred_gram(SEXP side, ptrdiff_t rows) {
  const sample x = sample_arg(list_field(side, "points"), ANY_SIZE, "points");
  if (rows != ANY_SIZE && rows != x.rows) {
    raise_malformed("points");
  }
  const matrix entries = alloc_matrix(x.rows, x.rows);
  gram_symmetric(kernel_arg(list_field(side, "program"), x.cols), x, entries);
  double_centre(entries);
  return read_only(entries);
}

SEXP r_hsic_sums(SEXP x, SEXP y, SEXP count, SEXP seed, SEXP cyclic) {
  const const_matrix a = centred_gram(x, ANY_SIZE), b = centred_gram(y, a.rows);
  SEXP out = PROTECT(Rf_allocVector(REALSXP, count_arg(count, "count")));
  permuted_products(a, b, (uint64_t)count_arg(seed, "seed"), flag_arg(cyclic, "cyclic"),
                    XLENGTH(out), REAL(out));
  UNPROTECT(1);
  return out;
}
