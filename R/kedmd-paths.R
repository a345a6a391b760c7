# Runs a fit forwards. A history is a matrix with a row for each path, which holds the last
# observations that a state takes, undifferenced and newest first.

# How many new observations a step must supply: those that enter the state, or all that it passes if
# they are differences to be added up.
next_count <- function(fit) {
  row_lag <- lag_in_rows(fit$series, fit$lag)
  if (fit$differences > 0L) row_lag else min(row_lag, fit$delays)
}

# Those observations, on the scale of the states, at the end of these pairs.
next_observations <- function(design, rows, count, differences) {
  states_at(design$series, design$rows[design$to[rows]],
            list(delays = count, differences = differences))
}

history_states <- function(fit, history) {
  newest <- seq_along(fit$labels)
  for (i in seq_len(fit$differences)) {
    history <- history[, seq_len(ncol(history) - length(newest)), drop = FALSE] -
      history[, -newest, drop = FALSE]
  }
  history
}

extend_history <- function(fit, history, upcoming) {
  kept <- seq_len(ncol(history))
  if (fit$differences == 0L) {
    return(cbind(upcoming, history)[, kept, drop = FALSE])
  }
  width <- length(fit$labels)
  back <- seq_len(fit$differences)
  undo <- kronecker(-(-1)^back * choose(fit$differences, back), diag(width))
  for (start in seq(ncol(upcoming) - width, 0L, by = -width)) {
    level <- upcoming[, start + seq_len(width), drop = FALSE] +
      history[, seq_len(nrow(undo)), drop = FALSE] %*% undo
    history <- cbind(level, history)[, kept, drop = FALSE]
  }
  history
}

# A row of `record(observations, means)` for each step past the origin's trajectory. Both have a
# row for each path: the observation drawn, and its mean given the path's previous step, one-hot.
# The `purpose` is one of
#   "simulation"  independent paths from R's generator, on the values that the series can take
#   "interval"    fixed paths, whose noise is centred at each step to cut the Monte Carlo error
#   "mean"        as those, under the fitted model alone: its errors would bias the mean outwards
run_paths <- function(fit, simulator, origin, steps, paths, purpose, record) {
  uniform <- if (purpose == "simulation") stats::runif else fixed_uniform()
  newest <- seq_along(fit$labels)
  history <- origin$history[rep(1L, paths), , drop = FALSE]
  gap <- nrow(origin$observed)
  size <- max(abs(origin$history), abs(simulator$residuals), 1)
  records <- vector("list", steps)
  for (step in seq_len(gap + steps)) {
    drawn <- draw_step(fit, simulator, history, uniform, purpose)
    means <- drawn$means
    if (fit$differences > 0L) means <- extend_history(fit, history, means)
    history <- confine(extend_history(fit, history, drawn$draw), simulator, purpose == "simulation")
    if (!isTRUE(max(abs(history)) < 1e30 * size)) {
      abort("The paths diverge by step {step}: the fitted dynamics are unstable.",
            kind = "numerical")
    }
    if (all(simulator$numeric)) means <- confine(means, simulator, snap = FALSE)
    if (step <= gap) {
      seen <- which(!is.na(origin$observed[step, ]))
      history[, seen] <- rep(origin$observed[step, seen], each = paths)
    } else {
      records[[step - gap]] <- record(history[, newest, drop = FALSE],
                                      means[, which(simulator$source %in% newest), drop = FALSE])
    }
  }
  do.call(rbind, records)
}
