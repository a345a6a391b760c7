# Chooses the kernel and lambda of a transition operator, for the sake of its spectrum.

# These `rows` of the pairs as pairs of their own, with `folds`.
some_pairs <- function(pairs, rows, dependence) {
  touched <- distinct_rows(cbind(pairs$from[rows], pairs$to[rows]))
  list(states = rows_of(pairs$states, touched$rows), from = touched$at[, 1L], to = touched$at[, 2L],
       weights = as_weights(pairs$weights[rows], length(rows)),
       folds = pair_folds(pairs, pairs$states, rows, dependence))
}

# Folds of positions among `rows`, which are spread over the pairs.
pair_folds <- function(pairs, states, rows, dependence) {
  group <- find_duplicates(rows_of(states, pairs$from[rows]), rows_of(states, pairs$to[rows]),
                           pairs$weights[rows])$group
  row_folds(new_rows(count = length(rows), group = if (all(group == 1L)) seq_along(rows) else group,
                     dependence = dependence * length(rows) / row_count(pairs)))
}

design_folds <- function(design, columns, dependence) {
  if (is_streamed(design)) {
    return(dependence)
  }
  pair_folds(design, list(values = design$points, columns = columns), held_rows(design), dependence)
}

# Returns the `kernel`, whether a bandwidth was `chosen`, and if lambda is still to be chosen, a
# guess at it and the partials of the `targets` that will choose it. `state` is as from
# choose_state().
tune_kernel <- function(requested, pairs, state, dependence, request) {
  chosen <- if (!is_resolved(requested)) "bandwidth"
  if (is.null(chosen) && !is.null(request$lambda)) {
    return(list(kernel = resolve_on(requested, pairs$states)))
  }
  n <- row_count(pairs)
  trial <- some_pairs(pairs, held_rows(pairs, clamp(n %/% 16L, max_vamp_rows * c(1, 8))),
                      dependence)
  targets <- next_targets(trial, state, request$center)
  states <- trial$states
  view <- filtered_view(state, states)
  trial$states <- view_states(view, states)
  if (n < 2L * fold_count) requested <- resolve_on(requested, trial$states)
  # First needed once any slow functions have joined the targets, and then the same at every width.
  trial_targets <- lazily(bound_targets(targets, list(points = states$values, to = trial$to)))
  risks <- function(kernel) {
    design <- new_design(kernel, trial$states, trial$weights, request$center, trial$from)
    nystrom <- trial_nystrom(design, min(request$control$max_pivots,
                                         vamp_pivots + ncol(design$points)), request$control)
    path <- fold_risks(nystrom, design, trial$folds, trial_targets(), request, by = 0.5)
    risk <- rowMeans(path$risks)
    list(score = min(risk), lambda = path$lambda[which.min(risk)] * length(trial$from) / n)
  }
  # Overlapping windows have singular functions that say nothing.
  best <- if (state$delays == 1L) best_vamp_width(requested, trial, request)
  if (isFALSE(best$is_deterministic)) {
    targets <- c(targets, slow_targets(best, view, states$columns))
    if (is.null(request$lambda) && n > always_dense_rows) best$lambda <- risks(best$kernel)$lambda
  } else {
    is_filtered <- !is.null(state[["filters"]])
    best <- tune_width(resolve_on(requested, trial$states), free_leaves(requested), risks,
                       c(if (is_filtered) linear_factor, narrowing_factors),
                       (1 + 2 * strong_evidence * is_filtered) / length(trial$from),
                       function(last, misses) misses == 2L)
  }
  list(kernel = mapped_kernel(best$kernel, view, states$columns), lambda = best[["lambda"]],
       targets = targets, chosen = chosen, view = view, seen_by = best$kernel)
}

# So wide a kernel is all but linear. Where that is enough, powers of a mode that is seen through
# noise would only mix with it.
linear_factor <- 256

bound_targets <- function(partials, part) {
  cached_targets(bind_targets(lapply(partials, new_targets, part)), length(part$to))
}

# Partials for the next observation, as the kernel sees it.
next_targets <- function(pairs, state, center) {
  newest <- seq_len(ncol(pairs$states$values) %/% state$delays)
  successors <- select_columns(rows_of(pairs$states, pairs$to), newest)
  if (is.null(state$view)) {
    targets <- observation_targets(successors, pairs$weights, center)
    return(if (is.null(state[["filters"]])) targets else targets[1L])
  }
  seen <- one_hot(view_states(state$view, successors))
  limits <- column_limits(numeric_sample(seen))
  list(partial(viewed_outputs, state$view, successors$columns, limits, center * colMeans(seen),
               apply(seen, 2L, function(values) nonzero_root(stats::var(values)))))
}

viewed_outputs <- function(part, rows, view, columns, limits, level, sizes) {
  successors <- list(values = part_outputs(part, rows, seq_along(columns$units)), columns = columns)
  seen <- clip_numeric_columns(numeric_sample(one_hot(view_states(view, successors))), limits)
  scale_columns(shift_columns(seen$values, -level), 1 / sizes)
}

# A partial for the singular functions of a vamp_trial() that held-out pairs bear out. Each is in
# units of its error, so that the slowest count as much as any.
slow_targets <- function(trial, view, columns) {
  kept <- which(trial[["errors"]] < 1)
  if (length(kept) > 0L) {
    mixing <- diag(1 / sqrt(trial$errors), length(trial$errors))[, kept, drop = FALSE]
    list(partial(function_outputs, mix_expansion(trial$functions(), mixing), view, columns))
  }
}

function_outputs <- function(part, rows, functions, view, columns) {
  successors <- list(values = part_outputs(part, rows), columns = columns)
  evaluate_expansion(functions, view_states(view, successors)$values)
}

# For the sake of its spectrum, a fit may exceed the least held-out risk by this share.
risk_slack <- 0.05

# Chooses lambda. `problem` has the pairs' `row_lag` and `dependence`, and functions that give their
# `folds` and `targets`.
tune_transition <- function(nystrom, design, request, problem, dense) {
  path <- fold_risks(nystrom, design, problem$folds(), problem$targets(), request, by = 0.25,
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
                                   path$lambda[lower], effective_rows(design) / problem$row_lag)]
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

least_slow_modulus <- 0.5

slow_modes <- function(koopman, count, above) {
  utils::head(which(Im(koopman$values) >= 0 & Mod(koopman$values) > above & koopman$position > 0L),
              count)
}

# Shrinkage enters the risk at second order, but an eigenvalue at first: by the share of the mode
# that the filter removes. So the ridge that predicts best is too large for slow timescales. Returns
# a position in `lambda`, which runs down from the model's own.
first_unbiased <- function(model, variances, filter, lambda, effective) {
  koopman <- model$koopman
  slow <- slow_modes(koopman, 3L, least_slow_modulus)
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
