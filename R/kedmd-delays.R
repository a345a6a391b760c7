max_default_delays <- 256L

plain_window <- function(request) {
  list(delays = request$delays %||% 1L, differences = request$differences %||% 0L)
}

chooses_window <- function(series, request) {
  series$form$is_univariate_ts && !request$reversible &&
    (is.null(request$delays) || is.null(request$differences))
}

# The window, and which of its parts were `chosen`. Only a univariate ts gets more than the
# observation itself.
choose_window <- function(series, request) {
  free <- c("delays", "differences")[c(is.null(request$delays), is.null(request$differences))]
  values <- if (chooses_window(series, request)) longest_stretch(series)
  if (length(values) < 10L || sum(series$lengths) < 20L || all(values == values[1L])) {
    return(plain_window(request))
  }
  seen <- !is.na(series$values)
  series$values[seen] <- clip_outliers(series$values[seen])
  plan <- window_candidates(to_unit_size(clip_outliers(values)), series, request)
  best <- if (nrow(plan$windows) > 1L) best_window(plan, series, request) else 1L
  c(plan$windows[best, c("delays", "differences")], list(chosen = free))
}

# If one observation is a Markov state, no window predicts the next one better. Chance plays far
# more at longer horizons.
best_window <- function(plan, series, request) {
  scores <- window_scores(plan, series, request)
  single <- plan$windows$delays == 1L
  if (any(single) && min(scores[1L, single]) < min(scores[1L, ]) + plan$chance) {
    scores[, !single] <- Inf
  }
  which.min(plan$windows$handicap + colMeans(scores))
}

to_unit_size <- function(values) {
  values <- values - stats::median(values, na.rm = TRUE)
  values / max(abs(values), .Machine$double.xmin, na.rm = TRUE)
}

# The longest trajectory, with its gaps bridged by lines.
longest_stretch <- function(series) {
  runs <- whole_trajectories(series)
  longest <- which.max(runs$lengths)
  values <- series$values[seq(runs$first[longest], length.out = runs$lengths[longest])]
  seen <- which(!is.na(values))
  if (length(seen) == length(values)) {
    return(values)
  }
  if (length(seen) > 1L) stats::approx(seen, values[seen], seen[1L]:seen[length(seen)])$y
}

# The `windows` to compare, each with a handicap on its log risk, the `horizons` to predict at, and
# the gain in log risk that `chance` can give.
window_candidates <- function(values, series, request) {
  # The end of a long series cannot show whether the whole of it wanders.
  overview <- series[["overview"]] %||% list(is_most = 2 * length(values) > sum(series$lengths))
  whole <- if (is.null(overview$values)) values else to_unit_size(clip_outliers(overview$values))
  orders <- request$differences %||% difference_orders(whole)
  steady <- if (max(orders) > 0L) diff(values, differences = max(orders)) else values
  # Every window is tried on the same pairs, and the longest must leave most of them.
  runs <- complete_runs(series)
  room <- min(sum(runs$lengths), 2 * sum(runs$lengths^2) / sum(runs$lengths))
  cycle <- clear_cycle(steady, room / 4)
  season <- round(series_grid(series)$season %||% series$form$tsp[3L])
  cycles <- c(cycle, if (repeats_after(steady, season, room / 3)) season)
  whole_cycles <- pmin(c(cycles, 2 * cycles) + 1, max_default_delays)
  delays <- request$delays %||% unique(c(2^(0:8), whole_cycles))
  if (is.null(request$delays)) delays <- delays[delays <= max(room / 4, cycles + 1)]

  penalties <- difference_penalties(whole, length(cycles) > 0L, overview$is_most)
  penalty <- function(orders) penalties[pmin(orders, 2L) + 1L]
  if (length(orders) > 1L) orders <- orders[is.finite(penalty(orders))]
  windows <- expand.grid(delays = as.integer(delays), differences = orders)
  windows$holds_cycle <- windows$delays %in% whole_cycles
  chance <- 0.01 + 8 / sum(runs$lengths)
  windows$handicap <- chance * log2(windows$delays) / 6 +
    0.1 * (windows$delays > 1L & windows$delays < min(max(cycle, 0), max_default_delays)) +
    if (length(orders) > 1L) penalty(windows$differences) else 0
  horizon <- min(max(4 * request$lag, cycles, (length(orders) > 1L) * room / 20), room / 8)
  list(windows = windows, chance = chance,
       horizons = unique(round(request$lag * max(horizon / request$lag, 1)^(0:3 / 3))))
}

# Handicaps of no, one and more differences. Left in, a trend would pass for a slow mode and hide
# the cycles; but differencing a stationary series would destroy its real slow modes. A stretch that
# is not `most` of the data shows neither.
difference_penalties <- function(values, has_cycle, most) {
  if (most && stats::cor(values, seq_along(values))^2 > if (has_cycle) 0.5 else 0.8) {
    return(c(Inf, 0, 0.1))
  }
  # Fewer than ten relaxation times cannot be told from a random walk.
  is_walk <- most && sum(diff(values)^2) / (2 * stats::var(values)) < 10
  c(0, 0.1, 0.2) - c(0, 1, 1) * if (is_walk) 0.2 else 0.1 * (most && has_cycle)
}

# None, and one more for as long as the level wanders.
difference_orders <- function(values) {
  wanders <- function(values) {
    means <- stats::ave(values, equal_blocks(length(values), fold_count))
    isTRUE(stats::var(means) > stats::var(values) / 3 && stats::sd(values) > 1e-10)
  }
  if (!wanders(values)) 0L else if (wanders(diff(values))) 0:2 else 0:1
}

# The period, in observations, at the peak of the autoregressive spectrum, if the series repeats
# after it.
clear_cycle <- function(values, longest) {
  values <- utils::head(values, 50000L)
  if (length(values) < 10L || stats::sd(values) < 1e-10) {
    return(NULL)
  }
  spectrum <- stats::spec.ar(as.vector(scale(values)), n.freq = 4096L, plot = FALSE)
  period <- round(1 / spectrum$freq[which.max(spectrum$spec)])
  if (repeats_after(values, period, longest)) period
}

# Is the series more like itself after this period than at some time before?
repeats_after <- function(values, period, longest) {
  if (period < 2 || period > min(longest, length(values) - 2, 4 * max_default_delays)) {
    return(FALSE)
  }
  correlations <- stats::acf(utils::head(values, 50000L), period, plot = FALSE)$acf[-1L]
  isTRUE(correlations[period] > 0.15 && correlations[period] - min(correlations) > 0.25)
}

# Held-out log risks, horizons by windows. The folds are five stretches of time, so that a window
# which cannot follow a trend pays for it.
window_scores <- function(plan, series, request) {
  windows <- plan$windows
  longest <- list(delays = max(windows$delays), differences = max(windows$differences))
  rows <- pair_starts(series, longest, max(plan$horizons))
  if (length(rows) < 2L * fold_count) {
    return(matrix(0, 1L, nrow(windows)))
  }
  rows <- rows[spread_rows(length(rows), 4000L)]
  folds <- unname(split(seq_along(rows), equal_blocks(length(rows), fold_count)))
  weights <- as_weights(series$weights[rows], length(rows))
  trial <- list(rows = rows, folds = folds, weights = weights, horizons = plan$horizons)
  scores <- matrix(Inf, length(plan$horizons), nrow(windows))
  show <- shows_progress(request$control)
  if (show) cli::cli_progress_bar("Choosing delays", total = nrow(windows))
  for (i in order(windows$delays)) {
    # Where lengthening the window has stopped paying, only a cycle is worth a try.
    best <- windows$delays[which.min(colMeans(scores) + windows$handicap)]
    if (windows$delays[i] <= 8L * best || windows$holds_cycle[i]) {
      scores[, i] <- window_score(as.list(windows[i, ]), trial, series, request)
    }
    if (show) cli::cli_progress_update()
  }
  scores
}

window_score <- function(window, trial, series, request) {
  states <- states_at(series, trial$rows, window)
  future <- future_values(series, trial$rows, trial$horizons, window$differences, request$center)
  problem <- c(trial, list(
    states = states, max_pivots = max(window$delays + 32L, 96L),
    targets = structure(known_targets(future), groups = seq_len(ncol(future)))
  ))
  kernel <- state_kernel(request, series, window)
  least <- function(risks) apply(risks, 2L, min)
  least(search_width(kernel, resolve_on(kernel, states), problem, request,
                     function(risks) mean(least(risks)), step = 4, patience = 1L)$risks)
}

# The series at each horizon, less what its differences alone would extrapolate. An error in these
# is an error in the series itself, whatever the window.
future_values <- function(series, rows, horizons, differences, center) {
  values <- to_unit_size(series$values)
  future <- matrix(values[rows + rep(horizons, each = length(rows))], length(rows))
  for (order in seq_len(differences) - 1L) {
    latest <- states_at(list(values = values), rows, list(delays = 1L, differences = order))$values
    future <- future - outer(as.vector(latest), choose(horizons + order - 1, order))
  }
  shift_columns(future, -center * colMeans(future))
}
