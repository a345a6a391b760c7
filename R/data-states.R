# A window is list(delays, differences). It makes a state of the series' differences at one time and
# at the `delays - 1` before, newest first as in embed(); so a state takes this many observations.
window_span <- function(window) {
  as.double(window$delays) + window$differences
}

# The states that end at these rows, each of which has a whole window behind it.
states_at <- function(series, rows, window) {
  values <- series$values
  if (window$differences > 0L) {
    values <- diff(values, differences = window$differences)
    rows <- rows - window$differences
  }
  if (window$delays > 1L || !identical(rows, seq_len(nrow(values)))) {
    check_memory(2 * length(rows) * ncol(values) * window$delays, "The matrix of delayed states",
                 "Use fewer `delays`")
    delayed <- function(steps) values[rows - steps, , drop = FALSE]
    values <- do.call(cbind, lapply(seq_len(window$delays) - 1L, delayed))
  }
  list(values = values, columns = delay_columns(series$columns, window$delays))
}

delay_columns <- function(columns, delays) {
  delayed <- lapply(columns, rep, times = delays)
  if (!is.null(columns$names)) {
    suffixes <- c("", sprintf("[t-%d]", seq_len(delays - 1L)))
    delayed$names <- paste0(delayed$names, rep(suffixes, each = length(columns$names)))
  }
  delayed
}

# Weights come one for each observation, or one for each pair that the window and `row_lag` would
# make if there were no gaps.
observation_weights <- function(weights, series, window, row_lag) {
  if (is.null(weights)) {
    return(NULL)
  }
  if (is.list(weights)) weights <- unlist(weights)
  n <- sum(series$lengths)
  if (length(weights) == n && !series$paired) {
    return(as_weights(weights, n))
  }
  starts <- rows_within(whole_trajectories(series), window_span(window), row_lag)
  check_enough_rows(length(starts), 1L, "x", "pair")
  replace(numeric(n), starts, as_weights(weights, length(starts)))
}

# The rows that start a usable pair. One that spans a gap is not: nothing says how long the gap was.
pair_starts <- function(series, window, row_lag) {
  starts <- rows_within(complete_runs(series), window_span(window), row_lag)
  if (is.null(series$weights)) starts else starts[series$weights[starts] > 0]
}

dropped_pairs <- function(series, window, row_lag) {
  count <- function(runs) sum(pmax(runs$lengths - window_span(window) - row_lag + 1, 0))
  as.integer(count(whole_trajectories(series)) - count(complete_runs(series)))
}

# The `states` that pairs touch, their `rows` in the series, and the pairs themselves: positions
# `from` and `to` among those states, `row_lag` observations apart, with their `weights`.
series_pairs <- function(series, window, row_lag, min_pairs, arg = "x") {
  starts <- pair_starts(series, window, row_lag)
  check_enough_rows(length(starts), min_pairs, arg, "pair")
  c(pairs_at(series, starts, starts + row_lag, window),
    list(weights = as_weights(series$weights[starts], length(starts))))
}

pairs_at <- function(series, starts, ends, window) {
  touched <- distinct_rows(cbind(starts, ends, deparse.level = 0L))
  list(states = states_at(series, touched$rows, window), rows = touched$rows,
       from = touched$at[, 1L], to = touched$at[, 2L])
}

# The `rows` that a matrix of positions holds, in order, and that matrix as positions `at` them.
distinct_rows <- function(positions) {
  before <- min(positions) - 1L
  if (before > 0L) positions <- positions - before
  held <- logical(max(positions))
  held[positions] <- TRUE
  rows <- if (all(held)) seq.int(before + 1L, before + length(held)) else which(held) + before
  if (length(rows) < length(held)) positions[] <- cumsum(held)[positions]
  list(rows = rows, at = positions)
}

# The state that each pair's start reaches after so many lags, or NA if the pairs stop short.
later_states <- function(design, steps) {
  if (steps <= 1L) {
    return(if (steps == 0L) design$from else design$to)
  }
  successor <- rep(NA_integer_, nrow(design$points))
  successor[design$from] <- design$to
  states <- design$from
  while (steps > 0L) {
    if (steps %% 2L == 1L) states <- successor[states]
    successor <- successor[successor]
    steps <- steps %/% 2L
  }
  states
}

# Linear `filters` of the delays that stand side by side in `values`, or those as they are.
filter_delays <- function(values, filters) {
  if (is.null(filters)) {
    return(values)
  }
  matrix(product(matrix(values, ncol = nrow(filters)), filters), nrow(values))
}
