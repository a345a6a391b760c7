# The response as location(x) + scale(x) * e, with an embedding for the law of e given x. Indicators
# of the response are steps in x where the noise is small; these three are smooth, and the scale
# follows quiet and noisy regions. Each is fitted to the leave-one-out errors of the one before.
fit_residual <- function(smoother, y, levels, reach) {
  design <- smoother$design
  rows <- seq_along(y)
  regress <- function(values) {
    level <- weighted_means(cbind(values), design$weights)
    stage <- fit_stage(smoother, function(rows) cbind(values[rows] - level))
    stage$expansion$intercept <- stage$expansion$intercept + level
    leverages <- stage_leverages(smoother, stage, rows)
    c(stage, list(leverages = leverages,
                  held_out = drop(held_out(stage$expansion, design$points, values, leverages))))
  }

  # Clipping keeps a wild value from dragging the location, but may cut off a real minority.
  candidates <- lapply(unique(list(clip_outliers(y), y)), regress)
  misses <- vapply(candidates, function(stage) sum(design$weights * abs(y - stage$held_out)), 0)
  location <- candidates[[which.min(misses)]]
  slack <- loo_slack(location$leverages)
  doubt <- new_doubt(smoother, location)
  inflation <- sqrt(1 + evaluate_doubt(doubt, design$points) / slack)
  # On the scale of roots, quiet regions count nearly as much as noisy ones.
  sizes <- clip_outliers(sqrt(abs(y - location$held_out) / inflation))
  unit <- max(sum(design$weights * sizes), 1e-6 * sqrt(diff(range(y))))
  # A row's error is also in its neighbours' errors, where it would seem to predict itself. Their
  # squared correlations with it sum to about h / (1 - h), so that much more of it is left out.
  echo <- pmin(location$leverages / slack, 1)
  smoother$left_out <- pmin(smoother$left_out * (1 + echo), (1 + smoother$left_out) / 2)
  size <- regress(sizes / unit)
  size_variance <- size$df * smoother$row_share
  scale <- size_from_root(size$held_out, unit, size_variance) * inflation

  errors <- (y - location$held_out) / scale
  shape <- new_marginal(errors, design$weights, levels)
  shape <- c(shape, fit_stage(smoother, function(rows) indicators(shape, errors[rows])))
  list(
    expansion = bind_expansions(list(location$expansion, size$expansion)), shape = shape,
    doubt = doubt, reach = reach, unit = unit, size_variance = size_variance,
    held_out = list(location = location$held_out, scale = scale)
  )
}

# A regression of roots, whose mean is 1, can reach zero. This bends it away by about its own error.
size_from_root <- function(root, unit, variance) {
  (unit * (root + sqrt(root^2 + variance)) / 2)^2
}

residual_state <- function(residual, values) {
  both <- evaluate_expansion(residual$expansion, values)
  location <- both[, 1L]
  size <- size_from_root(both[, 2L], residual$unit, residual$size_variance)
  inflation <- sqrt(1 + evaluate_doubt(residual$doubt, values))
  # Past the data a trend may go on or end, so its change since their edge is in doubt too.
  inside <- clamp_to_reach(values, residual$reach)
  outside <- which(rowSums(inside != values) > 0)
  edge <- evaluate_expansion(residual$expansion, inside[outside, , drop = FALSE])[, 1L]
  drift <- replace(numeric(length(location)), outside, abs(location[outside] - edge))
  list(
    location = location, scale = size * inflation + drift / 2,
    shape = threshold_state(residual$shape, evaluate_expansion(residual$shape$expansion, values)),
    # The direct part cannot follow the location out of the response's range.
    trust = size / (size + drift)
  )
}

# The variance of the fitted location at x, in units of the noise, as a Gaussian process would give
# it. It grows away from the data. Only the leading axes are kept; the rest of x's features count as
# if they lay along the next one.
new_doubt <- function(smoother, location) {
  spectrum <- smoother$spectrum
  leading <- utils::tail(seq_along(spectrum$values), 255L)
  next_value <- max(0, spectrum$values[-leading])
  share <- smoother$row_share
  list(
    expansion = bind_expansions(list(spectrum$mean, expansion_columns(spectrum$scores, leading))),
    gain = share / (spectrum$values[leading] + location$lambda),
    rest_gain = share / (next_value + location$lambda),
    mean_square = smoother$design$center * sum(spectrum$moments$sum^2)
  )
}

evaluate_doubt <- function(doubt, values) {
  as.vector(by_batches(nrow(values), function(rows) {
    points <- values[rows, , drop = FALSE]
    parts <- evaluate_expansion(doubt$expansion, points)
    sums <- parts^2 %*% rbind(0, cbind(doubt$gain, rep(1, length(doubt$gain))))
    squared_norm <- .Call(C_gram_diagonal, doubt$expansion$program, points) - 2 * parts[, 1L] +
      doubt$mean_square
    cbind(sums[, 1L] + doubt$rest_gain * pmax(squared_norm - sums[, 2L], 0))
  }))
}
