#' Predict from a conditional mean embedding
#'
#' The conditional mean of the response, its most likely class, or the weights \eqn{w(x)} behind
#' every estimate. These are the raw linear estimator of [cme()], so weights can be negative.
#'
#' A row that lies beyond a numeric input's training range by more than half of that range draws a
#' warning of class `kembed_warning_extrapolation`.
#'
#' @param object A fit from [cme()].
#' @param newdata A [sample][kembed-package] with the fit's inputs, or `NULL` for the training rows.
#' @param type String: `"mean"`, `"class"` or `"weights"`. `NULL` is `"class"` for a factor response
#'   and otherwise `"mean"`. The mean of a factor is that of its indicators.
#' @param ... Unused; must be empty.
#' @return One element or row for each row of `newdata`, `NA` where that has an `NA`. `"mean"`: a
#'   numeric vector, or a matrix if the response has several columns or levels. `"class"`: a factor.
#'   `"weights"`: a numeric matrix with one column for each training row used.
#' @examples
#' fit <- cme(Species ~ ., iris)
#' predict(fit, iris[c(1, 51, 101), ])
#' rowSums(predict(fit, iris[c(1, 51, 101), ], type = "weights"))
#' @export
predict.kembed_cme <- function(object, newdata = NULL, type = NULL, ...) {
  check_no_dots(...)
  levels <- response_levels(object)
  type <- optional(check_choice, type, "type", c("mean", "class", "weights")) %||%
    if (is.null(levels)) "mean" else "class"
  if (type == "weights") {
    return(at_inputs(object, newdata, function(values) {
      operator_weights(object$operator, object$design, values)
    }))
  }
  if (type == "class" && is.null(levels)) {
    abort("{.code type = \"class\"} needs a response that is one factor.")
  }
  means <- at_inputs(object, newdata, function(values) evaluate_expansion(object$mean, values))
  if (type == "class") {
    return(factor(levels[max.col(means, ties.method = "first")], levels,
                  ordered = is.ordered(object$response)))
  }
  shape_columns(means, colnames(one_hot(list(values = object$y$values[0L, , drop = FALSE],
                                             columns = object$y$columns))))
}

response_levels <- function(fit) {
  if (ncol(fit$y$values) == 1L) fit$y$columns$levels[[1L]]
}

at_inputs <- function(fit, newdata, compute) {
  if (is.null(newdata)) {
    return(stats::napredict(fit$na.action, compute(fit$design$points)))
  }
  values <- if (is.null(fit$recipe)) {
    as_newdata(newdata, fit$columns)
  } else {
    conform_encoded(formula_newdata(newdata, fit$recipe), fit$columns, "newdata")$values
  }
  warn_outside(values, fit$reach)
  on_complete_rows(values, compute)
}

# One column is a plain vector.
shape_columns <- function(values, names) {
  if (ncol(values) == 1L) {
    return(as.vector(values))
  }
  dimnames(values) <- if (!is.null(names)) list(NULL, names)
  values
}
