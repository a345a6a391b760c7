max_default_delays <- 256L

# Fills in `delays` and `differences` where they are NULL. Only a univariate ts gets more than the
# observation itself: a strong trend is differenced away, and the window covers one dominant cycle.
choose_window <- function(x, delays, differences) {
  series <- if (is.null(delays)) longest_series(x)
  if (length(series) < 20L || all(series == series[1L])) {
    return(list(delays = delays %||% 1L, differences = differences %||% 0L))
  }
  series <- as.vector(scale(series / max(abs(series))))
  differences <- differences %||% as.integer(stats::cor(series, seq_along(series))^2 > 0.8)
  if (differences > 0L) series <- diff(series, differences = differences)
  list(delays = dominant_cycle(series), differences = differences)
}

# The longest trajectory with its gaps bridged by lines, if all are univariate numeric ts.
longest_series <- function(x) {
  trajectories <- if (is_trajectory_list(x)) x else list(x)
  is_series <- function(s) stats::is.ts(s) && is.numeric(s) && NCOL(s) == 1L
  if (!all(vapply(trajectories, is_series, NA))) {
    return(NULL)
  }
  series <- trajectories[[which.max(vapply(trajectories, function(s) sum(!is.na(s)), 0L))]]
  seen <- which(!is.na(series))
  if (length(seen) > 1L) stats::approx(seen, series[seen], seen[1L]:seen[length(seen)])$y
}

# The period, in observations, at the peak of the autoregressive spectrum; 1 if the series does not
# hold four such cycles.
dominant_cycle <- function(series) {
  if (length(series) < 10L || stats::sd(series) < 1e-10) {
    return(1L)
  }
  spectrum <- stats::spec.ar(series, n.freq = 4096L, plot = FALSE)
  period <- 1 / spectrum$freq[which.max(spectrum$spec)]
  if (period > length(series) / 4) 1L else as.integer(min(round(period), max_default_delays))
}
