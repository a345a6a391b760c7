# A process that is seen through noise has, for its state, an exponential mean of the observations:
# its Kalman filter. A window holds that only if it is long, and then has many directions that are
# all noise. So the kernel sees a few linear `filters` of the window: a matrix with a row for each
# delay.

# In observations. The longest has a window of under 256.
filter_timescales <- 2^seq(-1, 5, by = 0.5)
# What a filter is cut off after, in its timescales, moves the decay rate by under 1%.
filter_reach <- 7

# The two newest observations, an exponential mean, and its derivative in the timescale. That last
# makes up, to first order, for the timescale's error.
window_filters <- function(timescale) {
  back <- seq(0, ceiling(filter_reach * timescale))
  weights <- exp(-back / timescale)
  cbind(back == 0, back == 1, weights / sum(weights), back * weights / sum(back * weights))
}

# The likeliest filters, of at `most` so many delays; or NULL if a plain window among the linear
# `candidates` predicts clearly better. A linear process may do without the newest observations.
best_filters <- function(past, candidates, most) {
  is_level <- vapply(candidates, `[[`, 0, "smoothing") == 0
  is_linear <- vapply(candidates, function(own) is.null(own[["kernel"]]), NA)
  plain <- max(total_scores(candidates[is_level & is_linear]))
  best <- likeliest_filters(past, 1:3, most)
  if (max(total_scores(candidates[is_level])) < plain + strong_evidence) {
    fewer <- likeliest_filters(past, 3L, most)
    if (fewer$score > best$score - strong_evidence) best <- fewer
  }
  if (best$score > plain - strong_evidence) best$filters
}

# The timescale is scored on these `used` filters, which then gain the derivative.
likeliest_filters <- function(past, used, most) {
  best <- list(score = -Inf, position = Inf)
  for (position in seq_along(filter_timescales)) {
    filters <- window_filters(filter_timescales[position])
    candidate <- list(columns = seq_len(ncol(past$values)), smoothing = 0, lags = nrow(filters),
                      filters = filters[, used, drop = FALSE])
    has_stalled <- position > best$position + 3L
    if (has_stalled || nrow(filters) > most || !leaves_enough_rows(candidate, past)) break
    score <- total_scores(linear_candidates(candidate, past))
    if (score > best$score) {
      best <- list(score = score, position = position, filters = filters[, c(used, 4L)])
    }
  }
  best
}

# Under noise of measurement, the errors of a one-row prediction lean towards the recent mean. A
# little of it shortens a timescale much, so this is asked of far more rows than the evidence is.
has_measurement_noise <- function(series, candidates, control) {
  best <- best_candidate(Filter(function(own) full_span(own) == 1L, candidates))
  if (is_determined(best)) {
    return(FALSE)
  }
  past <- new_past(series, distinct_starts(series, 1L, Inf))
  errors <- series$values[past$rows + 1L, , drop = FALSE] -
    fit_member(best, past, seq_along(past$rows), control, candidate_pivots)$held_out
  newest <- series$values[past$rows, , drop = FALSE]
  means <- lapply(c(1, 3), function(timescale) {
    weights <- window_filters(timescale)[, 3L, drop = FALSE]
    filter_delays(histories(series$values, past$rows, pmax(past$depths, 1L), nrow(weights)),
                  weights)
  })
  leanings <- stats::.lm.fit(cbind(1, newest), do.call(cbind, means))$residuals
  products <- leanings * as.vector(errors)
  sums <- colSums(products, TRUE)
  any(sums > pmax(stats::qnorm(noise_test_level / length(sums),
                               lower.tail = FALSE) * sqrt(colSums(products^2, TRUE)),
                  tolerated_rate_error / 2 * sqrt(colSums(leanings^2) * colSums(errors^2, TRUE))) +
                    tolerance_floor)
}

noise_test_level <- 0.005

# The view of a state's columns and delays, given its own `view` of one row, if any.
filtered_view <- function(state, states) {
  if (is.null(state[["filters"]])) {
    return(state$view)
  }
  count <- ncol(states$values) %/% state$delays
  summary <- column_spreads(states, seq_len(count))
  view <- state$view %||% list(
    columns = seq_len(count), origin = summary$medians, count = sum(summary$spreads > 0),
    loadings = diag(1 / pmax(summary$spreads, .Machine$double.xmin),
                    count)[, summary$spreads > 0, drop = FALSE]
  )
  c(view, state["filters"])
}
