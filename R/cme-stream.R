# cme() on a stream.

# `data` is as in table_from_slice().
table_stream <- function(data, control, recipe = NULL) {
  data$count <- NROW(data$y)
  size <- slice_rows(table_width(data$x) + table_width(data$y))
  stream <- survey_stream(memory_stream(data, data$count, size, list(kind = "table")), control)
  if (!is.null(recipe)) stream$layout$recipe <- c(recipe, list(columns = stream$layout$columns$x))
  stream
}

# `stems` name the inputs and outputs that have no names of their own.
fit_cme_stream <- function(stream, settings, stems, arg) {
  control <- settings$control
  check_enough_rows(stream$count, settings$min_rows, arg)
  is_tuned <- is.null(settings$lambda) || !is_resolved(settings$kernel_x %||% kernel_matern()) ||
    is_reduced_rank(settings$filter)
  part <- stream_part(stream, is_tuned, control)
  if (is_streamed(part)) settings$control$solver <- "low_rank"
  fit <- fit_cme(part, settings, cme_labels(part, stems), arg)
  fit$control <- control
  fit$dropped <- stream$dropped
  fit$recipe <- stream$layout$recipe
  if (fit$operator$form == "dual") fit else subsample_cme(fit, stream)
}

# All the rows of a small stream, or a sample of a large one.
stream_part <- function(stream, is_tuned, control) {
  part <- if (is_small(stream, is_tuned, control)) {
    gather_stream(stream, control, "The fit")
  } else {
    c(sample_stream(stream, sample_size(is_tuned, stream$width), control), list(stream = stream))
  }
  replace(part, "x", list(table_inputs(part, stream$layout)))
}

# The shares of a stream's whole weight that the rows of its sample have.
true_shares <- function(part) {
  part$given / part$stream$mass
}

# What leaves the whole data with each row of their sample: its own true share, and its duplicates'
# weight as the sample shows it.
stream_rows <- function(rows, shares) {
  rows$left_out <- pmax(rows$left_out - rows$weights, 0) +
    shares * pmin(rows$left_out / rows$weights, 1)
  rows
}

# Lets most of the rows go. A fit that is not yet calibrated will need its whole sample.
subsample_cme <- function(fit, stream) {
  kept <- list(rows = seq_along(fit$weights), weights = fit$weights)
  if (fit$calibrated) kept <- rows_to_keep(fit$weights, list(training_inputs(fit), fit$y), stream)
  if (length(kept$rows) == stream$count) {
    return(fit)
  }
  fit$training_rows <- new_rows(kept$weights, left_out = fit$training_rows$left_out[kept$rows])
  fit <- with_table(fit, rows_of(training_inputs(fit), kept$rows), rows_of(fit$y, kept$rows),
                    select_user_rows(fit$response, kept$rows), kept$weights,
                    relations_at(fit$relations, kept$rows))
  fit$design$stream <- stream
  fit
}

with_table <- function(fit, x, y, response, weights, relations) {
  fit$design[c("points", "from", "weights")] <- list(x$values, seq_along(weights), weights)
  fit$design[c("stream", "positions")] <- NULL
  fit[c("y", "response", "weights", "given", "relations")] <-
    list(y, response, weights, NULL, relations)
  fit
}

#' @export
materialise.kembed_cme <- function(fit, purpose) { # nolint: object_name_linter. A method.
  stream <- fit$design$stream
  part <- gather_stream(stream, fit$control, purpose)
  x <- table_inputs(part, stream$layout)
  fit <- with_table(fit, x, part$y, part$response, as_weights(part$weights, stream$count),
                    part$relations)
  fit$training_rows <- if ("lambda" %in% fit$chosen) {
    find_near_duplicates(x, part$y, fit$weights, part$weights)
  } else {
    new_rows(fit$weights)
  }
  fit
}
