# The response as location(x) + scale(x) * e, with an embedding for the law of e given x. Indicators
# of the response are steps in x where the noise is small; these three are smooth, and the scale
# follows quiet and noisy regions. Each is fitted to the leave-one-out errors of the one before.
# Returns the `residual` part of the law, and where it has `placed` the rows.
fit_residual <- function(path, column, levels, range) {
  design <- path$design
  weights <- design$weights
  rows <- smoother_rows(path, column, seq_along(weights))
  y <- rows$y

  # Clipping keeps a wild value from dragging the location, but may cut off a real minority.
  clipped <- outlier_limits(y)
  choices <- c(if (any(clamp(y, clipped) != y)) list(clipped), list(c(-Inf, Inf)))
  stages <- regress_centred(path, lapply(choices, function(limits) clamp(y, limits)),
                             lapply(choices, function(limits) {
                               partial(clipped_values, column, limits, 0)
                             }))
  stages <- Map(function(stage, limits) c(stage, list(limits = limits)), stages, choices)
  fits <- lapply(stages, held_out_location, rows)
  best <- which.min(vapply(fits, function(fit) sum(weights * abs(y - fit$location)), 0))
  residual <- list(location = stages[[best]], doubt = new_doubt(path, stages[[best]]),
                   range = range)
  placed <- with_error_sizes(fits[[best]], residual, rows)

  share <- 1 / effective_count(path$rows)
  path$rows$left_out <- placed$left_out
  limits <- outlier_limits(placed$sizes)
  sizes <- clamp(placed$sizes, limits)
  residual$unit <- max(sum(weights * sizes), 1e-6 * sqrt(diff(range(y))))
  size <- regress_centred(path, list(sizes / residual$unit), list(
    partial(error_sizes, column, residual$location$expansion, limits, residual$unit)
  ))[[1L]]
  residual$size <- c(size, list(limits = limits))
  residual$size_variance <- size$df * share
  placed <- held_out_places(residual, rows, placed)

  errors <- (y - placed$location) / placed$scale
  shape <- new_marginal(errors, weights, levels)
  targets <- new_targets(
    partial(error_indicators, column, residual[c("location", "size", "unit", "size_variance")],
         shape[c("thresholds", "shares")]),
    design, function(rows) indicators(shape, errors[rows])
  )
  residual$shape <- c(shape, fit_stages(path, list(targets))[[1L]])
  list(residual = residual, placed = placed)
}

# fit_stages() for vectors of `values` that are not centred, each with its rule.
regress_centred <- function(path, values, partials) {
  levels <- lapply(values, function(own) weighted_means(cbind(own), path$design$weights))
  stages <- fit_stages(path, Map(function(own, streamed, level) {
    known_targets(cbind(own - level), partial(shifted_partial, streamed, -level))
  }, values, partials, levels))
  Map(function(stage, level) {
    stage$expansion$intercept <- stage$expansion$intercept + level
    stage
  }, stages, levels)
}

held_out_location <- function(stage, rows) {
  leverages <- rows$left_out * rows$influence(stage)
  list(location = drop(held_out(evaluate_expansion(stage$expansion, rows$points), clamp(rows$y, stage$limits),
                                leverages)),
       leverages = leverages)
}

with_error_sizes <- function(placed, residual, rows) {
  slack <- loo_slack(placed$leverages)
  placed$inflation <- sqrt(1 + evaluate_doubt(residual$doubt, rows$points) / slack)
  # On the scale of roots, quiet regions count nearly as much as noisy ones.
  placed$sizes <- sqrt(abs(rows$y - placed$location) / placed$inflation)
  # A row's error is also in its neighbours' errors, where it would seem to predict itself. Their
  # squared correlations with it sum to about h / (1 - h), so that much more of it is left out.
  echo <- pmin(placed$leverages / slack, 1)
  placed$left_out <- pmin(rows$left_out * (1 + echo), (1 + rows$left_out) / 2)
  placed
}

# The `location` and `scale` of left_out_rows(), and the weight `left_out` of the later stages.
held_out_places <- function(residual, rows, placed = NULL) {
  placed <- placed %||% with_error_sizes(held_out_location(residual$location, rows), residual, rows)
  size <- residual$size
  roots <- held_out(evaluate_expansion(size$expansion, rows$points), clamp(placed$sizes, size$limits) / residual$unit,
                    placed$left_out * rows$influence(size))
  placed$scale <- size_from_root(drop(roots), residual$unit, residual$size_variance) *
    placed$inflation
  placed
}

# The targets of the later stages as rules. Among so many rows as a stream has, leaving one out
# changes nothing.
error_sizes <- function(part, rows, column, location, limits, unit) {
  fitted <- evaluate_expansion(location, design_points(part, rows))
  clamp(sqrt(abs(part_outputs(part, rows, column) - fitted)), limits) / unit
}

error_indicators <- function(part, rows, column, residual, shape) {
  fitted <- evaluate_together(lapply(residual[c("location", "size")], `[[`, "expansion"),
                              design_points(part, rows))
  indicators(shape, (part_outputs(part, rows, column) - fitted$location) /
               size_from_root(fitted$size, residual$unit, residual$size_variance))
}

# A regression of roots, whose mean is 1, can range zero. This bends it away by about its own error.
size_from_root <- function(root, unit, variance) {
  (unit * (root + sqrt(root^2 + variance)) / 2)^2
}

# `fitted` holds each stage's expansion at these `values`.
residual_state <- function(residual, values, fitted) {
  location <- fitted$location[, 1L]
  size <- size_from_root(fitted$size[, 1L], residual$unit, residual$size_variance)
  inflation <- sqrt(1 + doubt_at(residual$doubt, values, fitted$doubt))
  # Past the data a trend may go on or end, so its change since their edge is in doubt too.
  inside <- clamp_to_range(values, residual$range)
  outside <- which(rowSums(inside != values) > 0)
  edge <- evaluate_expansion(residual$location$expansion, inside[outside, , drop = FALSE])[, 1L]
  drift <- replace(numeric(length(location)), outside, abs(location[outside] - edge))
  list(
    location = location, scale = size * inflation + drift / 2,
    shape = threshold_state(residual$shape, fitted$shape),
    # The direct part cannot follow the location out of the response's range.
    trust = size / (size + drift)
  )
}

# The variance of the fitted location at x, in units of the noise, as a Gaussian process would give
# it. It grows away from the data. Only the leading axes are kept; the rest of x's features count as
# if they lay along the next one.
new_doubt <- function(path, location) {
  spectrum <- path$spectrum
  leading <- utils::tail(seq_along(spectrum$values), 255L)
  next_value <- max(0, spectrum$values[-leading])
  share <- 1 / effective_count(path$rows)
  list(
    expansion = bind_expansions(list(spectrum$mean, expansion_columns(spectrum$scores, leading))),
    filtered = share / (spectrum$values[leading] + location$lambda),
    rest = share / (next_value + location$lambda),
    mean_square = path$design$center * sum(spectrum$moments$sum^2)
  )
}

evaluate_doubt <- function(doubt, values) {
  as.vector(by_batches(nrow(values), function(rows) {
    points <- values[rows, , drop = FALSE]
    cbind(doubt_at(doubt, points, evaluate_expansion(doubt$expansion, points)))
  }))
}

# `parts` is the doubt's expansion at the `points`.
doubt_at <- function(doubt, points, parts) {
  sums <- parts^2 %*% rbind(0, cbind(doubt$filtered, rep(1, length(doubt$filtered))))
  squared_norm <- .Call(C_gram_diagonal, doubt$expansion$program, points) - 2 * parts[, 1L] +
    doubt$mean_square
  sums[, 1L] + doubt$rest * pmax(squared_norm - sums[, 2L], 0)
}
