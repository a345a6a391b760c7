# A sample is list(values, columns). `values` is a double matrix in which a factor is one column of
# codes. `columns` describes it:
#   names   character, or NULL
#   levels  list: a factor's labels, and NULL for other columns
#   units   character: "Date", "POSIXct", a difftime's unit, or ""
#   zones   character: a date-time's time zone, or ""
# Text that looks like numbers is refused, unless it `is_labels`.
as_sample <- function(x, arg, allow_na = FALSE, allow_empty = FALSE, is_labels = FALSE) {
  check_given(missing(x), arg)
  check_not_shards(x, arg)
  x <- core_data(x)
  sample <- if (is_numeric_table(x)) numeric_sample(x) else encode_columns(x, arg, is_labels)
  if (ncol(sample$values) == 0L) abort("{.arg {arg}} has no columns.")
  if (nrow(sample$values) == 0L && !allow_empty) abort("{.arg {arg}} has no rows.")
  check_values(sample, arg, allow_na)
}

# The plain values of a sparse matrix, a zoo series, or a vector with SPSS's own missing values.
core_data <- function(x) {
  if (inherits(x, "Matrix")) {
    check_memory(prod(dim(x)), "A sparse matrix, once it is dense,", "Use fewer columns")
    return(as.matrix(x))
  }
  if (inherits(x, "zoo")) {
    return(zoo::coredata(x))
  }
  if (!inherits(x, "haven_labelled")) {
    return(x)
  }
  values <- as.vector(unclass(x))
  range <- attr(x, "na_range")
  replace(values, c(which(values %in% attr(x, "na_values")),
                    which(values >= range[1L] & values <= range[2L])), NA)
}

is_numeric_table <- function(x) {
  is.matrix(x) && (is.numeric(x) || is.logical(x)) && !inherits(x, c("integer64", "Surv"))
}

numeric_sample <- function(x) {
  names <- colnames(x)
  if (!is.double(x) || is.object(x)) x <- matrix(as.double(x), nrow(x), ncol(x))
  list(values = x, columns = list(names = names, levels = vector("list", ncol(x)),
                                  units = character(ncol(x)), zones = character(ncol(x))))
}

encode_columns <- function(x, arg, is_labels) {
  columns <- flatten_columns(x, arg)
  encoded <- lapply(seq_along(columns), function(j) {
    encoded <- encode_column(core_data(columns[[j]]), arg, names(columns)[j])
    if (!is_labels && !is.null(encoded$levels)) {
      check_not_numbers(encoded$levels, columns[[j]],
                        column_phrase(arg, names(columns)[j]))
    }
    encoded
  })
  values <- as.double(unlist(lapply(encoded, `[[`, "values"), use.names = FALSE))
  dim(values) <- c(if (length(columns) > 0L) length(columns[[1L]]) else 0L, length(columns))
  list(
    values = values,
    columns = list(
      names = names(columns),
      levels = lapply(encoded, `[[`, "levels"),
      units = vapply(encoded, `[[`, "", "unit"),
      zones = vapply(columns, function(column) c(attr(column, "tzone"), "")[1L], "",
                     USE.NAMES = FALSE)
    )
  )
}

# A list of vectors. A matrix inside a data frame, such as poly() makes, gives several.
flatten_columns <- function(x, arg) {
  if (inherits(x, "Surv")) {
    abort("{.arg {arg}} holds censored times, which are not supported. As two numbers, a time and",
          "its status would give wrong answers.")
  }
  if (is.data.frame(x)) {
    parts <- Map(function(column, name) {
      if (length(dim(column)) < 2L) {
        return(stats::setNames(list(column), name))
      }
      inner <- flatten_columns(core_data(column), arg)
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
    # Bytes that are not valid text change when they are translated, so match them before that.
    distinct <- unique(as.vector(column))
    labels <- enc2utf8(distinct)
    levels <- sort(unique(labels), method = "radix")
    return(list(values = match(labels, levels)[match(column, distinct)], levels = levels,
                unit = ""))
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
  is_named <- !is.null(name) && nzchar(name)
  cli::format_inline(if (is_named) "Column {.val {name}} of ", "{.arg {arg}}")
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
  if (is.null(unlist(columns$levels, use.names = FALSE))) {
    return(logical(length(columns$levels)))
  }
  !vapply(columns$levels, is.null, NA)
}

label_order <- function(levels) {
  order(enc2utf8(levels), method = "radix")
}

label_ranks <- function(levels) {
  order(label_order(levels))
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
