# The first pass over a stream. It keeps the `chunks` with usable rows, of `all_chunks`, and adds
#   count, mass, effective  the rows, their total weight, and their effective number
#   dropped                 rows lost to NA
#   extremes                the rows that hold a column's extremes or a level's first use
#   layout$columns          of each sample, with the levels of all chunks
# and to each chunk its `count`, `mass` and `notes`, and the rows and mass `before` it.
survey_stream <- function(stream, control, check_notes = function(notes, first) NULL) {
  stream$layout$columns <- NULL
  chunks <- lapply(stream[["all_chunks"]] %||% stream$chunks,
                   function(chunk) chunk[names(chunk) != "digest"])
  surveys <- map_stream(chunks, part_job(stream, partial(survey_part)), "Counting rows", control)
  field <- function(name) vapply(surveys, function(survey) as.double(survey[[name]]), 0)
  before <- function(values) cumsum(values) - values
  counts <- field("count")
  masses <- field("mass")
  first_notes <- Find(length, lapply(surveys, `[[`, "notes"))
  chunks <- Map(function(chunk, survey, before, mass_before, offset) {
    if (!is.null(survey$notes)) in_chunk(chunk, check_notes(survey$notes, first_notes))
    found <- c(survey[c("count", "mass", "digest", "notes")],
               list(before = before, mass_before = mass_before, offset = survey$offset %||% offset))
    replace(chunk, names(found), found)
  }, chunks, surveys, before(counts), before(masses), before(field("length")))

  used <- counts > 0
  stream[c("count", "mass")] <- list(sum(counts), sum(masses))
  stream$dropped <- as_count(sum(field("dropped")))
  stream[c("all_chunks", "chunks")] <- list(chunks, chunks[used])
  if (!any(used)) {
    return(stream)
  }
  stream$effective <- 1 / sum((masses / stream$mass)^2 * field("concentration"))
  seen <- field("length") > 0
  samples <- lapply(stats::setNames(nm = names(surveys[seen][[1L]]$extremes)), function(name) {
    pool_extremes(lapply(surveys[seen], function(survey) survey$extremes[[name]]), chunks[seen])
  })
  stream$layout$columns <- lapply(samples, `[[`, "columns")
  stream$width <- sum(vapply(samples, function(pooled) ncol(pooled$values), 0L))
  extremes <- lapply(samples, function(pooled) column_extremes(pooled)$rows)
  stream$extremes <- sort(unique(unlist(extremes)))
  stream
}

survey_part <- function(part, chunk, stream) {
  methods <- layout_methods(stream$layout)
  count <- length(part$weights)
  mass <- sum(part$weights)
  length <- part[["length"]] %||% count
  if (!is.finite(mass)) abort("The sum of the {.arg weights} overflows. Rescale them.")
  list(count = count, mass = mass, concentration = sum((part$weights / mass)^2),
       dropped = part$dropped, length = length, offset = part[["offset"]],
       notes = part$notes, digest = if (is_sharded(stream)) part_digest(part, methods),
       extremes = if (length > 0L) lapply(methods$samples(part), column_extremes))
}

# A short sample whose columns list their extremes, so many at each end as the sample's `depth`
# says, or each of their levels; with the `rows` that hold those. On pooled extremes it gives the
# whole's.
column_extremes <- function(sample) {
  levels <- sample$columns$levels
  depth <- sample[["depth"]] %||% 1L
  values <- rows <- matrix(NA_real_, max(lengths(levels), 2L * depth), length(levels))
  for (j in seq_along(levels)) {
    column <- sample$values[, j]
    origin <- if (!is.null(sample[["rows"]])) sample$rows[, j]
    column[is.na(origin)] <- NA
    codes <- seq_along(levels[[j]])
    at <- if (length(codes) > 0L) match(codes, column) else extreme_rows(column, depth)
    values[seq_along(at), j] <- if (length(codes) > 0L) codes else column[at]
    rows[seq_along(at), j] <- origin[at] %||% at
  }
  list(values = values, rows = rows, columns = sample$columns, declared = sample[["declared"]],
       depth = depth)
}

# In order. Of equal values the first count as the more extreme.
extreme_rows <- function(values, depth) {
  if (depth == 1L) {
    return(sort(union(which.min(values), which.max(values))))
  }
  lowest <- function(values) {
    count <- min(depth, sum(!is.na(values)))
    near <- which(values <= sort(values, partial = count)[count])
    near[order(values[near])[seq_len(count)]]
  }
  sort(union(lowest(values), lowest(-values)))
}

pool_extremes <- function(samples, chunks) {
  columns <- samples[[1L]]$columns
  depth <- samples[[1L]]$depth
  for (i in seq_along(samples)) {
    in_chunk(chunks[[i]], {
      own <- samples[[i]]
      positions <- column_positions(own$columns, columns, "data")
      check_no_extra_columns(own$columns$names[-positions])
      samples[[i]] <- c(conform_encoded(own, columns, "data", extend = TRUE),
                        list(rows = chunks[[i]]$before + own$rows[, positions, drop = FALSE],
                             declared = own$declared[positions]))
    })
    columns <- samples[[i]]$columns
  }
  pooled <- order_levels(pool_samples(samples), lapply(samples, `[[`, "declared"))
  c(pooled, list(rows = do.call(rbind, lapply(samples, `[[`, "rows")), depth = depth))
}

check_no_extra_columns <- function(extra) {
  if (length(extra) > 0L) abort("It has a column that others lack: {first_few(extra)}.")
}
