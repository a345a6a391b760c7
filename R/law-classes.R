response_levels <- function(fit) {
  if (ncol(fit$y$values) == 1L) fit$y$columns$levels[[1L]]
}

class_shares <- function(codes, weights, count) {
  as.vector(rowsum(c(weights, numeric(count)), c(codes, seq_len(count))))
}

class_probabilities <- function(fit, values) {
  repair_probabilities(predict_means(fit, values), fit)
}

# The nearest probabilities to the raw indicator means. In a tuned fit, one imaginary row drawn from
# the marginal law keeps every class possible.
repair_probabilities <- function(means, fit) {
  shares <- rep(fit$class_shares, each = nrow(means))
  # An uncentred fit's missing mass goes to the marginal law.
  nearest <- project_to_simplex(means + (1 - rowSums(means)) * shares)
  doubt <- 1 / (1 + 1 / (fit$row_share %||% 0))
  structure((1 - doubt) * nearest + doubt * shares, dimnames = list(NULL, response_levels(fit)))
}

# Lowers each row by the one amount that leaves its positive part summing to 1.
project_to_simplex <- function(values) {
  active <- array(TRUE, dim(values))
  repeat {
    lowered <- values - (rowSums(values * active) - 1) / rowSums(active)
    if (!any(active & lowered < 0)) {
      return(lowered * active)
    }
    active <- active & lowered >= 0
  }
}

predict_classes <- function(fit, inputs) {
  as_classes(max.col(at_inputs(inputs, class_probabilities, fit), ties.method = "first"), fit)
}

most_likely <- function(probabilities, levels) {
  factor(max.col(probabilities, "first"), seq_along(levels), levels)
}

as_classes <- function(codes, fit) {
  levels <- response_levels(fit)
  factor(levels[codes], levels, ordered = is.ordered(fit$response))
}

# One column's position for each row of probabilities.
draw_codes <- function(probabilities, uniform) {
  codes <- rep(1, nrow(probabilities))
  for (j in seq_len(ncol(probabilities) - 1L)) {
    uniform <- uniform - probabilities[, j]
    codes <- codes + (uniform > 0)
  }
  codes
}
