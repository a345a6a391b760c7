#' Expected value of a function
#'
#' For a [cme()], \eqn{E[f(Y) \mid X = x]} under the predictive distribution, or with `raw = TRUE`
#' the papers' estimate \eqn{\sum_i w_i(x) f(y_i)}. Only the first is sure to lie in the range of
#' \eqn{f}. For a [kme()], the weighted mean of \eqn{f} over its sample.
#'
#' @param object A fit from [cme()] or [kme()].
#' @param f Function. It gets many responses at once, in the form in which they were given, and
#'   returns one number or logical value for each row, or a matrix or data frame of them. The raw
#'   estimator calls it on the training responses. The distribution calls it on any values that the
#'   response may take, so it must then treat each row by itself.
#' @inheritParams predict.kembed_cme
#' @return For a `cme`, a numeric vector with one element for each row of `newdata`, or a matrix if
#'   `f` returns several columns. For a `kme`, one number for each column that `f` returns.
#' @examples
#' fit <- cme(dist ~ speed, cars)
#' expected_value(fit, function(y) cbind(mean = y, over_50 = y > 50), data.frame(speed = c(10, 20)))
#'
#' expected_value(kme(faithful), function(d) d$waiting / d$eruptions)
#' @export
expected_value <- function(object, f, ...) {
  UseMethod("expected_value")
}

#' @export
expected_value.default <- function(object, f, ...) {
  check_that(FALSE, object, "object", "a fit from cme(), kedmd() or kme()")
}

#' @rdname expected_value
#' @export
expected_value.kembed_kme <- function(object, f, ...) {
  check_no_dots(...)
  colSums(object$weights * function_values(f, object$data))
}
