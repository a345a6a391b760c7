# cme() on a stream.

# `data` is as in table_from_slice().
table_stream <- function(data, control, recipe = NULL) {
  data$count <- NROW(data$y)
  size <- slice_rows(table_width(data$x) + table_width(data$y))
  stream <- survey_stream(memory_stream(data, data$count, size, list(kind = "table")), control)
  if (!is.null(recipe)) stream$layout$recipe <- c(recipe, list(columns = stream$layout$columns$x))
  stream
}

is_large_table <- function(x, y, control) {
  is_table <- function(data) (is.atomic(data) || is.data.frame(data)) && length(dim(data)) <= 2L
  is_table(x) && is_table(y) && NROW(x) == NROW(y) && control$solver != "dense" &&
    NROW(x) > resident_rows(table_width(x) + table_width(y))
}

table_width <- function(x) {
  max(if (is.data.frame(x)) sum(vapply(x, NCOL, 0L)) else NCOL(x), 1L)
}

# `stems` name the inputs and outputs that have no names of their own.
fit_cme_stream <- function(stream, settings, stems, arg) {
  control <- settings$control
  check_enough_rows(stream$count, settings$min_rows, arg)
  is_tuned <- is.null(settings$lambda) || !is_resolved(settings$kernel_x %||% kernel_matern()) ||
    is_reduced_rank(settings$filter)
  if (is_small(stream, is_tuned, control)) {
    part <- gather_stream(stream, control, "The fit")
  } else {
    part <- c(sample_stream(stream, sample_size(is_tuned, stream$width), control),
              list(stream = stream))
    settings$control$solver <- "low_rank"
  }
  part$x <- table_inputs(part, stream$layout)
  fit <- fit_cme(part, settings, cme_labels(part, stems), arg)
  fit$control <- control
  fit$dropped <- stream$dropped
  fit$recipe <- stream$layout$recipe
  if (fit$operator$form == "dual") fit else thin_cme(fit, stream)
}

# What leaves the whole data with each row of their sample, from what leaves the sample: the row's
# own weight is its true one, and that of its copies is as the sample shows it.
true_left_out <- function(in_sample, weights, shares) {
  pmax(in_sample - weights, 0) + shares * pmin(in_sample / weights, 1)
}
