# The layout of kedmd()'s data in a stream. A part has a `series`, and the rows of it at which each
# pair `starts` and `ends`. The layout has the `window`, and the `row_lag` from start to end.
new_series_layout <- function(window, row_lag) {
  list(kind = "series", window = window[c("delays", "differences")], row_lag = row_lag)
}

series_from_shard <- function(data, layout) {
  data <- joined_trajectories(data, layout[["roles"]] %||% list())
  sample <- part_sample(data, layout$columns$to, "x", allow_na = TRUE, allow_empty = TRUE)
  series <- c(sample, list(lengths = nrow(sample$values), paired = FALSE))
  c(series_part(series, layout), list(notes = list(
    form = series_form(data), dt = time_step(data, NULL), length = series$lengths,
    longest = max(complete_runs(series)$lengths)
  )))
}

# A shard's trajectories as one, with a missing row between each two. It keeps only its last times.
joined_trajectories <- function(data, roles) {
  if (is_trajectory_list(data)) {
    return(data)
  }
  parts <- trajectory_list(timed_trajectories(data, roles)$x)
  timing <- attr(parts[[length(parts)]], "timing")
  if (is.null(timing)) {
    return(data)
  }
  if (!is.null(timing$grid$gaps)) abort("With shards, times must be evenly spaced but for gaps.")
  timing$times <- utils::tail(timing$times, kept_rows)
  spaced <- lapply(parts[-length(parts)], function(part) {
    select_user_rows(part, c(seq_len(NROW(part)), NA))
  })
  joined <- if (length(parts) > 1L) bind_user_rows(c(spaced, parts[length(parts)])) else parts[[1L]]
  structure(joined, timing = timing)
}

# `data` has `blocks` of observations laid end to end, their `ends` and `args`, the
# `trajectory_ends`, and `weights` by observation; or for pairs two blocks, side by side. A slice
# takes the observations that its pairs need on either side.
series_from_slice <- function(data, rows, layout) {
  if (data$paired) {
    sides <- lapply(1:2, block_sample, data, rows, layout$columns$to)
    series <- paired_series(sides[[1L]],
                            conform_encoded(sides[[2L]], sides[[1L]]$columns, "y", extend = TRUE))
    series$declared <- sides[[1L]]$declared
    if (!is.null(data$weights)) series$weights <- rep(data$weights[rows[1L]:rows[2L]], each = 2L)
    return(c(series_part(series, layout), list(offset = 2 * (rows[1L] - 1))))
  }
  rows <- pmin(pmax(rows + c(1 - window_span(layout$window), layout$row_lag), 1), data$count)
  blocks <- overlaps(data$ends, rows)
  samples <- Map(function(block, first, last) {
    block_sample(block, data, c(first, last), layout$columns$to)
  }, blocks$index, blocks$first, blocks$last)
  trajectories <- overlaps(data$trajectory_ends, rows)
  series <- c(pool_in_turn(samples, data$args[blocks$index]), list(
    lengths = as.integer(trajectories$last - trajectories$first + 1), paired = FALSE,
    weights = data$weights[rows[1L]:rows[2L]]
  ))
  c(series_part(series, layout), list(offset = rows[1L] - 1))
}

block_sample <- function(block, data, rows, columns) {
  part_sample(select_user_rows(data$blocks[[block]], rows[1L]:rows[2L]), columns,
              sprintf("%s[%.0f:%.0f, ]", data$args[block], rows[1L], rows[2L]),
              allow_na = !data$paired)
}

series_part <- function(series, layout) {
  starts <- pair_starts(series, layout$window, layout$row_lag)
  list(series = series, starts = starts, ends = starts + layout$row_lag,
       weights = series$weights[starts] %||% rep(1, length(starts)),
       dropped = dropped_pairs(series, layout$window, layout$row_lag), length = nrow(series$values))
}

series_samples <- function(part) {
  side <- function(rows) c(rows_of(part$series, rows), list(declared = part$series[["declared"]]))
  list(from = side(part$starts), to = side(part$ends))
}

# The series shrinks to the observations that these pairs read, and notes their `positions`.
take_pairs <- function(part, rows, layout) {
  span <- window_span(layout$window)
  behind <- function(ends, count) outer(ends, seq_len(count) - 1L, `-`)
  upcoming <- if (layout$window$differences > 0L) layout$row_lag + layout$window$differences else 0
  kept <- sort(unique(c(behind(part$starts[rows], span),
                        behind(part$ends[rows], max(span, upcoming)))))
  series <- c(rows_of(part$series, kept), list(
    lengths = length(kept), paired = part$series$paired,
    positions = part$series[["positions"]][kept] %||% (part$offset + kept)
  ))
  list(series = series, starts = findInterval(part$starts[rows], kept),
       ends = findInterval(part$ends[rows], kept))
}

pool_pairs <- function(parts) {
  all_series <- lapply(parts, `[[`, "series")
  sizes <- vapply(all_series, function(series) nrow(series$values), 0L)
  shifted <- function(name) unlist(Map(`+`, lapply(parts, `[[`, name), cumsum(sizes) - sizes))
  series <- c(pool_samples(all_series), list(
    lengths = unlist(lapply(all_series, `[[`, "lengths")), paired = all_series[[1L]]$paired,
    positions = unlist(lapply(all_series, `[[`, "positions"))
  ))
  list(series = series, starts = shifted("starts"), ends = shifted("ends"),
       weights = unlist(lapply(parts, `[[`, "weights")))
}

series_design <- function(part, layout) {
  pairs <- pairs_at(part$series, part$starts, part$ends, layout$window)
  list(points = pairs$states$values, from = pairs$from, to = pairs$to, series = part$series,
       rows = pairs$rows)
}
