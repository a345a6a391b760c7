# Where forecasts start, and the shape in which they come back.

# Where to continue each trajectory from: its last `values`, and the row among them at which to
# `start`. That ends the last `span` complete rows that lie a whole number of lags before its end,
# and has this `state`. NULL if there are no such rows.
forecast_origins <- function(fit, series, span, trajectories = seq_along(series$lengths)) {
  row_lag <- lag_in_rows(fit$series, fit$lag)
  whole <- rows_within(complete_runs(series), span, 0L)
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
    before <- max(ends[i] - series$lengths[i],
                  start - max(span, tuning_states(ncol(series$values))))
    values <- series$values[seq(before + 1L, ends[i]), , drop = FALSE]
    own <- rev(seq(start - before, by = -1L, length.out = window_span(fit)))
    own <- list(values = values[replace(own, own < 1L, NA), , drop = FALSE])
    list(values = values, start = start - before, lag = row_lag,
         state = states_at(own, window_span(fit), fit)$values)
  })
}

# Gives `forecast(origin)`, which has a row for each step, for each trajectory that is to be
# continued.
for_each_origin <- function(fit, newdata, span, request, names, forecast, shape = shape_forecast) {
  names <- names %||% character(length(fit$labels))
  if (is.null(newdata)) {
    origins <- forecast_origins(fit, fit$series, span, last_trajectory(fit$series$lengths))
    forms <- list(fit$series$form)
  } else {
    series <- new_trajectories(newdata, fit$series)
    newdata <- series$parts
    origins <- new_origins(fit, series, span)
    forms <- lapply(trajectory_list(newdata), function(part) {
      list(tsp = stats::tsp(part), timing = attr(part, "timing"))
    })
  }
  results <- Map(function(origin, form) {
    values <- optional(forecast, origin) %||%
      matrix(NA_real_, request$steps, length(names) * (1L + length(request$probs)))
    shape(values, request, names, c(form, list(lag = fit$lag)))
  }, origins, forms)
  if (is_trajectory_list(newdata)) stats::setNames(results, names(newdata)) else results[[1L]]
}

new_origins <- function(fit, series, span) {
  if (any(series$lengths < span)) {
    abort("{.arg newdata} has {min(series$lengths)} observation{?s}, and a state of this fit takes",
          "{span}.")
  }
  origins <- forecast_origins(fit, series, span)
  found <- lengths(origins) > 0L
  if (any(found)) {
    warn_outside(do.call(rbind, lapply(origins, `[[`, "state")), state_range(fit),
                 cumsum(series$lengths)[found])
  }
  origins
}

# `form` has the `tsp` and `timing` of the trajectory that is continued, and the fit's `lag`.
shape_forecast <- function(values, request, names, form) {
  labels <- if (any(nzchar(names))) names
  if (is.null(request$probs)) {
    if (isTRUE(form$timing$is_complex) && isTRUE(startsWith(names[1L], "Re("))) {
      values <- as_complex(values)
      labels <- sub("^Re\\((.*)\\)$", "\\1", labels[seq_len(ncol(values))])
    }
    return(on_time_axis(shape_columns(values, labels), form, labels))
  }
  ends <- c("fit", "lwr", "upr")
  if (length(names) == 1L) {
    return(on_time_axis(structure(values, dimnames = list(NULL, ends)), form, ends))
  }
  aperm(array(values, c(request$steps, length(names), 3L), list(NULL, labels, ends)), c(1L, 3L, 2L))
}

# In the class of the trajectory, at the times that follow it. `labels` name a frame's columns.
on_time_axis <- function(values, form, labels = NULL) {
  timing <- form[["timing"]]
  tsp <- form$tsp
  if (is.null(timing$times)) {
    return(if (is.null(tsp)) values else stats::ts(values, tsp[2L] + form$lag / tsp[3L],
                                                   frequency = tsp[3L] / form$lag))
  }
  times <- later_times(timing$grid, utils::tail(timing$times, 1L), form$lag * seq_len(NROW(values)))
  switch(timing$class, zoo = zoo::zoo(values, times), xts = xts::xts(values, times), {
    columns <- as.data.frame(matrix(values, length(times)))
    names(columns) <- labels %||% make.unique(rep("value", length(columns)))
    list2DF(c(stats::setNames(list(times), timing$name), columns))
  })
}
