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
  if (is_duration(unit)) .difftime(values, unit) else as_time(values, unit, columns$zones[j])
}

is_duration <- function(unit) {
  !unit %in% c("", "Date", "POSIXct")
}

as_time <- function(values, unit, zone) {
  switch(unit, Date = .Date(values), POSIXct = .POSIXct(values, zone), values)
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

most_likely <- function(probabilities, levels) {
  factor(max.col(probabilities, "first"), seq_along(levels), levels)
}

class_shares <- function(codes, weights, count) {
  as.vector(rowsum(c(weights, numeric(count)), c(codes, seq_len(count))))
}
