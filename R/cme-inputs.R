# Reads the rows that a fit is asked about, and puts a question to their predictions.

# The encoded inputs' `values` with any `exposure` and `unknown`, and for the training rows the
# `padding` that na.exclude asks for.
read_inputs <- function(fit, newdata, new_levels = NULL) {
  new_levels <- optional(check_choice, new_levels, "new_levels", c("error", "population"))
  if (is.null(newdata)) {
    return(list(values = materialise(fit, "A result")$design$points, exposure = fit$exposure,
                padding = fit$padding))
  }
  inputs <- if (is.null(fit$recipe)) {
    list(values = as_newdata(newdata, fit$columns, new_levels))
  } else {
    sample <- formula_newdata(newdata, fit$recipe, new_levels)
    # Rows of no weight may have taken levels with them.
    extended <- conform_encoded(sample[c("values", "columns")], fit$columns, "newdata",
                                !is.null(new_levels))
    c(sample[c("exposure", "unknown")],
      list(values = known_levels(extended, fit$columns, new_levels)))
  }
  is_new <- is_new_level(inputs$values, fit$columns)
  if (any(is_new)) inputs$unknown <- is_new | inputs$unknown %||% FALSE
  warn_outside(inputs$values, fit$range)
  inputs
}

input_rows <- function(inputs, rows) {
  list(values = inputs$values[rows, , drop = FALSE], exposure = inputs$exposure[rows],
       unknown = inputs$unknown[rows, , drop = FALSE])
}

# `compute(..., values)` returns a matrix with a row for each input.
at_inputs <- function(inputs, compute, ...) {
  result <- on_complete_rows(inputs$values, function(values) compute(..., values = values))
  stats::napredict(inputs$padding, result)
}

# `ask(predictions, rows)` is given a prediction for each response column at some of the inputs.
ask_all <- function(fit, inputs, ask, size = batch_rows) {
  is_known <- stats::complete.cases(inputs$values, inputs$exposure)
  known <- which(is_known)
  result <- if (length(known) == 0L) {
    # The shape of an answer comes from a training row.
    ask(predictions_at(fit, design_points(fit$design, 1L), fit$exposure[1L]), NA_integer_)
  } else {
    do.call(rbind, lapply(split(known, (seq_along(known) - 1L) %/% size), function(rows) {
      own <- input_rows(inputs, rows)
      ask(predictions_at(fit, own$values, own$exposure, own$unknown), rows)
    }))
  }
  stats::napredict(inputs$padding, result[match(seq_along(is_known), known), , drop = FALSE])
}

# The matrices that `ask(prediction)` gives for each response column, side by side.
ask_each <- function(fit, inputs, ask) {
  ask_all(fit, inputs, function(predictions, rows) do.call(cbind, lapply(predictions, ask)))
}

check_result_size <- function(fit, inputs, count) {
  check_memory(3 * nrow(inputs$values) * count * length(fit$labels$y), "The result",
               "Work on fewer rows at a time", fit$control$max_memory)
}
