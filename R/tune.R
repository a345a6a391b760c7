max_tuning_features <- 64L
max_loo_rows <- 10000L

# One decomposition, ready to regress any targets on the inputs at any lambda. It holds the scores
# of the rows over which leave-one-out errors are averaged. `row_share` is one over the effective
# number of observations.
new_smoother <- function(spectrum, design, settings, left_out, max_rows = max_loo_rows, by = 0.25) {
  lambda <- settings$lambda %||% lambda_grid(sum(spectrum$values), design, by, 10)
  rows <- spread_rows(length(design$from), max_rows)
  gains <- filter_gains(settings$filter, spectrum$values, lambda)
  batches <- lapply(row_batches(length(rows)), function(positions) {
    batch <- rows[positions]
    scores <- evaluate_expansion(spectrum$scores, design_points(design, batch))
    list(rows = batch, scores = scores, influence = score_influence(scores, gains, design))
  })
  list(
    spectrum = spectrum, design = design, control = settings$control, lambda = lambda,
    gains = gains, rows = rows, batches = batches, left_out = left_out,
    row_share = sum(design$weights * left_out)
  )
}

# From far above the `total` variance of the features to so many `decades` below it.
lambda_grid <- function(total, space, by, decades) {
  if (has_inner_product(space$program)) decades <- 16
  (if (total > 0) total else 1) * 10^seq(2, -decades, by = -by)
}

# The effective degrees of freedom at this position on the path.
smoother_df <- function(smoother, position) {
  smoother$design$center + sum(smoother$gains[, position] * smoother$spectrum$values)
}

# The leave-one-out squared error of `targets(rows)` at each lambda, and their `covariance` with the
# scores.
loo_path <- function(smoother, targets) {
  design <- smoother$design
  covariance <- score_covariance(smoother$spectrum$scores, design, targets, smoother$control)
  risks <- lapply(smoother$batches, function(batch) {
    rows <- batch$rows
    .Call(C_loo_risks, list(
      scores = batch$scores,
      targets = shift_columns(targets(rows), -covariance$mean),
      cross = covariance$cross,
      weights = design$weights[rows],
      leverages = smoother$left_out[rows] * batch$influence
    ), smoother$gains)
  })
  risk <- Reduce(`+`, risks) / sum(design$weights[smoother$rows])
  if (!any(is.finite(risk))) {
    abort("One row has nearly all the {.arg weights}, so leaving it out cannot choose",
          "{.arg lambda}. Give {.arg lambda}.")
  }
  list(risk = risk, covariance = covariance)
}

# The geometric mean over groups of targets, so that the noisiest does not drown the others.
# The floor keeps a constant group from zeroing it.
tuning_path <- function(smoother, groups) {
  risks <- lapply(groups, function(targets) pmax(loo_path(smoother, targets)$risk, 1e-100))
  list2DF(list(lambda = smoother$lambda, risk = Reduce(`*`, risks)^(1 / length(risks))))
}

# The function from rows of a design to the features of their outputs, which are `rows` of `space`.
output_features <- function(space, rows, max_features, control) {
  basis <- low_rank_basis(space, 1e-11 * space$size, max_features, control)
  function(wanted) {
    basis_features(basis, space$points[rows[wanted], , drop = FALSE], control$max_memory)
  }
}
