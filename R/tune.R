max_output_features <- 64L
max_loo_rows <- 20000L

# Leave-one-out risk in the output kernel's norm, along a path of lambdas. `outputs` is a space with
# `rows`, the output of each row of the design, and `groups`, as from copy_groups().
tune_lambda <- function(spectrum, design, outputs, control) {
  total <- sum(spectrum$values)
  lambda <- (if (total > 0) total else 1) * 10^seq(2, -10, by = -0.25)
  gains <- filter_gains(spectrum$values, lambda)

  basis <- low_rank_basis(outputs, 1e-10 * outputs$size, max_output_features, control)
  targets <- function(rows) {
    basis_features(basis, outputs$points[outputs$rows[rows], , drop = FALSE])
  }
  covariance <- score_covariance(spectrum$scores, design, targets, control)
  left_out <- group_totals(design$weights, outputs$groups)

  scored <- spread_rows(length(design$from), max_loo_rows)
  risks <- lapply(split(scored, (seq_along(scored) - 1L) %/% 2048L), function(rows) {
    .Call(C_loo_risks, list(
      scores = evaluate_expansion(spectrum$scores, design_points(design, rows)),
      targets = targets(rows) - rep(covariance$mean, each = length(rows)),
      cross = covariance$cross,
      weights = design$weights[rows],
      left_out = left_out[rows],
      center = design$center
    ), gains)
  })
  risk <- Reduce(`+`, risks) / sum(design$weights[scored])
  if (!any(is.finite(risk))) {
    abort("One row has nearly all the {.arg weights}, so leaving it out cannot choose",
          "{.arg lambda}. Give {.arg lambda}.")
  }
  list2DF(list(lambda = lambda, risk = risk))
}

group_totals <- function(weights, groups) {
  if (is.null(groups)) {
    return(weights)
  }
  rowsum(weights, groups, reorder = FALSE)[match(groups, unique(groups))]
}
