# kedmd() on a stream.

is_large_series <- function(x, y, request) {
  parts <- trajectory_list(x)
  if (length(parts) == 0L || request$control$solver == "dense") {
    return(FALSE)
  }
  if (!is.null(y)) {
    return(is_large_table(x, y, request$control))
  }
  sum(as.double(vapply(parts, NROW, 0L))) >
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
  data <- list(blocks = parts, args = trajectory_args(x), paired = !is.null(y),
               form = series_form(x))
  if (data$paired) {
    return(replace(data, c("args", "count", "weights", "form"), list(
      c("x", "y"), lengths[1L], optional(given_weights, weights, lengths[1L]), paired_form(x)
    )))
  }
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
series_stream <- function(x, y, weights, request) {
  control <- request$control
  hop <- if (is.null(y)) request$lag else 1L
  if (is_shards(x)) {
    if (!is.null(y) || !is.null(weights)) abort("Shards cannot have {.arg y} or {.arg weights}.")
    stream <- survey_shards(shard_stream(x, new_series_layout(plain_window(request), hop)), control)
  } else {
    data <- series_in_memory(x, y, weights, request)
    size <- max(slice_rows(state_width(table_width(data$blocks[[1L]]), plain_window(request))),
                4 * hop)
    stream <- memory_stream(data, data$count, size, new_series_layout(plain_window(request), hop))
    stream <- c(survey_stream(stream, control), list(form = data$form))
  }
  check_enough_rows(stream$count, request$min_rows, "x", "pair")
  check_window(list(paired = !is.null(y), columns = stream$layout$columns$to), request)
  stream
}

survey_shards <- function(stream, control) {
  stream <- survey_stream(stream, control)
  notes <- lapply(stream$all_pieces, `[[`, "notes")
  stream$dt <- common_step(unlist(lapply(notes, `[[`, "dt")))
  stream$form <- notes[[length(notes)]]$form
  stream$form$is_univariate_ts <- all(vapply(notes, function(n) n$form$is_univariate_ts, NA))
  stream
}

# The same stream with its pairs made otherwise.
restream <- function(stream, window, hop, control) {
  layout <- new_series_layout(window, hop)
  if (identical(layout, stream$layout[names(layout)])) {
    return(stream)
  }
  columns <- stream$layout$columns
  stream$layout <- layout
  stream <- survey_stream(stream, control)
  stream$layout$columns <- columns
  stream
}

fit_dynamics_stream <- function(stream, x, request) {
  control <- request$control
  columns <- stream$layout$columns$to
  is_tuned <- is.null(request$lambda) ||
    !is_resolved(request$kernel %||% kernel_for_type(columns)) || chooses_window(stream, request)
  width <- function(window) state_width(length(columns$units), window)
  if (is_sharded(stream) && is_small(stream, is_tuned, control, width(plain_window(request)))) {
    fit <- fit_dynamics(whole_series(stream, control, "The fit"), request)
    return(thin_kedmd(fit, restream(stream, fit, request$lag, control)))
  }
  window <- if (chooses_window(stream, request)) {
    choose_window(window_series(stream, x, control), request)
  } else {
    plain_window(request)
  }
  stream <- restream(stream, window, stream$layout$hop, control)
  part <- sample_stream(stream, sample_size(is_tuned, width(window)), control)
  pairs <- c(pairs_at(part$series, part$starts, part$ends, window),
             list(weights = as_weights(part$weights, length(part$starts)), stream = stream,
                  positions = part$positions))
  request$control$solver <- "low_rank"
  fit <- fit_pairs(pairs, c(part$series, stream["form"]), window, request)
  fit$request$control <- control
  fit$dropped <- stream$dropped
  thin_kedmd(fit, stream)
}

# The ends of the longest trajectories, with an `overview` of the whole of the longest.
window_series <- function(stream, x, control) {
  lengths <- if (is_sharded(stream)) {
    vapply(stream$pieces, function(piece) as.double(piece$notes$length), 0)
  } else {
    as.double(lengths(trajectory_list(x)))
  }
  longest <- order(lengths, decreasing = TRUE)
  longest <- longest[cumsum(lengths[longest]) - lengths[longest] < tuning_sample_rows]
  stretches <- if (is_sharded(stream)) {
    map_pieces(stream$pieces[longest], part_job(stream, rule(shard_stretches)), "Choosing delays",
               control)
  } else {
    lapply(trajectory_list(x)[longest], trajectory_stretches)
  }
  c(as_trajectories(lapply(stretches, `[[`, "end")), list(
    paired = FALSE, form = stream$form,
    overview = list(values = stretches[[1L]]$overview, is_most = 2 * max(lengths) > sum(lengths))
  ))
}

shard_stretches <- function(part, piece, stream) {
  trajectory_stretches(part$series$values)
}

trajectory_stretches <- function(values) {
  n <- length(values)
  overview <- as.double(values[seq(1, n, by = ceiling(n / tuning_sample_rows))])
  list(end = as.double(values[max(n - tuning_sample_rows + 1, 1):n]),
       overview = overview[!is.na(overview)])
}
