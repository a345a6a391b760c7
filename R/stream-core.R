# A stream is training data that are visited a chunk at a time: shards, or slices of large data in
# memory. It has
#   chunks  each with its `source` and `label` if a shard, or its `rows` if a slice
#   read    the user's reader; or `data`, of which the slices are taken
#   layout  how a chunk becomes a part: as a table (stream-table.R) or a series (stream-series.R)
# and what survey_stream() adds. A part holds one chunk's usable rows, encoded, with `weights` as
# the user gave them.
#
# A design with a `stream` holds only a sample of the rows. What sums over rows then asks
# over_chunks(), and so sees them all.

# Above this many rows, data are streamed.
resident_rows <- function(width) {
  min(max(2e7 %/% width, 20000), 250000)
}

shard_stream <- function(shards, layout) {
  chunks <- Map(function(i, label) list(source = shards$sources[[i]], label = label),
                seq_along(shards$sources), shard_labels(shards$sources))
  list(chunks = chunks, read = shards$read, layout = layout)
}

# Slices of about `size` of the rows 1 to n.
memory_stream <- function(data, n, size, layout) {
  edges <- round(seq(0, n, length.out = ceiling(n / size) + 1L))
  chunks <- Map(function(first, last) list(rows = c(first, last)), utils::head(edges, -1L) + 1,
                edges[-1L])
  list(chunks = chunks, data = data, layout = layout)
}

slice_rows <- function(width) {
  resident_rows(width) %/% 2
}

is_streamed <- function(design) {
  !is.null(design[["stream"]])
}

is_sharded <- function(stream) {
  !is.null(stream[["read"]])
}

# The rows that a design stands for, and those that it holds.
row_count <- function(design) {
  design[["stream"]]$count %||% length(design$from)
}

held_rows <- function(design, most = Inf) {
  spread_rows(length(design$from), most)
}

effective_rows <- function(design) {
  design[["stream"]]$effective %||% (1 / sum(design$weights^2))
}

# What each layout provides:
#   shard(data, layout), slice(data, rows, layout)  a part
#   samples(part)             named samples with a row for each of its rows
#   take(part, rows, layout)  a part of those rows
#   pool(parts)               one part of them all
#   design(part, layout)      its `points`, `from` and `to`, and whatever partials read
layout_methods <- function(layout) {
  switch(layout$kind,
    table = list(shard = table_from_shard, slice = table_from_slice, samples = table_samples,
                 take = take_table, pool = pool_tables, design = table_design),
    series = list(shard = series_from_shard, slice = series_from_slice, samples = series_samples,
                  take = take_pairs, pool = pool_pairs, design = series_design)
  )
}

# A partial that applies `job` to a chunk's part, and to the chunk itself.
part_job <- function(stream, job) {
  partial(with_part, stream[!names(stream) %in% c("chunks", "all_chunks", "extremes")], job)
}

with_part <- function(chunk, stream, job) {
  methods <- layout_methods(stream$layout)
  in_chunk(chunk, {
    part <- if (is_sharded(stream)) {
      methods$shard(read_shard(chunk$source, stream$read), stream$layout)
    } else {
      methods$slice(stream$data, chunk$rows, stream$layout)
    }
    if (is_sharded(stream) && !is.null(chunk$digest)) check_unchanged(part, chunk, methods)
    call_partial(job, part, chunk, stream)
  })
}

# Folds `job(part)`, a partial, over all of a design's rows. Each part is a design of its own, with
# its share of the weights, and the number of rows `before` it out of the `total`.
over_chunks <- function(design, job, combine, label, control) {
  if (!is_streamed(design)) {
    whole <- list(before = 0, total = length(design[["from"]]), offset = 0, control = control)
    return(call_partial(job, c(design, whole)))
  }
  stream <- design$stream
  on_design <- partial(with_design, design[c("program", "size", "center")], job)
  fold_stream(stream$chunks, part_job(stream, on_design), combine, label, control)
}

with_design <- function(part, chunk, stream, geometry, job) {
  design <- c(geometry, layout_methods(stream$layout)$design(part, stream$layout), list(
    weights = part$weights / stream$mass, before = chunk$before, total = stream$count,
    offset = chunk$offset, control = list(progress = FALSE)
  ))
  call_partial(job, if (isTRUE(stream$swapped)) with_swaps(design) else design)
}

# One part of all the rows.
gather_stream <- function(stream, control, purpose) {
  methods <- layout_methods(stream$layout)
  if (!is_sharded(stream)) {
    return(methods$slice(stream$data, c(1, stream$data$count), stream$layout))
  }
  check_memory(4 * stream$count * (stream$width + 2),
               paste(purpose, "on all", format_count(stream$count), "rows of the shards"),
               "See ?shards for what works without them", control$max_memory)
  methods$pool(map_stream(stream$chunks, part_job(stream, partial(whole_part)), "Reading shards",
                          control))
}

whole_part <- function(part, chunk, stream) {
  part
}

# The same fit holding all its rows, as a small one does. `purpose` says what needs them.
materialise <- function(fit, purpose) {
  if (is_streamed(fit$design)) UseMethod("materialise") else fit
}

# Slices cut trajectories, which matters to whatever looks past one step. And the user's function is
# promised all the rows at once, if they are in memory.
materialise_slices <- function(fit) {
  if (is_sharded(fit$design[["stream"]])) fit else materialise(fit, "This")
}

with_swaps <- function(design) {
  design[c("from", "to", "weights")] <-
    list(c(design$from, design$to), c(design$to, design$from), rep(design$weights / 2, 2L))
  if (is_streamed(design)) design$stream$swapped <- TRUE
  design
}
