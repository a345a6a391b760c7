# Whether a mode's timescale can be believed.

# `table` has rows of mode_table(), `draws` their resamples, and `lagged` is as from
# lagged_values().
is_reliable <- function(fit, table, draws, held_out, lagged) {
  values <- table$eigenvalue
  steps <- renewal_steps(fit)
  error <- resampled_errors(draws, values)
  exact_square <- pmax(1 - pmax(Mod(values) - 2 * error, 0)^2, 0)
  rates <- log(values)
  # A random walk's fitted timescale is seldom under a twentieth of its length.
  spans <- rates * nobs(fit) / lag_in_rows(fit$series, fit$lag)
  spanned <- Im(spans) >= 4 * pi | abs(Re(spans)) >= 20 | held_out$residual < 1e-3 * Mod(rates)
  is_projected <- held_out$systematic > pmax(max_rate_change * (1 - Mod(values)),
                                             least_residual * Mod(rates))
  is_steady <- abs(log(Mod(lagged / values))) <= max_rate_change * Mod(rates)
  (persists(table, error, held_out, steps) & held_out$residual^2 <= 2 * exact_square + 1e-3 &
     2 * steps * error < Mod(values) & spanned & !is_projected & is_steady) %in% TRUE
}

# Shares of an eigenvalue's complex rate: the residual that is as good as none, and how far longer
# lags may move the rate.
least_residual <- 0.01
max_rate_change <- 0.1

# The modes that rank first get most of the test's level.
persists <- function(table, error, held_out, steps) {
  sizes <- Mod(table$eigenvalue)
  rank <- attr(table, "rank")
  # No filter of white noise over that many steps has a residual below this sine.
  passes <- held_out$persistence > stats::qnorm(0.01 / (rank * (rank + 1)), lower.tail = FALSE) |
    held_out$residual < sizes * sin(pi / (steps + 1)) / 3
  # Trajectories may be too short to renew a state. Then the eigenvalue alone must be far from zero.
  ifelse(is.nan(held_out$persistence), 5 * steps * error < sizes, passes)
}

# Of the squared residual. It is near 0 for noise, and 1 for a deterministic system.
least_systematic_share <- 1 / 3

# The part of the modes' `residuals` that is no noise: it goes if an eigenfunction is taken at the
# predicted successor. An eigenvalue may be wrong by as much (Colbrook and Townsend 2024). A factor
# has no such prediction.
systematic_residuals <- function(fit, modes, residuals) {
  if (any(is_factor_column(fit$state_columns))) {
    return(0)
  }
  design <- fit$design
  rows <- held_rows(design, pool_size)
  successors <- predicted <- design$points[design$to[rows], , drop = FALSE]
  errors <- held_out_steps(fit, rows)$errors
  own <- seq_len(min(ncol(errors), ncol(predicted)))
  predicted[, own] <- predicted[, own] - errors[, own]
  at <- function(states) evaluate_modes(koopman_modes(fit, modes), states)
  observed <- at(successors)
  squares <- function(estimates) colSums(design$weights[rows] * Mod(observed - estimates)^2)
  powered <- scale_columns(at(design_points(design, rows)), fit$koopman$values[modes])
  shares <- pmax(1 - squares(at(predicted)) / squares(powered), 0, na.rm = TRUE)
  residuals * sqrt(shares * (shares > least_systematic_share))
}

# In standard errors, for a few lags together.
clear_gap <- 2.5

# The eigenvalues as longer lags would have them, where that is clearly otherwise. If the states are
# not Markov or the kernel misses something, a mode's autocorrelation outlasts its eigenvalue.
lagged_values <- function(fit, modes) {
  values <- fit$koopman$values[modes]
  room <- if (fit$series$paired) 0 else longest_run(fit) / 2 / fit$lag
  steps <- 2 * renewal_steps(fit) * 4^(0:5)
  # Past its timescale a mode has no more to show.
  reaches <- pmax(decay_times(values, 1), steps[1L])
  steps <- c(1L, as.integer(steps[steps <= min(max(reaches, 0), room,
                                               nobs(fit) / fit$lag / least_stretches)]))
  found <- if (length(steps) > 1L) correlation_gaps(fit, modes, steps)
  if (is.null(found[["gaps"]])) {
    return(values)
  }
  along <- Re(found$gaps * exp(-1i * Arg(found$predicted)))
  step <- rep(steps, each = length(modes))
  is_clear <- abs(along) > tolerated_gaps(fit, found) + clear_gap * found$errors & step <= reaches
  changes <- (pmax(Mod(found$predicted) + along, 0)^(1 / step) - Mod(found$predicted)^(1 / step)) *
    is_clear
  changes <- matrix(replace(changes, is.na(changes), 0), length(modes))
  values + exp(1i * Arg(values)) * changes[cbind(seq_along(modes), max.col(abs(changes), "first"))]
}
