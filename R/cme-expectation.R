# Draws that stand for the joint distribution of several responses.
joint_draws <- 2048L

# E[f(Y)] under the predictive distribution. `values` are those of f at the training responses.
expect_over <- function(fit, inputs, f, values) {
  if (!works_by_row(function(rows) function_values(f, rows), fit$response)) {
    abort("{.arg f} depends on other rows, and is called on values that the response may take.",
          "Give it constants in place of summaries such as {.code mean(y)}, or use",
          "{.code raw = TRUE}.")
  }
  if (!is.null(response_levels(fit))) {
    own <- match(seq_along(response_levels(fit)), fit$y$values[, 1L])
    return(class_probabilities(fit, inputs, raw = FALSE) %*% values[own, , drop = FALSE])
  }
  count <- length(fit$labels$y)
  if (count > 1L) {
    levels <- draw_levels(fit, joint_draws, fixed_uniform())
    levels <- (apply(levels, 2L, rank, ties.method = "first") - 0.5) / joint_draws
  }
  ask_all(fit, inputs, function(predictions, rows) {
    each <- if (count == 1L) {
      list(quadrature(predictions[[1L]]))
    } else {
      lapply(seq_len(count), function(j) {
        list(values = t(quantiles_at(predictions[[j]], levels[, j])), weights = 1 / joint_draws)
      })
    }
    outcomes <- function_values(f, as_response(fit, do.call(cbind, lapply(each, function(points) {
      as.vector(points$values)
    }))))
    matrix(apply(outcomes, 2L, integrate_over, points = each[[1L]]), length(rows))
  }, size = max(batch_rows %/% max(ncol(values), if (count > 1L) 8L * count), 1L))
}

# Values of a numeric response, in the form in which the user gave it.
as_response <- function(fit, values) {
  given <- fit$response
  result <- decode_sample(list(values = values, columns = fit$y$columns), is.data.frame(given))
  if (is.data.frame(given)) {
    logical <- intersect(names(Filter(is.logical, given)), names(result))
    result[logical] <- lapply(result[logical], as.logical)
  } else {
    if (is.matrix(given)) {
      result <- matrix(result, nrow(values), dimnames = list(NULL, colnames(given)))
    }
    if (is.logical(given)) mode(result) <- "logical"
  }
  result
}
