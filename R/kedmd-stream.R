# kedmd() on a stream.

is_large_series <- function(x, y, request) {
  if (!is.null(y)) {
    return(is_large_table(x, y, request$control))
  }
  parts <- trajectory_list(x)
  length(parts) > 0L && request$control$solver != "dense" && sum(vapply(parts, NROW, 0)) >
    resident_rows(state_width(table_width(parts[[1L]]), plain_window(request)))
}

# The numbers in a pair.
state_width <- function(columns, window) {
  2 * columns * window_span(window)
}

# The `data` of series_from_slice().
series_in_memory <- function(x, y, weights, request) {
  parts <- if (is.null(y)) trajectory_list(x) else list(x, y)
  lengths <- as.double(vapply(parts, NROW, 0L))
  data <- list(blocks = parts, paired = !is.null(y), form = series_form(x, paired = !is.null(y)))
  if (data$paired) {
    return(c(data, list(args = c("x", "y"), count = lengths[1L],
                        weights = optional(given_weights, weights, lengths[1L]))))
  }
  data$args <- trajectory_args(x)
  data$count <- sum(lengths)
  data[c("ends", "trajectory_ends")] <- list(cumsum(lengths))
  data$weights <- observation_weights(weights, list(lengths = as.integer(lengths), paired = FALSE),
                                      plain_window(request), request$lag)
  # Encoding many short trajectories in every pass would cost more than the pass.
  if (mean(lengths) < 4096) {
    pooled <- as_trajectories(x)
    data[c("blocks", "args", "ends")] <-
      list(list(decode_sample(pooled, !is.null(pooled$columns$names))), "x", data$count)
  }
  data
}

# The stream of pairs under the window as given, with the `form` of the data.
series_stream <- function(x, y, weights, request, roles) {
  control <- request$control
  row_lag <- if (is.null(y)) request$lag else 1L
  layout <- new_series_layout(plain_window(request), row_lag)
  if (is_shards(x)) {
    if (!is.null(y) || !is.null(weights)) abort("Shards cannot have {.arg y} or {.arg weights}.")
    stream <- survey_stream(shard_stream(x, c(layout, list(roles = roles))), control)
    notes <- Filter(function(own) own$length > 0L, lapply(stream$all_chunks, `[[`, "notes"))
    stream$dt <- common_step(unlist(lapply(notes, `[[`, "dt")))
    stream$form <- Find(length, lapply(notes, `[[`, "form"), right = TRUE)
    stream$form$is_univariate_ts <- all(vapply(notes, function(n) n$form$is_univariate_ts, NA))
  } else {
    data <- series_in_memory(x, y, weights, request)
    size <- max(slice_rows(state_width(table_width(data$blocks[[1L]]), plain_window(request))),
                4 * row_lag)
    stream <- memory_stream(data, data$count, size, layout)
    stream <- c(survey_stream(stream, control), list(form = data$form))
  }
  check_enough_rows(stream$count, request$min_rows, "x", "pair")
  check_series(c(stream[c("form", "count")],
                 list(paired = !is.null(y), columns = stream$layout$columns$to)), request)
  stream
}

# The same stream with its pairs made otherwise.
restream <- function(stream, window, row_lag, control) {
  layout <- new_series_layout(window, row_lag)
  if (identical(layout, stream$layout[names(layout)])) {
    return(stream)
  }
  columns <- stream$layout$columns
  stream$layout[names(layout)] <- layout
  stream <- survey_stream(stream, control)
  stream$layout$columns <- columns
  stream
}

fit_dynamics_stream <- function(stream, request) {
  control <- request$control
  columns <- stream$layout$columns$to
  is_tuned <- is.null(request$lambda) ||
    !is_resolved(request$kernel %||% kernel_for_type(columns)) || chooses_window(stream, request)
  width <- function(window) state_width(length(columns$units), window)
  if (is_sharded(stream) && is_small(stream, is_tuned, control, width(plain_window(request)))) {
    fit <- fit_dynamics(gather_series(stream, control, "The fit"), request)
    return(subsample_kedmd(fit, restream(stream, fit, request$lag, control)))
  }
  window <- choose_state(stream_stretches(stream, control), stream, request)
  stream <- restream(stream, window, stream$layout$row_lag, control)
  part <- sample_stream(stream, sample_size(is_tuned, width(window)), control)
  pairs <- c(pairs_at(part$series, part$starts, part$ends, window),
             list(weights = as_weights(part$weights, length(part$starts)), stream = stream,
                  positions = part$positions))
  request$control$solver <- "low_rank"
  fit <- fit_pairs(pairs, c(part$series, stream["form"]), window, request)
  fit$request$control <- control
  fit$dropped <- stream$dropped
  subsample_kedmd(fit, stream)
}

# As series_stretches(), for a stream.
stream_stretches <- function(stream, control) {
  columns <- stream$layout$columns
  rows <- tuning_states(length(columns$to$units))
  if (!is_sharded(stream)) {
    data <- stream$data
    longest <- max(diff(c(0, data$trajectory_ends)), 2)
    layout <- c(new_series_layout(single_row, 0L), list(columns = columns))
    parts <- lapply(asplit(stretch_rows(data$count, longest, rows), 1L), function(ends) {
      series_from_slice(data, as.vector(ends), layout)$series
    })
    return(joined_stretches(parts, longest, stream$form))
  }
  chunks <- stream$all_chunks
  lengths <- vapply(chunks, function(chunk) as.double(chunk$notes$length), 0)
  stretches <- asplit(stretch_rows(sum(lengths), max(lengths), rows), 1L)
  pieces <- do.call(rbind, lapply(stretches, function(ends) {
    do.call(cbind, overlaps(cumsum(lengths), ends))
  }))
  wanted <- lapply(unique(pieces[, "index"]), function(index) {
    c(chunks[[index]], list(stretches = pieces[pieces[, "index"] == index, -1L, drop = FALSE]))
  })
  parts <- map_stream(wanted, part_job(stream, partial(part_stretches)), "Choosing the state",
                      control)
  joined_stretches(do.call(c, parts), max(lengths), stream$form)
}

part_stretches <- function(part, chunk, stream) {
  lapply(asplit(chunk$stretches, 1L), series_between, series = part$series)
}

# The pairs that a streamed kedmd() lets go of, and fetches again.

# Answers first what must not need the shards again. The series is then what the kept pairs read,
# and the end of the last trajectory.
subsample_kedmd <- function(fit, stream) {
  design <- fit$design
  part <- list(series = fit$series, starts = fit$rows[design$from], ends = fit$rows[design$to],
               offset = 0)
  kept <- rows_to_keep(design$weights, series_samples(part), stream)
  if (length(kept$rows) == stream$count) {
    return(fit)
  }
  varying <- nonstationary_modes(fit, design)
  cache <- list(range = state_range(fit), explained = explained_variance(fit, varying))
  if (is_sharded(stream)) {
    # Those that eigenfunctions() and plot() give by default.
    modes <- union(leading_modes(fit, 10L), utils::head(varying[order(-cache$explained)], 4L))
    cache$scales <- replace(rep(NA_complex_, max(modes, 0L)), modes, mode_scales(fit, modes))
    cache$upcoming <- next_covariance(fit)
    if (!is_raw_forecast(fit, NULL)) {
      cache$forecaster <- forecaster_of(fit)
    }
  }
  parts <- list(take_pairs(part, kept$rows, stream$layout),
                if (!fit$series$paired) last_observations(fit, stream))
  part <- pool_pairs(Filter(length, parts))
  fit <- with_pairs(fit, c(part$series, stream["form"]),
                    pairs_at(part$series, part$starts, part$ends, fit), kept$weights)
  fit$design$stream <- stream
  fit$cache <- cache
  fit
}

# Enough to continue from, and to plot before a forecast.
last_observations <- function(fit, stream) {
  count <- 1000 + 4 * pair_dependence(fit)
  chunk <- Find(function(chunk) !identical(chunk$notes$length, 0L), stream$all_chunks, right = TRUE)
  if (!is_sharded(stream)) chunk$rows <- c(max(stream$data$count - count, 1), stream$data$count)
  map_stream(list(chunk), part_job(stream, partial(part_end, count)), "Reading the end",
             fit$request$control)[[1L]]
}

part_end <- function(part, chunk, stream, count) {
  series <- part$series
  n <- nrow(series$values)
  rows <- seq_len(min(series$lengths[last_trajectory(series$lengths)], count))
  rows <- n - length(rows) + rows
  list(series = c(rows_of(series, rows), list(
    lengths = length(rows), paired = FALSE, positions = (part[["offset"]] %||% chunk$offset) + rows
  )))
}

with_pairs <- function(fit, series, pairs, weights) {
  fit$design[c("points", "from", "to", "weights")] <-
    list(pairs$states$values, pairs$from, pairs$to, weights)
  fit$design[c("stream", "positions")] <- NULL
  fit[c("series", "rows")] <- list(series, pairs$rows)
  fit
}

gather_series <- function(stream, control, purpose) {
  if (is_sharded(stream)) stream$chunks <- stream$all_chunks
  c(gather_stream(stream, control, purpose)$series, stream["form"])
}

#' @export
materialise.kembed_kedmd <- function(fit, purpose) { # nolint: object_name_linter. A method.
  stream <- fit$design$stream
  series <- gather_series(stream, fit$request$control, purpose)
  pairs <- series_pairs(series, fit, stream$layout$row_lag, 1L)
  with_pairs(fit, series, pairs, pairs$weights)
}
