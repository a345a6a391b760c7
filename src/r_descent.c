/* The binding to the objective of the descent on a kernel. */
#include "block_risks.h"
#include "host.h"
#include "kernel_slopes.h"
#include "r_entries.h"
#include "r_kernel.h"
#include "square_sums.h"

static risk_term term_arg(SEXP value, ptrdiff_t rows, ptrdiff_t groups) {
  SEXP lasts = list_field(value, "lasts");
  const ridge_problem problem = {.targets = matrix_field(value, "targets", rows, ANY_SIZE),
                                 .ridge = doubles_field(value, "ridge", rows),
                                 .weights = doubles_field(value, "weights", rows),
                                 .centred = flag_field(value, "center"),
                                 .lasts = index_arg(lasts, rows, "lasts"),
                                 .clusters = Rf_xlength(lasts)};
  for (ptrdiff_t c = 0; c < problem.clusters; c++) {
    if (problem.lasts[c] >= (c + 1 < problem.clusters ? problem.lasts[c + 1] : rows)) {
      raise_malformed("lasts");
    }
  }
  return (risk_term){problem, *indices_field(value, "group", 1, groups),
                     number_field(value, "share"), number_field(value, "floor")};
}

static risk_block block_arg(SEXP value, ptrdiff_t cols, const risk_sum *sum) {
  const sample x = sample_arg(list_field(value, "x"), cols, "x");
  SEXP list = list_field(value, "terms");
  const ptrdiff_t side = x.rows + SQUARE_MARGIN;
  if (TYPEOF(list) != VECSXP || x.rows == 0 || sum->squares.rows < side * side) {
    raise_malformed("blocks");
  }
  risk_term *terms = host_alloc(XLENGTH(list), sizeof(risk_term));
  for (R_xlen_t t = 0; t < XLENGTH(list); t++) {
    terms[t] = term_arg(VECTOR_ELT(list, t), x.rows, sum->groups);
  }
  return (risk_block){x, terms, XLENGTH(list)};
}

/* The fields of risk_slopes, and the `sizes` of each step's part of `kernel`. It overwrites
 * `scratch`. */
SEXP r_block_risks(SEXP program, SEXP blocks, SEXP ridges, SEXP scratch, SEXP with_metrics) {
  const const_matrix squares = matrix_arg(scratch, ANY_SIZE, ANY_SIZE, "scratch");
  const const_matrix groups = matrix_arg(ridges, ANY_SIZE, 1, "ridges");
  if (TYPEOF(blocks) != VECSXP || XLENGTH(blocks) == 0 || squares.cols < BLOCK_SQUARES) {
    raise_malformed("blocks");
  }
  risk_block *all = host_alloc(XLENGTH(blocks), sizeof(risk_block));
  const risk_sum sum = {all, XLENGTH(blocks), groups.rows, groups.values,
                        (matrix){REAL(scratch), squares.rows, squares.cols, squares.rows}};
  for (ptrdiff_t b = 0; b < sum.count; b++) {
    all[b] = block_arg(VECTOR_ELT(blocks, b), b == 0 ? ANY_SIZE : all[0].x.cols, &sum);
  }
  const kernel *k = kernel_arg(program, all[0].x.cols);
  const bool has_metrics = flag_arg(with_metrics, "with_metrics") && slope_count(k->steps) > 0;
  const ptrdiff_t width = has_metrics ? plain_width(&k->steps[0].leaf) : 0;

  SEXP out = PROTECT(
      Rf_mkNamed(VECSXP, (const char *[]){"value", "ridges", "kernel", "metrics", "sizes", ""}));
  double *sizes = set_doubles(out, 4, k->length);
  ptrdiff_t total = 0;
  for (int s = 0; s < k->length; s++) {
    total += slope_count(&k->steps[s]);
    sizes[s] = (double)slope_count(&k->steps[s]);
  }
  risk_slopes slopes = {.metric_width = width};
  slopes.value = set_matrix(out, 0, 1, sum.count);
  slopes.ridges = set_matrix(out, 1, sum.groups, sum.count);
  slopes.kernel = set_matrix(out, 2, total, sum.count);
  slopes.metrics = set_matrix(out, 3, width * width, sum.count);
  raise_unless_ok(block_risks(k, &sum, &slopes));
  UNPROTECT(1);
  return out;
}
