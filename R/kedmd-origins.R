# Where forecasts start, and the shape in which they come back.

# Where to continue each trajectory from: the `history` of its last whole window that lies a whole
# number of lags before its end, and the `observed` histories of the steps from there to the end,
# which hold NA. NULL if there is no such window.
forecast_origins <- function(fit, series, trajectories = seq_along(series$lengths)) {
  row_lag <- lag_in_rows(fit$series, fit$lag)
  window <- list(delays = window_span(fit), differences = 0L)
  whole <- rows_within(complete_runs(series), window$delays, 0L)
  ends <- cumsum(series$lengths)
  lapply(trajectories, function(i) {
    start <- ends[i]
    if (series$lengths[i] == 0L || !isTRUE(whole[findInterval(start, whole)] == start)) {
      back <- start - whole
      usable <- whole[back >= 0L & back < series$lengths[i] & back %% row_lag == 0L]
      if (length(usable) == 0L) {
        return(NULL)
      }
      start <- max(usable)
    }
    histories <- states_at(series, seq(start, ends[i], by = row_lag), window)$values
    list(history = histories[1L, , drop = FALSE], observed = histories[-1L, , drop = FALSE])
  })
}

# Gives `forecast(origin)`, which has a row for each step, for each trajectory that is to be
# continued.
for_each_origin <- function(fit, newdata, request, names, forecast, shape = shape_forecast) {
  names <- names %||% character(length(fit$labels))
  if (is.null(newdata)) {
    origins <- forecast_origins(fit, fit$series, length(fit$series$lengths))
    times <- list(fit$series$form$tsp)
  } else {
    origins <- new_origins(fit, new_trajectories(newdata, fit$series$columns))
    times <- lapply(trajectory_list(newdata), stats::tsp)
  }
  results <- Map(function(origin, tsp) {
    values <- optional(forecast, origin) %||%
      matrix(NA_real_, request$steps, length(names) * (1L + length(request$probs)))
    # The times of the forecasts themselves.
    shape(values, request, names,
          if (!is.null(tsp)) c(tsp[2L] + fit$lag / tsp[3L], tsp[3L] / fit$lag))
  }, origins, times)
  if (is_trajectory_list(newdata)) stats::setNames(results, names(newdata)) else results[[1L]]
}

new_origins <- function(fit, series) {
  if (any(series$lengths < window_span(fit))) {
    abort("{.arg newdata} has {min(series$lengths)} observation{?s}, and a state of this fit takes",
          "{window_span(fit)}.")
  }
  origins <- forecast_origins(fit, series)
  found <- lengths(origins) > 0L
  if (any(found)) {
    histories <- do.call(rbind, lapply(origins, `[[`, "history"))
    warn_outside(history_states(fit, histories), state_range(fit), cumsum(series$lengths)[found])
  }
  origins
}

shape_forecast <- function(values, request, names, times) {
  labels <- if (any(nzchar(names))) names
  if (is.null(request$probs)) {
    return(as_forecast_ts(shape_columns(values, labels), times))
  }
  ends <- c("fit", "lwr", "upr")
  if (length(names) == 1L) {
    return(as_forecast_ts(structure(values, dimnames = list(NULL, ends)), times))
  }
  aperm(array(values, c(request$steps, length(names), 3L), list(NULL, labels, ends)), c(1L, 3L, 2L))
}

# `times` is the first time and the frequency, or NULL.
as_forecast_ts <- function(values, times) {
  if (is.null(times)) values else stats::ts(values, start = times[1L], frequency = times[2L])
}
