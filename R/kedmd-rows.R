# The pairs that a streamed kedmd() lets go of, and fetches again.

# Answers first what must not need the shards again. The series is then what the kept pairs read,
# and the end of the last trajectory.
thin_kedmd <- function(fit, stream) {
  design <- fit$design
  part <- list(series = fit$series, starts = fit$rows[design$from], ends = fit$rows[design$to],
               offset = 0)
  kept <- rows_to_keep(design$weights, series_samples(part), stream)
  if (length(kept$rows) == stream$count) {
    return(fit)
  }
  moving <- moving_modes(fit, design)
  known <- list(reach = state_reach(fit), explained = explained_variance(fit, moving))
  if (is_sharded(stream)) {
    # Those that eigenfunctions() and plot() give by default.
    modes <- union(leading_modes(fit, 10L), utils::head(moving[order(-known$explained)], 4L))
    known$scales <- replace(rep(NA_complex_, max(modes, 0L)), modes, mode_scales(fit, modes))
    known$fresh <- fresh_covariance(fit)
    known$stepper <- new_stepper(c(fit, list(known = known)))
  }
  parts <- list(take_pairs(part, kept$rows, stream$layout),
                if (!fit$series$paired) last_observations(fit, stream))
  part <- pool_pairs(Filter(length, parts))
  fit <- with_pairs(fit, c(part$series, stream["form"]),
                    pairs_at(part$series, part$starts, part$ends, fit), kept$weights)
  fit$design$stream <- stream
  fit$known <- known
  fit
}

# Enough to continue from, and to plot before a forecast.
last_observations <- function(fit, stream) {
  count <- 1000 + 4 * pair_reach(fit)
  piece <- stream$all_pieces[[length(stream$all_pieces)]]
  if (!is_sharded(stream)) {
    piece$rows <- c(max(stream$data$count - count, 1), stream$data$count)
  }
  map_pieces(list(piece), part_job(stream, rule(part_end, count)), "Reading the end",
             fit$request$control)[[1L]]
}

part_end <- function(part, piece, stream, count) {
  series <- part$series
  n <- nrow(series$values)
  rows <- seq_len(min(series$lengths[length(series$lengths)], count))
  rows <- n - length(rows) + rows
  list(series = c(rows_of(series, rows), list(
    lengths = length(rows), paired = FALSE, positions = (part[["offset"]] %||% piece$offset) + rows
  )))
}

with_pairs <- function(fit, series, pairs, weights) {
  fit$design[c("points", "from", "to", "weights")] <-
    list(pairs$states$values, pairs$from, pairs$to, weights)
  fit$design[c("stream", "positions")] <- NULL
  fit[c("series", "rows")] <- list(series, pairs$rows)
  fit
}

whole_series <- function(stream, control, purpose) {
  if (is_sharded(stream)) stream$pieces <- stream$all_pieces
  c(gather_stream(stream, control, purpose)$series, stream["form"])
}

# The same fit holding all its pairs, as a small one does. `purpose` says what needs them.
whole_kedmd <- function(fit, purpose) {
  if (!is_streamed(fit$design)) {
    return(fit)
  }
  stream <- fit$design$stream
  series <- whole_series(stream, fit$request$control, purpose)
  pairs <- series_pairs(series, fit, stream$layout$hop, 1L)
  with_pairs(fit, series, pairs, pairs$weights)
}
