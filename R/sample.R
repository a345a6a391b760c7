# A sample is list(values, columns). `values` is a double matrix in which a factor is one column of
# codes. `columns` describes it:
#   names   character, or NULL
#   levels  list: a factor's labels, and NULL for other columns
#   units   character: "Date", "POSIXct", a difftime's unit, or ""
as_sample <- function(x, arg, allow_na = FALSE, allow_empty = FALSE) {
  check_given(missing(x), arg)
  check_not_shards(x, arg)
  sample <- if (is_numeric_table(x)) numeric_sample(x) else encode_columns(x, arg)
  if (ncol(sample$values) == 0L) abort("{.arg {arg}} has no columns.")
  if (nrow(sample$values) == 0L && !allow_empty) abort("{.arg {arg}} has no rows.")
  check_values(sample, arg, allow_na)
}

is_numeric_table <- function(x) {
  is.matrix(x) && (is.numeric(x) || is.logical(x)) && !inherits(x, "integer64")
}

numeric_sample <- function(x) {
  names <- colnames(x)
  if (!is.double(x) || is.object(x)) x <- matrix(as.double(x), nrow(x), ncol(x))
  list(
    values = x,
    columns = list(names = names, levels = vector("list", ncol(x)), units = character(ncol(x)))
  )
}

encode_columns <- function(x, arg) {
  columns <- flatten_columns(x, arg)
  encoded <- lapply(seq_along(columns), function(j) {
    encode_column(columns[[j]], arg, names(columns)[j])
  })
  values <- as.double(unlist(lapply(encoded, `[[`, "values"), use.names = FALSE))
  dim(values) <- c(if (length(columns) > 0L) length(columns[[1L]]) else 0L, length(columns))
  list(
    values = values,
    columns = list(
      names = names(columns),
      levels = lapply(encoded, `[[`, "levels"),
      units = vapply(encoded, `[[`, "", "unit")
    )
  )
}

# A list of vectors. A matrix inside a data frame, such as poly() makes, gives several.
flatten_columns <- function(x, arg) {
  if (is.data.frame(x)) {
    parts <- Map(function(column, name) {
      if (length(dim(column)) < 2L) {
        return(stats::setNames(list(column), name))
      }
      inner <- flatten_columns(column, arg)
      suffixes <- if (length(inner) > 1L) paste0(".", names(inner) %||% seq_along(inner))
      stats::setNames(inner, paste0(rep(name, length(inner)), suffixes))
    }, as.list(x), names(x) %||% character(length(x)))
    return(do.call(c, unname(parts)))
  }
  check_that(!is.null(x) && (is.atomic(x) || inherits(x, "POSIXlt")) && length(dim(x)) <= 2L,
             x, arg, "a vector, matrix, data frame or time series")
  if (!is.matrix(x)) {
    return(list(x))
  }
  stats::setNames(lapply(seq_len(ncol(x)), function(j) x[, j]), colnames(x))
}

encode_column <- function(column, arg, name) {
  if (is.factor(column)) {
    used <- tabulate(column, nlevels(column)) > 0L
    return(list(values = cumsum(used)[column], levels = levels(column)[used], unit = ""))
  }
  if (is.character(column)) {
    levels <- sort(enc2utf8(unique(as.vector(column))), method = "radix")
    return(list(values = match(column, levels), levels = levels, unit = ""))
  }
  unit <- time_unit(column)
  if (!is.numeric(column) && !is.logical(column) && !nzchar(unit)) {
    abort("{column_phrase(arg, name)} must hold numbers, dates, factors or text, not",
          "{.cls {typeof(column)}} values.")
  }
  list(values = as.double(column), levels = NULL, unit = unit)
}

time_unit <- function(column) {
  if (inherits(column, "difftime")) {
    return(units(column))
  }
  if (inherits(column, "Date")) "Date" else if (inherits(column, "POSIXt")) "POSIXct" else ""
}

column_phrase <- function(arg, name) {
  if (is.null(name) || !nzchar(name)) {
    return(cli::format_inline("{.arg {arg}}"))
  }
  cli::format_inline("Column {.val {name}} of {.arg {arg}}")
}

check_values <- function(sample, arg, allow_na) {
  values <- sample$values
  if (is.finite(sum(values))) {
    return(sample)
  }
  invalid <- which(if (allow_na) is.infinite(values) else !is.finite(values), arr.ind = TRUE)
  if (nrow(invalid) > 0L) {
    column <- invalid[1L, 2L]
    rows <- invalid[invalid[, 2L] == column, 1L]
    abort("{column_phrase(arg, sample$columns$names[column])} has",
          if (anyNA(values[rows, column])) "a missing value (NA)" else "an infinite value",
          "in row {first_few(rows)}.")
  }
  sample
}

is_factor_column <- function(columns) {
  !vapply(columns$levels, is.null, NA)
}

label_order <- function(levels) {
  order(enc2utf8(levels), method = "radix")
}

is_one_factor <- function(columns) {
  length(columns$levels) == 1L && is_factor_column(columns)
}

# Names to show: the columns' own, else built on `stem`.
column_labels <- function(columns, stem) {
  count <- length(columns$units)
  labels <- if (count == 1L) stem else paste0(stem, seq_len(count))
  named <- which(nzchar(columns$names))
  replace(labels, named, columns$names[named])
}

columns_at <- function(columns, positions) {
  lapply(columns, `[`, positions)
}

select_columns <- function(sample, positions) {
  if (identical(positions, seq_len(ncol(sample$values)))) {
    return(sample)
  }
  list(
    values = sample$values[, positions, drop = FALSE],
    columns = columns_at(sample$columns, positions)
  )
}

# Levels that no longer occur go too, as if the other rows had never been there.
select_rows <- function(sample, rows) {
  if (length(rows) == nrow(sample$values)) {
    return(sample)
  }
  sample$values <- sample$values[rows, , drop = FALSE]
  for (j in which(is_factor_column(sample$columns))) {
    used <- sort(unique(sample$values[, j]))
    sample$values[, j] <- match(sample$values[, j], used)
    sample$columns$levels[[j]] <- sample$columns$levels[[j]][used]
  }
  sample
}

# Unlike select_rows(), this keeps every level, and takes the rows in any order.
rows_of <- function(sample, rows) {
  list(values = sample$values[rows, , drop = FALSE], columns = sample$columns)
}

# The same rows of data as the user gave them.
select_user_rows <- function(x, rows) {
  if (length(rows) == NROW(x)) {
    return(x)
  }
  if (identical(class(x), "data.frame")) {
    # Its own method spends most of its time on row names.
    return(structure(lapply(x, select_user_rows, rows), class = "data.frame",
                     row.names = .set_row_names(length(rows))))
  }
  if (length(dim(x)) == 2L) x[rows, , drop = FALSE] else x[rows]
}

bind_user_rows <- function(parts) {
  bind <- function(frames) do.call(rbind, c(frames, make.row.names = FALSE))
  if (is.data.frame(parts[[1L]])) {
    return(bind(parts))
  }
  bind(lapply(parts, function(part) {
    structure(list(value = part), class = "data.frame", row.names = .set_row_names(NROW(part)))
  }))$value
}

# The reverse of as_sample(): a vector for one column, else a matrix or, if the columns are not all
# plain numbers or `as_frame`, a data frame.
decode_sample <- function(sample, as_frame = FALSE) {
  columns <- sample$columns
  values <- sample$values
  if (!as_frame && ncol(values) > 1L && !any(is_factor_column(columns) | nzchar(columns$units))) {
    dimnames(values) <- list(NULL, columns$names)
    return(values)
  }
  decoded <- lapply(seq_len(ncol(values)), function(j) decode_column(values[, j], columns, j))
  if (!as_frame && ncol(values) == 1L) {
    return(decoded[[1L]])
  }
  list2DF(stats::setNames(decoded, column_labels(columns, "x")))
}

decode_column <- function(values, columns, j) {
  levels <- columns$levels[[j]]
  unit <- columns$units[j]
  if (!is.null(levels)) {
    return(factor(values, seq_along(levels), levels))
  }
  if (is_duration(unit)) .difftime(values, unit) else as_time(values, unit)
}

is_duration <- function(unit) {
  !unit %in% c("", "Date", "POSIXct")
}

as_time <- function(values, unit) {
  switch(unit, Date = .Date(values), POSIXct = .POSIXct(values), values)
}

# A numeric matrix with one indicator column for each level of each factor.
one_hot <- function(sample) {
  columns <- sample$columns
  is_factor <- is_factor_column(columns)
  if (!any(is_factor)) {
    values <- sample$values
    dimnames(values) <- if (!is.null(columns$names)) list(NULL, columns$names)
    return(values)
  }
  source <- rep(seq_along(is_factor), pmax(lengths(columns$levels), !is_factor))
  indicator <- is_factor[source]
  check_levels_memory(2 * nrow(sample$values), length(source))
  values <- sample$values[, source, drop = FALSE]
  values[, indicator] <- values[, indicator] ==
    rep(sequence(lengths(columns$levels)), each = nrow(values))
  labels <- (columns$names %||% character(length(is_factor)))[source]
  labels[indicator] <- paste0(if (length(is_factor) > 1L) labels[indicator], unlist(columns$levels))
  dimnames(values) <- list(NULL, labels)
  values
}
