# The fitted operator's own regression as a forecaster: the raw estimator.

# For these rows of the pairs: their `states`, the `fitted` means of the next observations, one-hot,
# and the leave-one-out `errors` of the numeric ones. `mean` is the expansion of those means.
held_out_steps <- function(fit, rows) {
  regression <- as_regression(fit)
  design <- regression$design
  covariance <- next_covariance(fit)
  upcoming <- next_observations(design, rows, next_step(fit))
  targets <- one_hot(clip_numeric_columns(upcoming, limits = covariance$limits))
  source <- rep(seq_len(ncol(upcoming$values)), pmax(lengths(upcoming$columns$levels), 1L))
  numeric <- !is_factor_column(upcoming$columns)
  mean <- next_means(fit, covariance)
  states <- design_points(design, rows)
  fitted <- evaluate_expansion(mean, states)
  # A row of a stream's sample stands for many.
  weights <- design$weights[rows] * length(fit$design$from) / row_count(fit$design)
  errors <- targets - held_out(fitted, targets, leverages(regression, rows, weights), least_slack)
  list(states = states, mean = mean, fitted = fitted,
       errors = errors[, numeric[source], drop = FALSE],
       weights = weights, source = source, numeric = numeric)
}

operator_forecaster <- function(fit) {
  design <- regression_design(fit)
  rows <- held_rows(design, pool_size)
  steps <- held_out_steps(fit, rows)
  source <- steps$source
  numeric <- steps$numeric
  noise <- replace(numeric(length(source)), numeric[source],
                   apply(steps$errors, 2L, norm, "2") / sqrt(length(rows)))
  draws <- standard_draws(length(fit$operator$filtered) + 1L) /
    sqrt(effective_rows(fit$design) / fit$lag)
  doubts <- mix_expansion(fit$operator$scores, draws[-1L, , drop = FALSE], fit$center * draws[1L, ])
  curve <- new_curve(bind_expansions(list(steps$mean, doubts)),
                     if (!has_inner_product(design$program)) state_range(fit), steps$states,
                     seq_along(source))
  member <- list(columns = seq_along(source), gives = seq_along(source), span = window_span(fit),
                 noise = noise, curve = curve, window = c(next_step(fit), list(source = source)))
  newest <- fit$series$values[fit$rows[design$from[rows]], , drop = FALSE]
  held <- c(steps,
            list(newest = newest, means = unwrapped_means(steps$fitted, member$window, newest)))
  # States are alike if they are close, where they have few columns, and otherwise if their
  # predictions are. Differences do not show the level, on which the size of the noise often
  # depends.
  by_state <- ncol(steps$states) <= max_narrowed_columns && all(numeric)
  keyed_by <- c(if (by_state) "states" else "means", if (fit$differences > 0L) "newest")
  list(models = list(list(treatment = list(), members = list(member), needs = 0, weight = 1)),
       span = window_span(fit), stride = lag_in_rows(fit$series, fit$lag),
       differences = fit$differences, source = source,
       numeric = numeric, supports = series_supports(fit),
       is_raw = TRUE, pool = new_error_pool(held, keyed_by))
}

# What the operator predicts in a step: a `count` of new observations, with so many `differences`.
# They are those that enter the state, or all that it passes if they are to be added up. Columns
# that have `periods` are predicted by their change, the short way round.
next_step <- function(fit) {
  row_lag <- lag_in_rows(fit$series, fit$lag)
  periods <- column_periods(fit$kernels$x, fit$state_columns)[seq_along(fit$series$columns$units)]
  list(count = if (fit$differences > 0L) row_lag else min(row_lag, fit$delays),
       differences = fit$differences, periods = replace(periods, fit$differences > 0L, NA))
}

# Those observations at the end of these pairs.
next_observations <- function(design, rows, step = list(count = 1L, differences = 0L)) {
  upcoming <- states_at(design$series, design$rows[design$to[rows]],
                        list(delays = step$count, differences = step$differences))
  periods <- rep(step[["periods"]], step$count)
  for (j in which(!is.na(periods))) {
    before <- design$series$values[design$rows[design$from[rows]],
                                   (j - 1L) %% length(step$periods) + 1L]
    upcoming$values[, j] <- wrap(upcoming$values[, j] - before, periods[j])
  }
  upcoming
}

unwrapped_means <- function(means, step, newest) {
  columns <- (step$source - 1L) %% length(step$periods) + 1L
  turning <- which(!is.na(step$periods[columns]))
  means[, turning] <- means[, turning] + newest[, columns[turning]]
  means
}

operator_values <- function(member, history) {
  step <- member$window
  unwrapped_means(curve_values(member$curve,
                               history_states(history, length(step$periods), step$differences)),
                  step, history)
}

history_states <- function(history, width, differences) {
  for (i in seq_len(differences)) {
    history <- history[, seq_len(ncol(history) - width), drop = FALSE] -
      history[, -seq_len(width), drop = FALSE]
  }
  history
}

# The covariance of the features with the next observations, one-hot, and the `limits` at which
# those were clipped: a wild value, such as a code for "missing", would otherwise shift every
# forecast.
next_covariance <- function(fit) {
  if (!is.null(fit[["cache"]]$upcoming)) {
    return(fit$cache$upcoming)
  }
  design <- regression_design(fit)
  upcoming <- next_observations(design, held_rows(design), next_step(fit))
  is_bounded <- !has_inner_product(design$program)
  limits <- if (is_bounded) column_limits(upcoming, wild_deviations[["any"]])
  c(observable_covariance(fit, one_hot(clip_numeric_columns(upcoming, limits = limits)),
                          partial(clipped_next, next_step(fit), limits)),
    list(limits = limits))
}

clipped_next <- function(part, rows, step, limits) {
  one_hot(clip_numeric_columns(next_observations(part, rows, step), limits = limits))
}

next_means <- function(fit, covariance = next_covariance(fit)) {
  mix_expansion(fit$operator$scores, covariance$cross, covariance$mean)
}
