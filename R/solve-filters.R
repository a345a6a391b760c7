regularizers <- c("tikhonov", "iterated", "landweber", "cutoff")

# How the covariance operator is inverted: list(regularizer, iterations, rank, rank_method).
new_filter <- function(regularizer = "tikhonov", iterations = 2L, rank = NULL,
                       rank_method = "principal") {
  if (!is.function(regularizer)) {
    regularizer <- check_choice(regularizer, "regularizer", regularizers)
  }
  filter <- list(
    regularizer = regularizer,
    iterations = check_count(iterations, "iterations"),
    rank = optional(check_count, rank, "rank"),
    rank_method = check_choice(rank_method, "rank_method", c("principal", "reduced"))
  )
  if (is_reduced_rank(filter) && !identical(regularizer, "tikhonov")) {
    abort("{.code rank_method = \"reduced\"} needs {.code regularizer = \"tikhonov\"}.")
  }
  filter
}

is_reduced_rank <- function(filter) {
  !is.null(filter$rank) && filter$rank_method == "reduced"
}

unreduced <- function(filter) {
  if (is_reduced_rank(filter)) filter["rank"] <- list(NULL)
  filter
}

is_plain_tikhonov <- function(filter) {
  is.null(filter$rank) && identical(filter$regularizer, "tikhonov")
}

# g(t) for each eigenvalue (row, ascending) and lambda (column). Eigenvalues of zero are never kept,
# so lambda = 0 gives the pseudo-inverse.
filter_values <- function(filter, values, lambda) {
  filtered <- matrix(0, length(values), length(lambda))
  leading <- utils::tail(seq_along(values), min(unreduced(filter)$rank, length(values)))
  if (length(leading) > 0L) {
    t <- values[leading]
    filtered[leading, ] <- vapply(lambda, filter_value, t, filter = filter, t = t)
  }
  filtered
}

filter_value <- function(filter, t, lambda) {
  if (is.function(filter$regularizer)) {
    return(custom_filter_value(filter$regularizer, t, lambda))
  }
  switch(filter$regularizer,
    tikhonov = 1 / (t + lambda),
    iterated = -expm1(-filter$iterations * log1p(t / lambda)) / t,
    landweber = {
      step <- 1 / (2 * max(t))
      -expm1(max(round(1 / (step * lambda)), 1) * log1p(-step * t)) / t
    },
    cutoff = (t >= lambda) / t
  )
}

custom_filter_value <- function(fun, t, lambda) {
  filtered <- with_context(fun(t, lambda), "The `regularizer` failed")
  if (!is.numeric(filtered) || length(filtered) != length(t) ||
        !all(is.finite(filtered) & filtered >= 0)) {
    abort("The {.arg regularizer} must return a finite, non-negative number for each element of",
          "its first argument.")
  }
  filtered
}

format_filter <- function(filter) {
  name <- if (is.function(filter$regularizer)) "custom" else filter$regularizer
  paste0(name, if (name == "iterated") paste0(" (", filter$iterations, " steps)"),
         if (!is.null(filter$rank)) paste0(", ", filter$rank_method, " rank ", filter$rank))
}
