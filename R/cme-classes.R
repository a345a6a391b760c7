class_probabilities <- function(fit, inputs, raw = uses_raw(fit, NULL)) {
  chances <- predict_means(fit, inputs, raw)
  if (raw) chances <- on_complete_rows(chances, function(means) nearest_probabilities(means, fit))
  structure(chances, dimnames = list(NULL, response_levels(fit)))
}

# An uncentred fit's missing mass goes to the marginal distribution. In a tuned fit, so does one
# imaginary row, which keeps every class possible.
nearest_probabilities <- function(means, fit) {
  shares <- down_columns(class_shares(fit$y$values[, 1L], fit$weights, ncol(means)), means)
  imaginary <- ("lambda" %in% fit$chosen) / (1 + effective_count(fit$training_rows))
  (1 - imaginary) * project_to_simplex(means + (1 - rowSums(means)) * shares) + imaginary * shares
}

predict_classes <- function(fit, inputs, raw = uses_raw(fit, NULL)) {
  as_classes(max.col(class_probabilities(fit, inputs, raw), ties.method = "first"), fit)
}

is_ordered <- function(fit) {
  is.ordered(if (is.data.frame(fit$response)) fit$response[[1L]] else fit$response)
}

as_classes <- function(codes, fit) {
  levels <- response_levels(fit)
  factor(levels[codes], levels, ordered = is_ordered(fit))
}

response_levels <- function(fit) {
  if (ncol(fit$y$values) == 1L) fit$y$columns$levels[[1L]]
}
