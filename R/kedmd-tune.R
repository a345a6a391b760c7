# What a kedmd() is tuned for. `on_rows(rows)` gives those pairs' `folds`, `weights` and `targets`,
# and `effective` is the number of pairs that do not overlap.
transition_problem <- function(pairs, series, window, row_lag, request) {
  dependence <- window_span(window) + row_lag - 1
  on_rows <- function(rows) {
    weights <- as_weights(pairs$weights[rows], length(rows))
    part <- list(points = pairs$states$values, to = pairs$to[rows])
    newest <- part_outputs(part, seq_along(rows), seq_along(series$columns$units))
    successors <- list(values = newest, columns = series$columns)
    partials <- observation_targets(successors, weights, request$center)
    list(folds = pair_folds(pairs, pairs$states, rows, dependence), weights = weights,
         targets = cached_targets(bind_targets(lapply(partials, new_targets, part)), length(rows)))
  }
  list(on_rows = on_rows, row_lag = row_lag, dependence = dependence,
       effective = effective_rows(pairs) / row_lag)
}

# Folds of positions among `rows`, which are spread over the pairs.
pair_folds <- function(pairs, states, rows, dependence) {
  group <- find_duplicates(rows_of(states, pairs$from[rows]), rows_of(states, pairs$to[rows]),
                           pairs$weights[rows])$group
  row_folds(new_rows(count = length(rows), group = if (all(group == 1L)) seq_along(rows) else group,
                     dependence = dependence * length(rows) / row_count(pairs)))
}

# Returns the `kernel`, a guess at `lambda`, and whether a bandwidth was `chosen`.
tune_kernel <- function(requested, pairs, problem, request) {
  start <- resolve_on(requested, pairs$states)
  n <- row_count(pairs)
  is_free <- !is_resolved(requested) && n >= 2L * fold_count
  needs_guess <- is.null(request$lambda) && n > always_dense_rows
  if (!is_free && !needs_guess) {
    return(list(kernel = start, chosen = if (!is_resolved(requested)) "bandwidth"))
  }
  rows <- held_rows(pairs, min(max(n %/% 8L, 5000L), 100000L))
  states <- rows_of(pairs$states, pairs$from[rows])
  trial <- c(problem$on_rows(rows), list(states = states, max_pivots = trial_pivots))
  best <- search_width(requested, start, trial, request, function(risks) min(rowMeans(risks)))
  list(kernel = best$kernel,
       lambda = best$lambda[which.min(rowMeans(best$risks))] * length(rows) / n,
       chosen = if (is_free) "bandwidth")
}

# For the sake of its spectrum, a fit may exceed the least held-out risk by this share.
risk_slack <- 0.05

# Chooses lambda for a transition operator.
tune_transition <- function(nystrom, design, request, problem, dense) {
  held <- problem$on_rows(held_rows(design))
  folds <- if (is_streamed(design)) problem$dependence else held$folds
  path <- fold_risks(nystrom, design, folds, held$targets, request, by = 0.25,
                     both_squares = request$reversible)
  risk <- exp(rowMeans(path$risks))
  spectrum <- transition_spectrum(nystrom, design, path$moments, request$reversible)
  solve_at <- function(position, filter = unreduced(request$filter)) {
    request$filter <- filter
    transition_model(spectrum, design, path$lambda[position], request, dense)
  }
  # Directions that add next to nothing to predictions still add noise to the spectrum.
  first <- which(risk <= min(risk) * (1 + min(1e-3, 50 / row_count(design))))[1L]
  too_risky <- c(0L, which(risk > (1 + risk_slack) * min(risk)), length(risk) + 1L)
  lower <- first:(min(too_risky[too_risky > first]) - 1L)
  model <- solve_at(first)
  position <- lower[first_unbiased(model, spectrum$values, unreduced(request$filter),
                                   path$lambda[lower], problem$effective)]
  if (position != first) model <- solve_at(position)
  # Four positions are a factor of 10.
  limit <- max(too_risky[too_risky < first])
  while (position - 4L > limit &&
           follows_outliers(model, design, problem$row_lag, request$control)) {
    position <- position - 4L
    model <- solve_at(position)
  }
  if (is_reduced_rank(request$filter)) model <- solve_at(position, request$filter)
  c(model, list(nystrom = nystrom, tuning = list2DF(list(lambda = path$lambda, risk = risk))))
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
  filtered <- filter_values(filter, variances, lambda)
  removed <- (1 - variances * filtered)[filtered[, 1L] > 0, , drop = FALSE]
  shares <- dual_vectors(koopman, slow) * eigenvectors(koopman, slow, "right")
  errors <- sqrt(pmax(1 - Mod(koopman$values[slow])^2, 0) / effective)
  min(which(colSums(Mod(crossprod(shares, removed)) > errors / 4) == 0L), length(lambda))
}

# A direction that only a few far states span costs no held-out risk, since those are never on both
# sides; but its eigenvalue is arbitrary, and may lead the spectrum.
follows_outliers <- function(model, design, row_lag, control) {
  modes <- koopman_modes(model, slow_modes(model$koopman, 2L, 0))
  # A constant, which is large near the eigenvalue 1, would hide where a function varies.
  modes$constants[] <- 0
  sizes <- over_chunks(design, partial(mode_sizes, modes_expansion(modes)), add_mode_sizes,
                       "Checking the slow modes", control)
  any(sizes$squares^2 / sizes$fourths < min(10 * row_lag, row_count(design) / 40), na.rm = TRUE)
}
