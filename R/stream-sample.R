# The rows that a streamed fit holds. They depend on the rows' order and weights, and not on where
# the chunks were cut.

tuning_sample_rows <- 100000L
kept_rows <- 2000L

max_candidates <- 10000L

# Shards this small are brought together, since the sample would hold much of them anyway.
is_small <- function(stream, is_tuned, control, width = stream$width) {
  if (control$solver == "dense") {
    check_memory(stream$count^2, paste("The dense solver on", format_count(stream$count), "rows"),
                 "Use fit_control(solver = \"low_rank\")", control$max_memory)
    return(TRUE)
  }
  stream$count <= if (is_tuned) resident_rows(width) else max_dense_rows
}

sample_size <- function(is_tuned, width) {
  if (is_tuned) min(tuning_sample_rows, resident_rows(width)) else max_candidates
}

# A part of about `size` rows drawn in proportion to their weights, with the extremes and the first
# candidates for pivots. Its `weights` make it stand for all the rows; it also has their weights as
# `given`, and their `positions` in the stream.
sample_stream <- function(stream, size, control) {
  draws <- weighted_draws(stream$count, stream$mass, size)
  chunk_of <- function(values, name) {
    starts <- vapply(stream$chunks, `[[`, 0, name)
    split(values, factor(findInterval(values, starts, left.open = TRUE), seq_along(starts)))
  }
  chunks <- Map(
    function(chunk, at, extremes, candidates) {
      c(chunk, list(draws = list(at = at - chunk$mass_before, mass = draws$mass),
                    extremes = extremes - chunk$before, candidates = candidates - chunk$before))
    },
    stream$chunks, chunk_of(draws$at, "mass_before"), chunk_of(stream$extremes, "before"),
    chunk_of(spread_rows(stream$count, max_candidates), "before")
  )
  job <- part_job(stream, partial(sample_part))
  parts <- Filter(length, map_stream(chunks, job, "Drawing a sample", control))
  field <- function(name) unlist(lapply(parts, `[[`, name))
  c(layout_methods(stream$layout)$pool(parts),
    list(given = field("given"), positions = field("positions")))
}

sample_part <- function(part, chunk, stream) {
  drawn <- draw_rows(part$weights, chunk$draws, chunk$extremes, chunk$candidates)
  if (length(drawn$rows) == 0L) {
    return(NULL)
  }
  part$offset <- chunk$offset
  taken <- layout_methods(stream$layout)$take(part, drawn$rows, stream$layout)
  c(taken, list(weights = drawn$weights, given = part$weights[drawn$rows],
                positions = chunk$before + drawn$rows))
}

# Points `at` which to cut the cumulative weights, and the `mass` that each stands for.
weighted_draws <- function(count, mass, size) {
  rows <- spread_rows(count, size)
  list(at = (rows - 0.5) * (mass / count), mass = mass / length(rows))
}

# The `rows` that the draws hit, the `extremes` and any `others`, with `weights`. A row that would
# have been taken anyway stands for itself, and so does one that no draw hit.
draw_rows <- function(weights, draws, extremes, others = NULL) {
  hit <- pmin(findInterval(draws$at, cumsum(weights)) + 1L, length(weights))
  rows <- sort(unique(as.integer(c(hit, extremes, others))))
  hits <- tabulate(match(hit, rows), length(rows)) * !rows %in% extremes
  list(rows = rows, weights = ifelse(hits > 0L, hits * draws$mass, weights[rows]))
}

# The rows that a fit keeps of those that it was tuned on. Beside data in memory they cost nothing.
rows_to_keep <- function(weights, samples, stream) {
  size <- if (is_sharded(stream)) kept_rows else Inf
  extremes <- unlist(lapply(samples, function(sample) column_extremes(sample)$rows))
  kept <- if (length(weights) <= size) {
    list(rows = seq_along(weights), weights = weights)
  } else {
    draw_rows(weights, weighted_draws(length(weights), 1, size), extremes[!is.na(extremes)])
  }
  list(rows = kept$rows, weights = kept$weights / sum(kept$weights))
}
