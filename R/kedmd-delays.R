# Chooses what a state is: the view of its columns, and its delays and differences.

plain_window <- function(request) {
  list(delays = request$delays %||% 1L, differences = request$differences %||% 0L)
}

# A bandwidth or lambda asks for the estimator on the rows as they are, unless they are a lone ts.
# `data` is a series or a stream.
chooses_window <- function(data, request) {
  form <- data$form
  has_bandwidth <- function(leaf) !is.null(leaf[["bandwidth"]])
  is_given <- !is.null(request$lambda) ||
    any(vapply(optional(kernel_leaves, request$kernel), has_bandwidth, NA))
  is_even <- !isTRUE(form[["is_paired"]]) && is.null(series_grid(data)$gaps)
  is_even && (form$is_univariate_ts || !is_given) && !request$reversible &&
    (is.null(request$delays) || is.null(request$differences))
}

# The window, which of its parts were `chosen`, and any `view`. The `stretches` of the `data` are
# not touched unless they are needed.
choose_state <- function(stretches, data, request) {
  view <- if (is.null(request$kernel) && is.null(request$lambda)) choose_view(stretches, request)
  window <- if (chooses_window(data, request)) {
    choose_window(replace(stretches, c("values", "columns"), view_states(view, stretches)), request,
                  max(max_state_width %/% ncol(stretches$values), 2L))
  }
  c(window %||% plain_window(request), list(view = view))
}

# Delays of wide data stop at this many numbers, or at two.
max_state_width <- 65536L

# NULL if the data cannot tell. It has at `most` so many delays.
choose_window <- function(series, request, most) {
  levels <- prod(pmax(lengths(series$columns$levels), 1L))
  rows <- distinct_starts(series, 1L, max_scored_rows)
  # Each delay of a factor multiplies the states, which want ten visits each.
  most <- min(most, if (levels > 1) log(length(rows) / 10, levels) else max_lags)
  if (length(rows) < 4L * fold_count || most < 2) {
    return(NULL)
  }
  periods <- column_periods(request$kernel, series$columns)
  is_plain <- levels == 1 && all(is.na(periods))
  series <- window_coordinates(series, periods, rows)
  if (is.null(series)) {
    return(NULL)
  }
  options <- list(differences = request$differences %||% if (!is_plain) 0L, lags = floor(most),
                  may_filter = is_plain &&
                    is.null(c(request$kernel, request$lambda, request$delays)))
  window <- best_window(series, options, request$control)
  list(delays = request$delays %||% window[[if (levels > 1) "needed" else "delays"]],
       differences = window$differences, filters = window[["filters"]],
       chosen = c("delays",
                  "differences")[c(is.null(request$delays), is.null(request$differences))])
}

# The series as a few numbers of unit size, with outliers clipped; NULL if it is constant.
window_coordinates <- function(series, periods, rows) {
  turns <- scale_columns(series$values, 2 / periods)[, !is.na(periods), drop = FALSE]
  values <- cbind(one_hot(select_columns(series, which(is.na(periods)))), cospi(turns),
                  sinpi(turns))
  known <- which(stats::complete.cases(values))
  white <- whiten_columns(numeric_sample(values[known, , drop = FALSE]),
                          min(max_plain_columns, length(rows) * max_feature_share))$values
  if (ncol(white) > 0L) {
    with_values(series, white[match(seq_len(nrow(values)), known), , drop = FALSE])
  }
}

max_differences <- 2L
# A longer window costs more in pairs and time than doubling it gains.
max_doubled_lags <- 64L

# The `differences`, unless the `options` give them; the delays that are `needed` to predict; and
# the `delays` of a state, with any `filters`. The series has been differenced `taken` times.
best_window <- function(series, options, control, taken = 0L) {
  once_more <- function() {
    steps <- rbind(NA, diff(series$values))
    steps[run_depths(series) < 2L, ] <- NA
    steps <- scale_columns(steps, 1 / sqrt(colMeans(steps^2, na.rm = TRUE) + tolerance_floor))
    best_window(with_values(series, steps), options, control, taken + 1L)
  }
  if (isTRUE(options$differences > taken)) {
    return(once_more())
  }
  past <- new_past(series, distinct_starts(series, 1L, max_scored_rows))
  past$weights <- past$weights / volatility_effect(past)
  wanders <- if (is.null(options$differences) && taken < max_differences) wandering_columns(series)
  options$smoothings <- if (length(wanders) > 0L) smoothings else 0
  options$cycles <- series_cycles(series)
  candidates <- search_autoregressions(past, seq_len(ncol(series$values)), options, TRUE, control)
  plausible <- plausible_window(candidates, past)
  if (!plausible$is_markov && any(vapply(wanders, has_unit_root, NA, past, options, control))) {
    return(once_more())
  }
  c(list(differences = taken),
    window_length(plausible$needed, series, past, candidates, options, control))
}

# Where errors are large when the past is, chance correlations are larger by this factor (White
# 1980).
volatility_effect <- function(past) {
  before <- rowSums(past$values[past$rows, , drop = FALSE]^2)
  errors <- rowSums(past$baseline^2)
  max(mean(before * errors) / (mean(before) * mean(errors)), 1, na.rm = TRUE)
}

window_length <- function(needed, series, past, candidates, options, control) {
  window <- list(needed = as.integer(needed), delays = 1L)
  if (length(candidates) == 0L ||
        needed == 1 && !has_measurement_noise(series, candidates, control)) {
    return(window)
  }
  may_filter <- options$may_filter && length(options$cycles) == 0L
  filters <- if (may_filter) best_filters(past, candidates, options$lags)
  if (!is.null(filters)) {
    return(c(replace(window, "delays", nrow(filters)), list(filters = filters)))
  }
  # What a window leaves out enters the evidence at second order, but an eigenvalue at first. And
  # only a window that holds a cycle finds its period.
  spare <- min(2 * max(needed, 2), max_doubled_lags, stats::median(past$depths))
  wanted <- max(min(max(needed, spare), max(length(past$rows) / 8, 4)),
                utils::head(options$cycles, 1L) + 1)
  replace(window, "delays", as.integer(min(wanted, options$lags)))
}

# The fewest observations, as `needed`, with which a candidate on the series' levels predicts as
# well as any such. The series `is_markov` if one will do among all, or none beats the baseline, as
# for a random walk.
plausible_window <- function(candidates, past) {
  count <- sum(past$weights)
  # Nothing is gained by more than determining the next observation.
  scores <- total_scores(candidates) - vapply(candidates, function(candidate) {
    count / 2 * sum(log1p(determined_share / candidate$unexplained))
  }, 0)
  spans <- vapply(candidates, full_span, 0)
  # Beyond chance, a gain of a thousandth of the error is of no consequence.
  needed <- function(own) {
    min(spans[own & scores >= max(scores[own], -Inf) - strong_evidence - count * determined_share /
                2] %else% 1)
  }
  list(needed = needed(vapply(candidates, `[[`, 0, "smoothing") == 0),
       is_markov = needed(TRUE) == 1 || max(scores) < 0)
}

# Those in which the means of five stretches hold a third of the variance. A stationary series does
# that only if it spans fewer than about twenty of its timescales.
wandering_columns <- function(series) {
  Filter(function(column) {
    values <- longest_stretch(series, column)
    means <- stats::ave(values, equal_blocks(length(values), fold_count))
    isTRUE(stats::var(means) > stats::var(values) / 3 + tolerance_floor) &&
      spanned_timescales(series, column) < least_timescales
  }, seq_len(ncol(series$values)))
}

# Fewer cannot be told from a random walk, which seems to span three.
least_timescales <- 10

# Each stretch of a long series may drift though the whole does not. This sets how far they do
# beside the spread of them all.
spanned_timescales <- function(series, column) {
  runs <- complete_runs(series)
  long <- runs$lengths > 1L
  values <- series$values[, column]
  drifts <- (values[(runs$first + runs$lengths - 1L)[long]] - values[runs$first[long]])^2
  (series[["longest"]] %||% 0) * sum(drifts) / sum(runs$lengths) /
    (2 * stats::var(values, na.rm = TRUE))
}

# Does the level add nothing to the best linear prediction that does without it? This is the
# likelihood ratio of Dickey and Fuller (1981), at a level near 10%. Differences would destroy the
# slow modes of a stationary series; but left in, a trend passes for one and hides the cycles.
has_unit_root <- function(column, past, options, control) {
  options$smoothings <- setdiff(smoothings, 0)
  candidates <- search_autoregressions(past, column, options, FALSE, control)
  if (length(candidates) == 0L) {
    return(FALSE)
  }
  data <- autoregression_data(best_candidate(candidates), past)
  fits <- lapply(list(data$inputs, cbind(data$anchors, data$inputs)), function(inputs) {
    stats::lm.wfit(cbind(1, inputs), drop(data$targets), data$weights)
  })
  errors <- vapply(fits, function(fit) sum(data$weights * fit$residuals^2), 0) +
    sqrt(tolerance_floor) * sum(data$weights)
  sum(data$weights) / 2 * log(errors[1L] / errors[2L]) < strong_evidence ||
    isTRUE(fits[[2L]]$coefficients[2L] > 0)
}
