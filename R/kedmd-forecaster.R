# A forecaster takes paths one step on. It is a list of
#   models       each has a `treatment`, `members` that cover the columns, and a `weight`. A path
#                keeps to one. Some have no weight, and serve histories too short for the others.
#   pool         held-out errors, as from new_error_pool()
#   is_raw       is it the operator's own regression?
#   span         the fewest observations that it can start from
#   stride       the observations that a step passes
#   differences  how often what the members predict has been differenced
#   source       for each column of their predictions, which are one-hot, the column that it is of
#   numeric      for each of those, is it no factor?
#   supports     as from series_supports()
#   basis        if the members work on components of the series, as from view_basis()

# With a kernel, lambda or rank given, forecasts are those of that estimator.
is_raw_forecast <- function(fit, raw) {
  request <- fit$request
  can_differ <- !any(is_factor_column(fit$series$columns)) && nobs(fit) >= 2L * fold_count - 2L &&
    (length(fit$labels) <= max_plain_columns || !is.null(fit[["view"]])) &&
    all(is.na(column_periods(fit$kernels$x, fit$state_columns)))
  is_given <- !is.null(request$kernel) || !is.null(request$lambda) || !is.null(request$filter$rank)
  (optional(check_flag, raw, "raw") %||% is_given) || !can_differ
}

forecaster_of <- function(fit, raw = NULL) {
  if (is_raw_forecast(fit, raw)) {
    return(operator_forecaster(fit))
  }
  fit[["cache"]]$forecaster %||% own_forecaster(fit, if (is_streamed(fit$design)) {
    stream_stretches(fit$design$stream, fit$request$control)
  } else {
    series_stretches(fit$series)
  })
}

# An average of autoregressions, whatever the fit's operator is.
own_forecaster <- function(fit, series) {
  request <- fit$request
  is_one_row <- series$paired || !is.null(series_grid(series)$gaps)
  options <- list(window = list(delays = if (is_one_row) 1L else request$delays,
                                differences = if (is_one_row) 0L else request$differences),
                  state_span = window_span(fit), view = fit[["view"]], control = request$control)
  c(recall(list(series, options), average_forecaster(series, options)),
    list(supports = series_supports(fit)))
}

max_member_rows <- 16384L

average_forecaster <- function(series, options) {
  basis <- view_basis(options$view, series)
  observed <- series$values
  series <- with_values(series, to_basis(observed, basis))
  width <- ncol(series$values)
  options$joint <- seq_len(min(if (!is.null(basis)) options$view$count, width))
  is_positive <- min(series$values, na.rm = TRUE) >= 0 && all(colSums(series$values, TRUE) > 0)
  scales <- lapply(c(FALSE, if (is_positive) TRUE), series_scale, values = series$values)
  if (is.null(options$window$delays)) {
    plain <- treat_series(series, list(scale = scales[[1L]]))$series
    options$seasons <- series_seasons(plain)
    options$cycles <- union(options$seasons, series_cycles(plain))
  }
  rows <- distinct_starts(series, 1L, max_member_rows)
  pool <- spread_rows(length(rows), pool_size)
  found <- lapply(scales, scale_models, series, rows, pool, options)
  rows <- rows[pool]
  at <- function(rows) series$values[rows, , drop = FALSE]
  blend <- blend_scales(lapply(found, `[[`, "held_out"), at(rows + 1L),
                        as_weights(series$weights[rows], length(rows)), is_positive)
  models <- Map(function(scale, share) {
    lapply(scale$models, function(model) replace(model, "weight", share * model$weight))
  }, found, blend$shares)
  list(models = do.call(c, models), is_raw = FALSE, span = 1L, stride = 1L, differences = 0L,
       source = seq_len(width), numeric = rep(TRUE, width), basis = basis,
       pool = new_error_pool(c(blend, list(newest = at(rows))), c("means", "newest"),
                             basis_rest(observed[rows + 1L, , drop = FALSE], basis)))
}

# The likelihood of a scale shows how the noise grows, and says little of the mean. So scales get
# `shares` inverse to their squared errors (Bates and Granger 1969), in common units: powers of the
# prediction, if the series `is_positive`. Also returns the blended `means`, their `errors` and
# `weights`, and those `powers`.
blend_scales <- function(predictions, observed, weights, is_positive) {
  even <- mean_of_known(predictions, rep(1, length(predictions)))
  known <- which(is.finite(rowSums(Reduce(`+`, predictions))))
  shares <- weights[known] / sum(weights[known])
  mean_of <- function(values) colSums(shares * values[known, , drop = FALSE])
  growth <- list(powers = numeric(ncol(observed)),
                 least = pmax(least_noise_level * mean_of(abs(observed)), 1e-300))
  # For each column, minus a row's log likelihood under a Laplace distribution.
  losses <- function(means, powers) {
    sizes <- noise_sizes(even, replace(growth, "powers", list(powers)))
    log(mean_of(abs(observed - means) / sizes) + 1e-300) + mean_of(log(sizes))
  }
  if (is_positive) {
    powers <- 0:4 / 4
    logs <- -do.call(rbind, lapply(powers, function(power) losses(even, growth$powers + power)))
    logs <- logs / sum(shares^2)
    growth$powers <- colSums(powers * exp(shift_columns(logs, -log_sums(logs))))
  }
  logs <- -2 * vapply(predictions, function(means) mean(losses(means, growth$powers)), 0)
  odds <- exp(logs - log_sums(cbind(logs)))
  means <- mean_of_known(predictions, odds + tolerance_floor)
  list(shares = odds, means = means, errors = (observed - means) / noise_sizes(means, growth),
       weights = weights, growth = growth)
}

# As a share of the series' mean. Noise does not vanish with the prediction.
least_noise_level <- 0.01
