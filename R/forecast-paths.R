# Runs a fit forwards. A history is a matrix with a row for each path, which holds the last
# observations that a state takes, undifferenced and newest first.

# How many new observations a step must supply: those that enter the state, or all that it passes if
# they are differences to be added up.
fresh_count <- function(fit) {
  hop <- pair_hop(fit$series, fit$lag)
  if (fit$differences > 0L) hop else min(hop, fit$delays)
}

# Those observations, on the scale of the states, at the end of these pairs.
fresh_values <- function(design, rows, count, differences) {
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

extend_history <- function(fit, history, fresh) {
  kept <- seq_len(ncol(history))
  if (fit$differences == 0L) {
    return(cbind(fresh, history)[, kept, drop = FALSE])
  }
  width <- length(fit$labels)
  back <- seq_len(fit$differences)
  undo <- kronecker(-(-1)^back * choose(fit$differences, back), diag(width))
  for (start in seq(ncol(fresh) - width, 0L, by = -width)) {
    level <- fresh[, start + seq_len(width), drop = FALSE] +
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
run_paths <- function(fit, stepper, origin, steps, paths, purpose, record) {
  uniform <- if (purpose == "simulation") stats::runif else fixed_uniform()
  newest <- seq_along(fit$labels)
  history <- origin$history[rep(1L, paths), , drop = FALSE]
  gap <- nrow(origin$known)
  size <- max(abs(origin$history), abs(stepper$residuals), 1)
  records <- vector("list", steps)
  for (step in seq_len(gap + steps)) {
    fresh <- draw_step(fit, stepper, history, uniform, purpose)
    means <- if (fit$differences > 0L) extend_history(fit, history, fresh$means) else fresh$means
    history <- confine(extend_history(fit, history, fresh$draw), stepper, purpose == "simulation")
    if (!isTRUE(max(abs(history)) < 1e30 * size)) {
      abort("The paths diverge by step {step}: the fitted dynamics are unstable.",
            kind = "numerical")
    }
    if (all(stepper$numeric)) means <- confine(means, stepper, snap = FALSE)
    if (step <= gap) {
      seen <- which(!is.na(origin$known[step, ]))
      history[, seen] <- rep(origin$known[step, seen], each = paths)
    } else {
      records[[step - gap]] <- record(history[, newest, drop = FALSE],
                                      means[, which(stepper$source %in% newest), drop = FALSE])
    }
  }
  do.call(rbind, records)
}

# Forecasts draw from fixed streams, so that they repeat and leave R's generator alone.
fixed_uniform <- function() {
  stream <- 0L
  function(count) {
    stream <<- stream + 1L
    uniforms(count, stream)
  }
}
