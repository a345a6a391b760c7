# Reads `x` in the columns, factor codes and time units of an earlier sample, if there is one. A
# level that is new is an error, or with `extend` is added to the result's `columns`.
conform_sample <- function(x, columns, arg, extend = FALSE, ...) {
  check_given(missing(x), arg)
  x <- core_data(x)
  if (is.atomic(x) && is.null(dim(x)) && length(x) > 1L && length(x) == length(columns$units)) {
    x <- t(x)
  }
  sample <- as_sample(drop_extra_columns(x, columns$names), arg, is_labels = !is.null(columns), ...)
  conform_encoded(sample, columns, arg, extend)
}

# They go before encoding, so that what they hold does not matter.
drop_extra_columns <- function(x, names) {
  if (!has_usable_names(names) || length(dim(x)) != 2L) {
    return(x)
  }
  # A matrix inside a data frame lends its name to several columns, as a prefix.
  wanted <- colnames(x) %in% names
  if (is.data.frame(x)) wanted <- wanted | lengths(lapply(x, dim)) == 2L
  if (all(wanted) || !any(wanted)) {
    return(x)
  }
  if (!is.data.frame(x)) {
    return(x[, wanted, drop = FALSE])
  }
  # Subsetting the frame itself would rename repeated columns, and hide that they are ambiguous.
  structure(as.list(x)[wanted], class = "data.frame", row.names = c(NA, -nrow(x)))
}

conform_encoded <- function(sample, columns, arg, extend = FALSE) {
  if (is.null(columns)) {
    return(sample)
  }
  sample <- select_columns(sample, column_positions(sample$columns, columns, arg))
  own <- sample$columns
  type <- function(columns, j) ifelse(is.null(columns$levels[[j]]), "numeric", "a factor or text")
  for (j in which(is_factor_column(own) | is_factor_column(columns) | own$units != columns$units)) {
    values <- sample$values[, j]
    if (all(is.na(values))) next
    phrase <- function() column_phrase(arg, own$names[j])
    if (type(own, j) != type(columns, j)) {
      abort("{phrase()} is {type(own, j)}, but in the earlier data it is {type(columns, j)}.")
    }
    if (is.null(own$levels[[j]])) {
      sample$values[, j] <- convert_time(values, own$units[j], columns$units[j], phrase())
      next
    }
    if (identical(own$levels[[j]], columns$levels[[j]])) next
    unseen <- setdiff(own$levels[[j]][sort(unique(values))], columns$levels[[j]])
    if (length(unseen) > 0L && !extend) {
      abort("{phrase()} has a level that the training data lack: {first_few(unseen)}.")
    }
    columns$levels[[j]] <- c(columns$levels[[j]], unseen)
    sample$values[, j] <- c(0, match(own$levels[[j]], columns$levels[[j]]))[values + 1]
  }
  list(values = sample$values, columns = columns)
}

has_usable_names <- function(names) {
  !is.null(names) && !anyNA(names) && all(nzchar(names)) && !anyDuplicated(names)
}

column_positions <- function(own, wanted, arg) {
  count <- length(wanted$units)
  if (!any(nzchar(own$names)) || !any(nzchar(wanted$names)) || identical(own$names, wanted$names)) {
    if (length(own$units) != count) {
      abort("{.arg {arg}} has {length(own$units)} column{?s}, and must have {count}.")
    }
    return(seq_len(count))
  }
  if (!has_usable_names(wanted$names) || anyDuplicated(own$names[own$names %in% wanted$names])) {
    abort("The columns of {.arg {arg}} cannot be matched, because some names are blank or",
          "repeated. Give every column its own name, or none.")
  }
  check_has_columns(own$names, wanted$names, arg)
  match(wanted$names, own$names)
}

check_has_columns <- function(names, wanted, arg) {
  absent <- setdiff(wanted, names)
  if (length(absent) > 0L) abort("{.arg {arg}} lacks the column {first_few(absent)}.")
}

convert_time <- function(values, from, to, phrase) {
  if (from == to || !nzchar(from) || !nzchar(to)) {
    return(values)
  }
  if (any(c(from, to) %in% c("Date", "POSIXct"))) {
    abort("{phrase} counts time as {from}, but the earlier data as {to}. Convert one of them.")
  }
  as.double(as.difftime(values, units = from), units = to)
}

# Each of `parts` as a sample in the columns of those before it, starting from any given.
conform_in_turn <- function(parts, args, columns = NULL, ...) {
  samples <- vector("list", length(parts))
  for (i in seq_along(parts)) {
    samples[[i]] <- conform_sample(parts[[i]], columns, args[i], extend = TRUE, ...)
    columns <- samples[[i]]$columns
  }
  samples
}

# Puts the levels of pooled samples in the order that they would have had in one: as the parts
# `declared` them, or sorted if they were text.
order_levels <- function(sample, declared) {
  for (j in which(is_factor_column(sample$columns))) {
    own <- sample$columns$levels[[j]]
    known <- unique(unlist(lapply(declared, `[[`, j)))
    ordered <- c(intersect(known, own), sort(setdiff(own, known), method = "radix"))
    sample$values[, j] <- match(own, ordered)[sample$values[, j]]
    sample$columns$levels[[j]] <- ordered
  }
  sample
}

# One sample of several, with the levels that the first has `declared`.
pool_in_turn <- function(samples, args) {
  for (i in seq_along(samples)[-1L]) {
    samples[[i]] <- conform_encoded(samples[[i]], samples[[i - 1L]]$columns, args[i], extend = TRUE)
  }
  c(pool_samples(samples), list(declared = samples[[1L]][["declared"]]))
}

# Samples in order of conforming, so that the last one has every level.
pool_samples <- function(samples) {
  if (length(samples) == 1L) {
    return(samples[[1L]][c("values", "columns")])
  }
  list(values = do.call(rbind, lapply(samples, `[[`, "values")),
       columns = samples[[length(samples)]]$columns)
}

# Where the user has a choice of `new_levels`, "population" gives them the code 0.
as_newdata <- function(newdata, columns, new_levels = NULL) {
  sample <- conform_sample(newdata, columns, "newdata", !is.null(new_levels), allow_na = TRUE,
                           allow_empty = TRUE)
  known_levels(sample, columns, new_levels)
}

is_new_level <- function(values, columns) {
  is_new <- array(FALSE, dim(values))
  factors <- which(is_factor_column(columns))
  is_new[, factors] <- values[, factors] %in% 0
  is_new
}

# The values of a sample that has extended these `columns`.
known_levels <- function(sample, columns, new_levels) {
  counts <- lengths(columns$levels)
  for (j in which(lengths(sample$columns$levels) > counts)) {
    if (new_levels != "population") {
      abort("{column_phrase('newdata', columns$names[j])} has a level that the training data lack:",
            "{first_few(sample$columns$levels[[j]][-seq_len(counts[j])])}. To predict it as a new",
            "member of their population, set {.code new_levels = \"population\"}.")
    }
    sample$values[which(sample$values[, j] > counts[j]), j] <- 0
  }
  sample$values
}

# Applies `compute`, which returns a matrix, to the rows without NA, and gives the others NA.
on_complete_rows <- function(values, compute) {
  if (!anyNA(values)) {
    return(compute(values))
  }
  complete <- stats::complete.cases(values)
  result <- compute(values[complete, , drop = FALSE])
  result[ifelse(complete, cumsum(complete), NA_integer_), , drop = FALSE]
}

check_same_rows <- function(x, y) {
  if (nrow(x$values) != nrow(y$values)) {
    abort("{.arg x} has {nrow(x$values)} row{?s} and {.arg y} has {nrow(y$values)}; they must",
          "come in pairs.")
  }
}
