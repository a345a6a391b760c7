# One random step of a fit: its mean, plus the error of that estimate, plus noise.

pool_size <- 4096L

# Each serves twice, with either sign.
error_draws <- 16L

# What drawing a step takes:
#   mean       the expansion of the next observations' means, one-hot; then of each draw of the
#              numeric ones' estimation error, from a wild bootstrap
#   residuals  leave-one-out, of a pool of training pairs; and `keys`, which say how alike those are
new_simulator <- function(fit) {
  if (!is.null(fit[["cache"]]$simulator)) {
    return(fit$cache$simulator)
  }
  regression <- as_regression(fit)
  design <- regression$design
  is_bounded <- !has_inner_product(design$program)
  rows <- held_rows(design, pool_size)
  covariance <- next_covariance(fit)
  upcoming <- next_observations(design, rows, next_count(fit), fit$differences)
  targets <- one_hot(clip_numeric_columns(upcoming, limits = covariance$limits))
  simulator <- list(source = rep(seq_len(ncol(upcoming$values)),
                                 pmax(lengths(upcoming$columns$levels), 1L)),
                    numeric = !is_factor_column(upcoming$columns), supports = series_supports(fit))
  mean <- next_means(fit, covariance)

  pool <- design_rows(design, rows)
  states <- design_points(design, rows)
  fitted <- evaluate_expansion(mean, states)
  # A row of a stream's sample stands for many.
  held_share <- length(fit$design$from) / row_count(fit$design)
  pool$weights <- pool$weights * held_share
  residuals <- targets - held_out(fitted, targets, leverages(regression, rows, pool$weights), 0.2)
  simulator$residuals <- residuals[, simulator$numeric[simulator$source], drop = FALSE]
  errors <- estimation_errors(fit, pool, simulator$residuals, length(design$from) / held_share)
  simulator$mean <- bind_expansions(list(mean, errors))
  if (is_bounded) {
    simulator[c("range", "slopes")] <- list(state_range(fit), linear_slopes(states, fitted))
  }

  keys <- likeness_keys(fit, states, fitted, fit$series$values[fit$rows[pool$from], , drop = FALSE])
  spreads <- .Call(C_column_spreads, keys, seq_len(ncol(keys)))$spreads
  scale <- ifelse(spreads > 0, 1 / spreads, 0)
  c(simulator, list(keys = t(scale_columns(keys, scale)), scale = scale,
                    cuts = cumsum(pool$weights)[-length(rows)] / sum(pool$weights),
                    tries = as.integer(min(max(length(rows) %/% 25L, 2L), 48L))))
}

# The covariance of the features with the next observations, one-hot, and the `limits` at which
# those were clipped: a wild value, such as a code for "missing", would otherwise shift every
# forecast.
next_covariance <- function(fit) {
  if (!is.null(fit[["cache"]]$upcoming)) {
    return(fit$cache$upcoming)
  }
  design <- regression_design(fit)
  upcoming <- next_observations(design, held_rows(design), next_count(fit), fit$differences)
  limits <- if (!has_inner_product(design$program)) column_limits(upcoming, 100)
  c(observable_covariance(fit, one_hot(clip_numeric_columns(upcoming, limits = limits)),
                          partial(clipped_next, next_count(fit), fit$differences, limits)),
    list(limits = limits))
}

clipped_next <- function(part, rows, count, differences, limits) {
  one_hot(clip_numeric_columns(next_observations(part, rows, count, differences), limits = limits))
}

next_means <- function(fit, covariance = next_covariance(fit)) {
  mix_expansion(fit$operator$scores, covariance$cross, covariance$mean)
}

# Past the training range a kernel's fit is arbitrary, so there the means go on along those slopes.
step_predictions <- function(simulator, states) {
  if (is.null(simulator$range)) {
    return(evaluate_expansion(simulator$mean, states))
  }
  inside <- clamp_to_range(states, simulator$range)
  predictions <- evaluate_expansion(simulator$mean, inside)
  means <- seq_along(simulator$source)
  outside <- which(rowSums(states != inside) > 0)
  predictions[outside, means] <- predictions[outside, means] +
    (states - inside)[outside, , drop = FALSE] %*% simulator$slopes
  predictions
}

# The regressions of the pool's residuals under random signs, scaled up from the pool to all `n`
# pairs.
estimation_errors <- function(fit, pool, residuals, n) {
  count <- nrow(residuals)
  signs <- matrix(sign(uniforms(count * error_draws, 0L) - 0.5), count) * sqrt(n / count)
  columns <- seq_len(ncol(residuals))
  flipped <- residuals[, rep(columns, error_draws), drop = FALSE] *
    signs[, rep(seq_len(error_draws), each = length(columns)), drop = FALSE]
  regress(new_regression(pool, fit$operator, fit$request$control), known_targets(flipped))
}

# States are alike if they are close, where they have few columns, and otherwise if their
# predictions are. Differences do not show the level, on which the size of the noise often depends.
likeness_keys <- function(fit, states, means, newest) {
  few <- function(values) values[, seq_len(min(ncol(values), 8L)), drop = FALSE]
  by_state <- ncol(states) <= 3L && !any(is_factor_column(fit$state_columns))
  cbind(if (by_state) states else few(means), if (fit$differences > 0L) few(newest))
}

# Where each numeric column can lie. A differenced series may leave its range but keeps its sign,
# and a kernel that was chosen to extrapolate is left to do so.
series_supports <- function(fit) {
  extrapolates <- has_inner_product(fit$design$program)
  lapply(seq_along(fit$labels), function(j) {
    values <- fit$series$values[fit$rows[spread_rows(length(fit$rows), 100000L)], j]
    support <- new_support(values)
    if (extrapolates || fit$differences > 0L) {
      keeps_sign <- !extrapolates & c(min(values) >= 0, max(values) <= 0)
      support$bounds <- ifelse(keeps_sign, 0, c(-Inf, Inf))
      support["values"] <- list(NULL)
    }
    support
  })
}

# The `means` of each path's next observations, and a `draw` of them. The noise is the residual of
# the most similar of a few training pairs picked at random, with `uniform(count)` as the source of
# chance. `purpose` is as in run_paths().
draw_step <- function(fit, simulator, history, uniform, purpose) {
  states <- history_states(fit, history)
  paths <- seq_len(nrow(states))
  predictions <- step_predictions(simulator, states)
  means <- predictions[, seq_along(simulator$source), drop = FALSE]

  newest <- history[, seq_along(fit$labels), drop = FALSE]
  keys <- scale_columns(likeness_keys(fit, states, means, newest), simulator$scale)
  nearest <- .Call(C_nearest_drawn, simulator$keys, simulator$cuts, keys,
                   matrix(uniform(length(paths) * simulator$tries), length(paths)))
  noise <- simulator$residuals[nearest, , drop = FALSE]
  if (purpose != "mean") {
    # A path keeps its own draw of the estimation error from step to step.
    own <- outer(ncol(means) + (paths %/% 2L %% error_draws) * ncol(noise), seq_len(ncol(noise)),
                 `+`)
    noise <- noise + (-1)^paths * predictions[cbind(rep(paths, ncol(noise)), as.vector(own))]
  }
  if (purpose != "simulation") noise <- shift_columns(noise, -colMeans(noise))

  draw <- matrix(0, length(paths), length(simulator$numeric))
  draw[, simulator$numeric] <- means[, simulator$numeric[simulator$source]] + noise
  for (j in which(!simulator$numeric)) {
    draw[, j] <- draw_codes(project_to_simplex(means[, simulator$source == j, drop = FALSE]),
                            uniform(length(paths)))
  }
  list(means = means, draw = draw)
}

# Keeps the newest observation within its natural limits and, with `snap`, on the values it can
# take.
confine <- function(observations, simulator, snap) {
  for (j in which(simulator$numeric[seq_along(simulator$supports)])) {
    support <- simulator$supports[[j]]
    values <- clamp(observations[, j], support$bounds)
    observations[, j] <- if (snap) snap_to_support(support, values) else values
  }
  observations
}
