check_that <- function(ok, value, arg, expected) {
  if (!isTRUE(ok)) abort("{.arg {arg}} must be {expected}, not {describe(value)}.")
  invisible(value)
}

is_number <- function(value) {
  is.numeric(value) && length(value) == 1L && is.finite(value)
}

check_flag <- function(value, arg) {
  check_that(isTRUE(value) || isFALSE(value), value, arg, "TRUE or FALSE")
}

check_positive <- function(value, arg) {
  as.double(check_that(is_number(value) && value > 0, value, arg, "one positive number"))
}

check_non_negative <- function(value, arg) {
  as.double(check_that(is_number(value) && value >= 0, value, arg, "one non-negative number"))
}

check_count <- function(value, arg, min = 1L) {
  whole <- is_number(value) && value == round(value) && value <= .Machine$integer.max
  check_that(whole && value >= min, value, arg, paste("a whole number of at least", min))
  as.integer(value)
}

# Applies `check` unless the value is NULL.
optional <- function(check, value, ...) {
  if (!is.null(value)) check(value, ...)
}

# As match.arg(), with our error.
check_choice <- function(value, arg, choices) {
  if (identical(value, choices)) {
    return(choices[1L])
  }
  position <- if (is.character(value) && length(value) == 1L) pmatch(value, choices) else NA
  check_that(!is.na(position), value, arg, paste("one of", toString(dQuote(choices, FALSE))))
  choices[position]
}

check_class <- function(value, arg, classes, expected) {
  check_given(missing(value), arg)
  check_that(inherits(value, classes), value, arg, expected)
  invisible(value)
}

check_given <- function(is_missing, arg) {
  if (is_missing) abort("{.arg {arg}} is missing, and has no default.")
}

check_no_dots <- function(...) {
  if (...length() > 0L) {
    given <- ...names() %||% character(...length())
    given[is.na(given) | !nzchar(given)] <- "(unnamed)"
    abort("Unknown argument{?s}: {.arg {given}}.")
  }
}

check_enough_rows <- function(rows, needed, arg, unit = "row") {
  if (rows < needed) {
    abort("{.arg {arg}} has {rows} usable {unit}{cli::qty(rows)}{?s}; this needs {needed} or more.")
  }
}

# Weights that sum to 1.
as_weights <- function(weights, rows) {
  if (is.null(weights)) {
    return(rep(1 / rows, rows))
  }
  weights <- given_weights(weights, rows)
  if (all(weights == 0)) abort("{.arg weights} are all zero.")
  weights <- weights / max(weights)
  weights / sum(weights)
}

given_weights <- function(weights, rows) {
  if (is.null(weights)) {
    return(rep(1, rows))
  }
  check_that((is.numeric(weights) || is.logical(weights)) && length(weights) == rows,
             weights, "weights", paste(rows, "numbers, one for each row"))
  weights <- as.double(weights)
  if (rows > 0L && !isTRUE(min(weights) >= 0 && max(weights) < Inf)) {
    abort("{.arg weights} must be finite and non-negative; see position",
          "{first_few(which(!is.finite(weights) | weights < 0))}.")
  }
  weights
}

check_level <- function(value, arg = "level") {
  check_that(is_number(value) && value > 0 && value < 1, value, arg, "between 0 and 1")
}

pick_columns <- function(wanted, labels, arg, most) {
  positions <- match(wanted, if (is.character(wanted)) labels else seq_along(labels))
  check_that(length(positions) %in% seq_len(most) && !anyNA(positions) && !anyDuplicated(positions),
             wanted, arg, paste("the name or position of", if (most > 1L) "one or two" else "one",
                                "of", first_few(labels)))
  positions
}

memory_limit <- function(max_memory = NULL) {
  limit <- max_memory %||% getOption("kembed.max_memory", 8e9)
  check_that(is.numeric(limit) && length(limit) == 1L && limit > 0, limit, "max_memory",
             "a positive number of bytes")
}

fits_memory <- function(doubles, limit) {
  8 * doubles <= limit
}

check_memory <- function(doubles, label, alternative, limit = memory_limit()) {
  if (!fits_memory(doubles, limit)) {
    abort("{label} needs {format_bytes(8 * doubles)} of memory, and {.arg max_memory} allows",
          "{format_bytes(limit)}. {alternative}, or raise the limit (see ?fit_control).",
          kind = "memory")
  }
}

# C calls this too, since a kernel without a bandwidth has a coordinate for each level of a factor.
check_levels_memory <- function(rows, width = 1) {
  check_memory(as.double(rows) * width, "Encoding the columns and their levels",
               "Merge levels or drop identifiers")
}

format_bytes <- function(bytes) {
  format(structure(bytes, class = "object_size"), units = "auto", standard = "SI")
}
