# For the sake of its spectrum, a fit may exceed the least held-out risk by this share.
risk_slack <- 0.05

# Chooses lambda for a transition operator.
tune_transition <- function(basis, design, request, task, dense) {
  problem <- task$problem(seq_along(design$from))
  folds <- if (is_streamed(design)) task$reach else problem$folds
  path <- fold_risks(basis, design, folds, problem$targets, request, by = 0.25,
                     both_squares = request$reversible)
  risk <- exp(rowMeans(path$risks))
  spectrum <- transition_spectrum(basis, design, path$moments, request$reversible)
  solve_at <- function(position, filter = unreduced(request$filter)) {
    model <- transition_model(spectrum, design, path$lambda[position], filter, dense)
    c(model, list(koopman = koopman_spectrum(model, request)))
  }
  # Directions that add next to nothing to predictions still add noise to the spectrum.
  first <- which(risk <= min(risk) * (1 + min(1e-3, 50 / row_count(design))))[1L]
  too_risky <- c(0L, which(risk > (1 + risk_slack) * min(risk)), length(risk) + 1L)
  lower <- first:(min(too_risky[too_risky > first]) - 1L)
  model <- solve_at(first)
  position <- lower[first_unbiased(model, spectrum$values, unreduced(request$filter),
                                   path$lambda[lower], task$effective)]
  if (position != first) model <- solve_at(position)
  # Four positions are a factor of 10.
  limit <- max(too_risky[too_risky < first])
  while (position - 4L > limit && follows_outliers(model, design, task$hop, request$control)) {
    position <- position - 4L
    model <- solve_at(position)
  }
  if (is_reduced_rank(request$filter)) model <- solve_at(position, request$filter)
  c(model, list(basis = basis, tuning = list2DF(list(lambda = path$lambda, risk = risk))))
}

slow_modes <- function(koopman, count, above) {
  utils::head(which(Im(koopman$values) >= 0 & Mod(koopman$values) > above & koopman$position > 0L),
              count)
}

# Shrinkage enters the risk at second order, but an eigenvalue at first: by the share of the mode
# that the filter removes. So the ridge that predicts best is too large for slow timescales. Returns
# a position in `lambda`, which runs down from the model's own.
first_unbiased <- function(model, variances, filter, lambda, effective) {
  koopman <- model$koopman
  slow <- slow_modes(koopman, 3L, 0.5)
  gains <- filter_gains(filter, variances, lambda)
  removed <- (1 - variances * gains)[gains[, 1L] > 0, , drop = FALSE]
  shares <- dual_vectors(koopman, slow) * eigenvectors(koopman, slow, "right")
  errors <- sqrt(pmax(1 - Mod(koopman$values[slow])^2, 0) / effective)
  min(which(colSums(Mod(crossprod(shares, removed)) > errors / 4) == 0L), length(lambda))
}

# A direction that only a few far states span costs no held-out risk, since those are never on both
# sides; but its eigenvalue is arbitrary, and may lead the spectrum.
follows_outliers <- function(model, design, hop, control) {
  modes <- koopman_modes(model, slow_modes(model$koopman, 2L, 0))
  # A constant, which is large near the eigenvalue 1, would hide where a function varies.
  modes$constants[] <- 0
  sums <- over_parts(design, rule(mode_concentration, modes_expansion(modes)), add_lists,
                     "Checking the slow modes", control)
  any(sums[[1L]]^2 / sums[[2L]] < min(10 * hop, row_count(design) / 40), na.rm = TRUE)
}

# For each mode, the sum of the pairs' shares of its square, and of those shares' squares.
mode_concentration <- function(part, functions) {
  sum_batches(length(part$from), function(rows) {
    parts <- evaluate_expansion(functions, design_points(part, rows))
    shares <- part$weights[rows] * squared_parts(parts)
    list(colSums(shares), colSums(shares^2))
  })
}
