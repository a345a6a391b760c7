# A fit's states: which observations they span, and those of new data.

# `compute(..., values)` at the states of `newdata`, or of the training pairs' starts.
at_states <- function(fit, newdata, compute, ...) {
  if (is.null(newdata)) {
    values <- training_states(materialise(fit, "A result"))$values
  } else {
    values <- new_states(fit, newdata)
    warn_outside(values, state_range(fit))
  }
  on_complete_rows(values, function(complete) compute(..., values = complete))
}

state_range <- function(fit) {
  fit[["cache"]]$range %||%
    training_range(list(values = fit$design$points, columns = fit$state_columns), fit$kernels$x)
}

new_states <- function(fit, newdata) {
  # A series with extra columns may happen to be as wide as a state, so any names decide.
  columns <- fit$state_columns
  holds_states <- if (is.null(columns$names) || is.null(colnames(newdata))) {
    NCOL(newdata) == length(columns$units)
  } else {
    all(columns$names %in% colnames(newdata))
  }
  if (fit$delays > 1L && holds_states) {
    return(as_newdata(newdata, fit$state_columns))
  }
  # A state of one row does not depend on the times.
  if (window_span(fit) == 1 && !is_trajectory_list(newdata)) {
    return(as_newdata(if (is_complex_table(newdata)) state_data(newdata, NULL) else newdata,
                      columns))
  }
  series <- new_trajectories(newdata, fit$series)
  rows <- rows_within(whole_trajectories(series), window_span(fit), 0L)
  states <- matrix(NA_real_, nrow(series$values), length(fit$state_columns$units))
  if (length(rows) > 0L) states[rows, ] <- states_at(series, rows, fit)$values
  if (is.null(series$rows)) states else states[series$rows, , drop = FALSE]
}

state_labels <- function(fit) {
  labels <- paste0(strrep("diff(", fit$differences), fit$labels, strrep(")", fit$differences))
  delay_columns(list(names = labels), fit$delays)$names
}

successor_states <- function(fit, design) {
  sample <- list(values = successor_points(design), columns = fit$state_columns)
  list(sample = sample, data = decode_sample(sample, fit$series$form$is_frame))
}

training_states <- function(fit, rows = held_rows(fit$design)) {
  list(values = design_points(fit$design, rows), columns = fit$state_columns)
}

# The rows of the series from a state to its successor.
lag_in_rows <- function(series, lag) {
  if (series$paired) 1L else lag
}

# Over how many consecutive pairs observations are shared.
pair_dependence <- function(fit, steps = 1L) {
  window_span(fit) + steps * lag_in_rows(fit$series, fit$lag) - 1
}

# The steps after which a state holds none of the observations that it began with.
renewal_steps <- function(fit) {
  ceiling(window_span(fit) / lag_in_rows(fit$series, fit$lag))
}

longest_run <- function(fit) {
  if (!is_streamed(fit$design)) {
    return(max(complete_runs(fit$series)$lengths))
  }
  max(vapply(fit$design$stream$chunks, function(chunk) chunk$notes$longest, 0L))
}

# On the clock of the last trajectory, if it has one.
observation_times <- function(fit, rows) {
  tsp <- fit$series$form$tsp
  last <- nrow(fit$series$values)
  positions <- fit$series[["positions"]]
  if (!is.null(positions)) {
    rows <- positions[pmin(rows, last)] + pmax(rows - last, 0)
    last <- positions[last]
  }
  timing <- fit$series$form[["timing"]]
  if (!is.null(timing$times)) {
    count <- length(timing$times)
    times <- later_times(timing$grid, timing$times[count], rows - last)
    known <- timing$times[match(rows - last + count, seq_len(count))]
    return(replace(times, !is.na(known), known[!is.na(known)]))
  }
  if (is.null(tsp)) rows * fit$dt else tsp[2L] + (rows - last) / tsp[3L]
}

# A kernel written for the series' columns, extended to each of their delays.
delay_kernel <- function(kernel, columns, delays) {
  map_leaves(kernel, function(leaf) {
    if (delays == 1L || !all(leaf[["columns"]] %in% c(seq_along(columns$units), columns$names))) {
      return(leaf)
    }
    if (is_learnt(leaf)) delay_learnt(leaf, columns, delays) else delay_leaf(leaf, columns, delays)
  })
}

delay_leaf <- function(leaf, columns, delays) {
  positions <- leaf_positions(leaf, columns)
  for (field in c("bandwidth", "period")) {
    if (length(leaf[[field]]) == length(positions) && length(positions) > 1L) {
      values <- per_column(leaf[[field]], columns_at(columns, positions), field)
      leaf[[field]] <- rep(values, delays)
    } else if (length(leaf[[field]]) == 1L) {
      leaf[[field]] <- unname(leaf[[field]])
    }
  }
  if (!is.null(leaf[["columns"]])) {
    delayed <- as.vector(outer(positions, length(columns$units) * (seq_len(delays) - 1L), `+`))
    names <- delay_columns(columns, delays)$names
    leaf$columns <- if (is.character(leaf$columns)) names[delayed] else delayed
  }
  leaf
}

# A learnt kernel may be on whole states already.
delay_learnt <- function(leaf, columns, delays) {
  if (length(leaf$warp) == delays * length(columns$units)) {
    return(leaf)
  }
  own <- per_column(stats::setNames(seq_along(leaf$warp), names(leaf$warp)), columns, "warp")
  each_delay <- function(values) unname(values[rep(own, delays)])
  leaf[c("bandwidth", "warp")] <- lapply(leaf[c("bandwidth", "warp")], each_delay)
  leaf$map <- if (!is.null(leaf[["map"]])) kronecker(diag(delays), leaf$map[, own, drop = FALSE])
  if (!is.null(leaf[["rough"]])) leaf$rough$stretch <- each_delay(leaf$rough$stretch)
  leaf$local <- NULL
  leaf
}
