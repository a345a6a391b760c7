# Runs a fit forwards. A history is a matrix with a row for each path, which holds the last
# observations that a state takes, undifferenced and newest first.

# How many new observations a step must supply: those that enter the state, or all that it passes if
# they are differences to be added up.
fresh_count <- function(fit) {
  hop <- pair_hop(fit$series, fit$lag)
  if (fit$differences > 0L) hop else min(hop, fit$delays)
}

# Those observations, on the scale of the states, at the end of each pair.
fresh_values <- function(fit, design, count = fresh_count(fit)) {
  states_at(fit$series, fit$rows[design$to], list(delays = count, differences = fit$differences))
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

# Where to continue each trajectory from: the `history` of its last whole window that lies a whole
# number of lags before its end, and the `known` histories of the steps from there to the end, which
# hold NA. NULL if there is no such window.
forecast_origins <- function(fit, series, trajectories = seq_along(series$lengths)) {
  hop <- pair_hop(fit$series, fit$lag)
  window <- list(delays = window_span(fit), differences = 0L)
  whole <- rows_within(complete_runs(series), window$delays, 0L)
  ends <- cumsum(series$lengths)
  lapply(trajectories, function(i) {
    start <- ends[i]
    if (series$lengths[i] == 0L || !isTRUE(whole[findInterval(start, whole)] == start)) {
      usable <- whole[whole > start - series$lengths[i] & whole <= start & (start - whole) %% hop == 0L]
      if (length(usable) == 0L) {
        return(NULL)
      }
      start <- max(usable)
    }
    histories <- states_at(series, seq(start, ends[i], by = hop), window)$values
    list(history = histories[1L, , drop = FALSE], known = histories[-1L, , drop = FALSE])
  })
}

pool_size <- 4096L

# What drawing a step takes. A draw is the fitted mean plus the leave-one-out residual of a training
# pair that is like the present one: the nearest of a few picked at random. Likeness is that of the
# states where they have few columns, and otherwise of the predictions.
new_stepper <- function(fit) {
  design <- regression_design(fit)
  fresh <- fresh_values(fit, design)
  targets <- one_hot(fresh)
  mean <- operator_regress(fit$operator, design, targets, fit$request$control)
  source <- rep(seq_len(ncol(fresh$values)), pmax(lengths(fresh$columns$levels), 1L))
  numeric <- !is_factor_column(fresh$columns)

  rows <- spread_rows(length(design$from), pool_size)
  states <- design_points(design, rows)
  fitted <- evaluate_expansion(mean, states)
  leverage <- design$weights[rows] * operator_influence(fit$operator, design, rows)
  residuals <- (targets[rows, , drop = FALSE] - fitted) / pmax(1 - leverage, 0.2)
  by_state <- ncol(states) <= 3L && all(numeric)
  keys <- likeness_keys(by_state, states, fitted)
  spreads <- .Call(C_column_spreads, keys, seq_len(ncol(keys)))$spreads
  scale <- ifelse(spreads > 0, 1 / spreads, 0)
  list(mean = mean, source = source, numeric = numeric, by_state = by_state, scale = scale,
       keys = scale_columns(keys, scale), residuals = residuals[, numeric[source], drop = FALSE],
       cuts = cumsum(design$weights[rows])[-length(rows)] / sum(design$weights[rows]),
       tries = as.integer(min(max(length(rows) %/% 25L, 1L), 48L)), supports = series_supports(fit))
}

likeness_keys <- function(by_state, states, means) {
  if (by_state) states else means[, seq_len(min(ncol(means), 8L)), drop = FALSE]
}

# Where each numeric column can lie. Dynamics that may leave the data's range keep only their sign,
# and whole numbers.
series_supports <- function(fit) {
  roams <- fit$differences > 0L || has_inner_product(fit$design$program)
  lapply(seq_along(fit$labels), function(j) {
    values <- fit$series$values[fit$rows[spread_rows(length(fit$rows), 100000L)], j]
    support <- new_support(values)
    if (roams) {
      support$natural <- c(if (min(values) >= 0) 0 else -Inf, if (max(values) <= 0) 0 else Inf)
      support["values"] <- list(NULL)
    }
    support
  })
}

# `uniform(count)` is the source of chance. `balanced` takes the mean out of the residuals that the
# paths draw, which removes most of the Monte Carlo error of their average.
draw_fresh <- function(stepper, states, means, uniform, balanced) {
  paths <- nrow(states)
  keys <- scale_columns(likeness_keys(stepper$by_state, states, means), stepper$scale)
  tried <- matrix(findInterval(uniform(paths * stepper$tries), stepper$cuts) + 1L, paths)
  distances <- 0
  for (j in seq_len(ncol(keys))) distances <- distances + (stepper$keys[tried, j] - keys[, j])^2
  nearest <- tried[cbind(seq_len(paths), max.col(matrix(-distances, paths), "first"))]
  residuals <- stepper$residuals[nearest, , drop = FALSE]
  if (balanced) residuals <- shift_columns(residuals, -colMeans(residuals))

  fresh <- matrix(0, paths, length(stepper$numeric))
  fresh[, stepper$numeric] <- means[, stepper$numeric[stepper$source]] + residuals
  for (j in which(!stepper$numeric)) {
    chances <- project_to_simplex(means[, stepper$source == j, drop = FALSE])
    fresh[, j] <- draw_codes(chances, uniform(paths))
  }
  fresh
}

# Keeps the newest observation within its natural limits and, with `snap`, on the values it can
# take.
confine <- function(observations, stepper, snap) {
  for (j in which(stepper$numeric[seq_along(stepper$supports)])) {
    support <- stepper$supports[[j]]
    values <- pmin(pmax(observations[, j], support$natural[1L]), support$natural[2L])
    observations[, j] <- if (snap) snap_to_support(support, values) else values
  }
  observations
}

# A list of `record(observations, means)` for each step past the origin's trajectory. Both have a
# row for each path: the observation drawn, and its mean given the path's previous step, one-hot.
run_paths <- function(fit, stepper, origin, steps, paths, uniform, record, realistic = FALSE) {
  newest <- seq_along(fit$labels)
  history <- origin$history[rep(1L, paths), , drop = FALSE]
  gap <- nrow(origin$known)
  records <- vector("list", steps)
  for (step in seq_len(gap + steps)) {
    states <- history_states(fit, history)
    means <- evaluate_expansion(stepper$mean, states)
    fresh <- draw_fresh(stepper, states, means, uniform, !realistic)
    if (fit$differences > 0L) means <- extend_history(fit, history, means)
    history <- confine(extend_history(fit, history, fresh), stepper, realistic)
    if (step <= gap) {
      seen <- which(!is.na(origin$known[step, ]))
      history[, seen] <- rep(origin$known[step, seen], each = paths)
    } else {
      records[[step - gap]] <- record(history[, newest, drop = FALSE],
                                      means[, which(stepper$source %in% newest), drop = FALSE])
    }
  }
  records
}

# Forecasts draw from fixed streams, so that they repeat and leave R's generator alone.
fixed_uniform <- function() {
  stream <- 0L
  function(count) {
    stream <<- stream + 1L
    uniforms(count, stream)
  }
}

# E[f(Y) | origin] at each step, by powers of the operator. `covariance` is that of the features
# with f at the end of each pair, as from score_covariance().
operator_powers <- function(fit, covariance, origin, steps) {
  features <- evaluate_expansion(fit$operator$scores, history_states(fit, origin$history))
  course <- matrix(0, nrow(origin$known) + steps, ncol(features))
  for (step in seq_len(nrow(course))) {
    course[step, ] <- features
    features <- fit$transition$drift + features %*% fit$transition$matrix
  }
  shift_columns(course[nrow(origin$known) + seq_len(steps), , drop = FALSE] %*% covariance$cross,
                covariance$mean)
}
