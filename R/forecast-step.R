# One random step of a fit: its mean, plus the error of that estimate, plus noise.

pool_size <- 4096L

# Each serves twice, with either sign.
error_draws <- 16L

# What drawing a step takes:
#   mean       the expansion of the fresh observations' means, one-hot; then of each draw of the
#              numeric ones' estimation error, from a wild bootstrap
#   residuals  leave-one-out, of a pool of training pairs; and `keys`, which say how alike those are
new_stepper <- function(fit) {
  if (!is.null(fit[["known"]]$stepper)) {
    return(fit$known$stepper)
  }
  design <- regression_design(fit)
  operator <- fit$operator
  is_bounded <- !has_inner_product(design$program)
  rows <- held_rows(design, pool_size)
  covariance <- fresh_covariance(fit)
  fresh <- fresh_values(design, rows, fresh_count(fit), fit$differences)
  targets <- one_hot(clip_numeric_columns(fresh, limits = covariance$limits))
  stepper <- list(source = rep(seq_len(ncol(fresh$values)),
                               pmax(lengths(fresh$columns$levels), 1L)),
                  numeric = !is_factor_column(fresh$columns), supports = series_supports(fit))
  mean <- fresh_means(fit, covariance)

  pool <- design_rows(design, rows)
  states <- design_points(design, rows)
  fitted <- evaluate_expansion(mean, states)
  # A row of a stream's sample stands for many.
  held_share <- length(fit$design$from) / row_count(fit$design)
  pool$weights <- pool$weights * held_share
  leverage <- pool$weights * operator_influence(operator, design, rows)
  residuals <- (targets - fitted) / pmax(1 - leverage, 0.2)
  stepper$residuals <- residuals[, stepper$numeric[stepper$source], drop = FALSE]
  errors <- estimation_errors(fit, pool, stepper$residuals, length(design$from) / held_share)
  stepper$mean <- bind_expansions(list(mean, errors))
  if (is_bounded) {
    stepper[c("reach", "slopes")] <- list(state_reach(fit), linear_slopes(states, fitted))
  }

  keys <- likeness_keys(fit, states, fitted, fit$series$values[fit$rows[pool$from], , drop = FALSE])
  spreads <- .Call(C_column_spreads, keys, seq_len(ncol(keys)))$spreads
  scale <- ifelse(spreads > 0, 1 / spreads, 0)
  c(stepper, list(keys = t(scale_columns(keys, scale)), scale = scale,
                  cuts = cumsum(pool$weights)[-length(rows)] / sum(pool$weights),
                  tries = as.integer(min(max(length(rows) %/% 25L, 2L), 48L))))
}

# The covariance of the features with the fresh observations, one-hot, and the `limits` at which
# those were clipped: a wild value, such as a code for "missing", would otherwise shift every
# forecast.
fresh_covariance <- function(fit) {
  if (!is.null(fit[["known"]]$fresh)) {
    return(fit$known$fresh)
  }
  design <- regression_design(fit)
  fresh <- fresh_values(design, held_rows(design), fresh_count(fit), fit$differences)
  limits <- if (!has_inner_product(design$program)) column_limits(fresh, 100)
  c(observable_covariance(fit, one_hot(clip_numeric_columns(fresh, limits = limits)),
                          rule(clipped_fresh, fresh_count(fit), fit$differences, limits)),
    list(limits = limits))
}

clipped_fresh <- function(part, rows, count, differences, limits) {
  one_hot(clip_numeric_columns(fresh_values(part, rows, count, differences), limits = limits))
}

fresh_means <- function(fit, covariance = fresh_covariance(fit)) {
  mix_expansion(fit$operator$scores, covariance$cross, covariance$mean)
}

# The slopes of the nearest linear function to the fitted means.
linear_slopes <- function(states, fitted) {
  states <- shift_columns(states, -weighted_means(states, 1 / nrow(states)))
  sizes <- apply(abs(states), 2L, max)
  scale <- ifelse(sizes > 0, 1 / sizes, 0)
  states <- scale_columns(states, scale)
  square <- crossprod(states)
  scale * solve(square + diag(1e-4 * diag(square) + 1e-8, ncol(states)), crossprod(states, fitted))
}

# Past the training range a kernel's fit is arbitrary, so there the means go on along those slopes.
step_predictions <- function(stepper, states) {
  if (is.null(stepper$reach)) {
    return(evaluate_expansion(stepper$mean, states))
  }
  inside <- clamp_to_reach(states, stepper$reach)
  predictions <- evaluate_expansion(stepper$mean, inside)
  means <- seq_along(stepper$source)
  outside <- which(rowSums(states != inside) > 0)
  predictions[outside, means] <- predictions[outside, means] +
    (states - inside)[outside, , drop = FALSE] %*% stepper$slopes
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
  spectral_regress(fit$operator, pool, known_targets(flipped), fit$request$control)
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
      support$natural <- ifelse(keeps_sign, 0, c(-Inf, Inf))
      support["values"] <- list(NULL)
    }
    support
  })
}

# The `means` of each path's fresh observations, and a `draw` of them. The noise is the residual of
# the most similar of a few training pairs picked at random, with `uniform(count)` as the source of
# chance. `purpose` is as in run_paths().
draw_step <- function(fit, stepper, history, uniform, purpose) {
  states <- history_states(fit, history)
  paths <- seq_len(nrow(states))
  predictions <- step_predictions(stepper, states)
  means <- predictions[, seq_along(stepper$source), drop = FALSE]

  newest <- history[, seq_along(fit$labels), drop = FALSE]
  keys <- scale_columns(likeness_keys(fit, states, means, newest), stepper$scale)
  nearest <- .Call(C_nearest_drawn, stepper$keys, stepper$cuts, keys,
                   matrix(uniform(length(paths) * stepper$tries), length(paths)))
  noise <- stepper$residuals[nearest, , drop = FALSE]
  if (purpose != "mean") {
    # A path keeps its own draw of the estimation error from step to step.
    own <- outer(ncol(means) + (paths %/% 2L %% error_draws) * ncol(noise), seq_len(ncol(noise)),
                 `+`)
    noise <- noise + (-1)^paths * predictions[cbind(rep(paths, ncol(noise)), as.vector(own))]
  }
  if (purpose != "simulation") noise <- shift_columns(noise, -colMeans(noise))

  draw <- matrix(0, length(paths), length(stepper$numeric))
  draw[, stepper$numeric] <- means[, stepper$numeric[stepper$source]] + noise
  for (j in which(!stepper$numeric)) {
    draw[, j] <- draw_codes(project_to_simplex(means[, stepper$source == j, drop = FALSE]),
                            uniform(length(paths)))
  }
  list(means = means, draw = draw)
}

# Keeps the newest observation within its natural limits and, with `snap`, on the values it can
# take.
confine <- function(observations, stepper, snap) {
  for (j in which(stepper$numeric[seq_along(stepper$supports)])) {
    support <- stepper$supports[[j]]
    values <- clamp(observations[, j], support$natural)
    observations[, j] <- if (snap) snap_to_support(support, values) else values
  }
  observations
}
