#' Expected value of a function
#'
#' For a [cme()], the estimate \eqn{\sum_i w_i(x) f(y_i)} of \eqn{E[f(Y) \mid X = x]}, computed
#' without the matrix of weights. For a [kme()], the weighted mean of \eqn{f} over its sample.
#'
#' @param object A fit from [cme()] or [kme()].
#' @param f Function. It is called once, on all the training outputs in the form in which they were
#'   given, and returns one number or logical value for each row, or a matrix or data frame of them.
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
expected_value.kembed_cme <- function(object, f, newdata = NULL, ...) {
  check_no_dots(...)
  object <- uncut(object)
  values <- function_values(f, object$response)
  check_by_row(f, object$response, object$design)
  targets <- levelled_targets(values, object$design, rule(response_function, f))
  expansion <- operator_regress(object$operator, object$design, targets, object$control)
  shape_columns(at_inputs(read_inputs(object, newdata), evaluate_expansion, expansion),
                colnames(values))
}

#' @rdname expected_value
#' @export
expected_value.kembed_kme <- function(object, f, ...) {
  check_no_dots(...)
  colSums(object$weights * function_values(f, object$data))
}

function_values <- function(f, data) {
  check_given(missing(f), "f")
  check_that(is.function(f), f, "f", "a function")
  values <- as_sample(with_context(f(data), "`f` failed"), "f(y)")
  if (any(is_factor_column(values$columns)) || nrow(values$values) != NROW(data)) {
    abort("{.arg f} is called once on all {NROW(data)} rows, and must return a number for each.")
  }
  one_hot(values)
}

#' @rdname predict.kembed_kedmd
#' @export
expected_value.kembed_kedmd <- function(object, f, newdata = NULL,
                                        n.ahead = 1, # nolint: object_name_linter. R's name.
                                        interval = c("none", "prediction"), level = 0.95,
                                        paths = 1000, ...) {
  check_no_dots(...)
  check_given(missing(f), "f")
  forecast_observable(object, f, newdata, forecast_request(n.ahead, interval, level, paths))
}
