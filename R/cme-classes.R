response_levels <- function(fit) {
  if (ncol(fit$y$values) == 1L) fit$y$columns$levels[[1L]]
}

class_probabilities <- function(fit, values) {
  nearest_probabilities(predict_means(fit, values), fit)
}

# The nearest probabilities to the raw indicator means. In a tuned fit, one imaginary row drawn from
# the marginal distribution keeps every class possible.
nearest_probabilities <- function(means, fit) {
  shares <- rep(fit$class_shares, each = nrow(means))
  # An uncentred fit's missing mass goes to the marginal distribution.
  nearest <- project_to_simplex(means + (1 - rowSums(means)) * shares)
  doubt <- ("lambda" %in% fit$chosen) / (1 + effective_count(fit$training_rows))
  structure((1 - doubt) * nearest + doubt * shares, dimnames = list(NULL, response_levels(fit)))
}

predict_classes <- function(fit, inputs) {
  as_classes(max.col(at_inputs(inputs, class_probabilities, fit), ties.method = "first"), fit)
}

as_classes <- function(codes, fit) {
  levels <- response_levels(fit)
  factor(levels[codes], levels, ordered = is.ordered(fit$response))
}
