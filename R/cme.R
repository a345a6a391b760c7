#' Conditional mean embedding
#'
#' Estimates the conditional expectation operator \eqn{f \mapsto E[f(Y) \mid X = x]}, and with it
#' the embedding of the law of \eqn{Y} given \eqn{X = x}. Every estimate is a weighted sum
#' \eqn{\sum_i w_i(x) f(y_i)} over the training rows.
#'
#' With \eqn{K} the inputs' Gram matrix and \eqn{k_x} their kernel values at \eqn{x}, the uncentred
#' weights are \eqn{w(x) = (K + n \lambda I)^{-1} k_x}; they decay to zero away from the data. The
#' centred estimator applies the same formula to centred features and adds the mean back. Its
#' weights sum to one, and it gives the marginal law where \eqn{X} says nothing about \eqn{Y}.
#' Weights of either kind can be negative.
#'
#' @section Choosing lambda:
#' `lambda = NULL` minimises the leave-one-out error of the embedding, in the norm of `kernel_y`,
#' over a grid with four values a decade from 1e-10 to 100 times the trace of the covariance
#' operator. The error has a closed form, so the whole path costs one decomposition. It uses up to
#' 64 features of the output kernel, and is averaged over up to 20,000 rows.
#'
#' Copies of an observation, as in stacked or resampled data, are left out together. Equal rows
#' count as copies if they are at most a tenth of the data and no other row has their numeric input,
#' or none has their numeric output. A row leaves with its whole weight.
#'
#' @param x,y [Samples][kembed-package] of inputs and outputs with the same number of rows: vectors,
#'   matrices, data frames or `ts`.
#' @param formula A formula such as `y ~ .`, `log(y) ~ poly(x, 2) + z` or `cbind(a, b) ~ x`. The
#'   kernel already lets inputs interact; a term such as `a:b` adds their product as a further
#'   input.
#' @param data A data frame, list or matrix that holds the formula's variables, or `NULL` for the
#'   formula's environment.
#' @param subset,na.action As in [lm()].
#' @param kernel_x A [kernel][kembed_kernel] on the inputs, or `NULL` for Matern 3/2.
#' @param kernel_y A kernel on the outputs, or `NULL` for the Gaussian, and the delta kernel on
#'   factors. It defines the loss by which `lambda` is chosen.
#' @param lambda Non-negative number, or `NULL` to choose it: the regularisation of the covariance
#'   operator. 0 gives the pseudo-inverse.
#' @param regularizer String: `"tikhonov"`.
#' @param center Logical: use the centred estimator?
#' @param weights Numeric, or `NULL`: non-negative relative weights of the rows. Zero drops a row.
#'   At a given kernel and `lambda`, whole numbers are the same as repeated rows.
#' @param control A list from [fit_control()].
#' @param ... The formula method passes these to the default method, which takes no others.
#' @return A list of class `kembed_cme`, with fields
#'   * `lambda`: number, as given or chosen;
#'   * `tuning`: data frame of each `lambda` tried and its `risk`, or `NULL` if it was given;
#'   * `center`: logical;
#'   * `kernels`: list, as from [kernels()];
#'   * `solver`: list with its `name`, `"dense"` or `"low_rank"`. The latter adds the `rank`,
#'     whether it was `capped`, and the largest and mean relative residuals, `error` and
#'     `mean_error`;
#'   * `na.action`: the rows dropped for missing values, as in [lm()];
#'   * `call`.
#'
#'   Other fields are internal. [nobs()] gives the number of rows used.
#' @seealso [predict.kembed_cme()], [expected_value()], [plot.kembed_cme()]
#' @examples
#' fit <- cme(eruptions ~ waiting, faithful)
#' fit
#' plot(fit)
#'
#' new <- data.frame(waiting = c(50, 65, 80))
#' predict(fit, new)
#' expected_value(fit, function(y) y > 3, new)
#' @export
cme <- function(x, ...) {
  UseMethod("cme")
}

#' @rdname cme
#' @export
cme.formula <- function(formula, data = NULL, subset, weights,
                        na.action, ...) { # nolint: object_name_linter. lm()'s name.
  call <- match.call()
  model <- read_formula(call, formula, data, parent.frame())
  y <- as_sample(model$response, model$response_name)
  fit <- fit_cme(model$x, y, model$response, model$weights, cme_settings(...), "data")
  fit$recipe <- model$recipe
  fit$na.action <- model$dropped
  name_fit(fit, call, model$response_name)
}

#' @rdname cme
#' @export
cme.default <- function(x, y, kernel_x = NULL, kernel_y = NULL, lambda = NULL,
                        regularizer = "tikhonov", center = TRUE, weights = NULL,
                        control = fit_control(), ...) {
  settings <- cme_settings(kernel_x, kernel_y, lambda, regularizer, center, control, ...)
  fit <- fit_cme(as_sample(x, "x"), as_sample(y, "y"), y, weights, settings, "x")
  name_fit(fit, match.call(), short_label(substitute(y), "y"), short_label(substitute(x), "x"))
}

cme_settings <- function(kernel_x = NULL, kernel_y = NULL, lambda = NULL, regularizer = "tikhonov",
                         center = TRUE, control = fit_control(), ...) {
  check_no_dots(...)
  c(
    list(kernel_x = optional(kernel_argument, kernel_x, "kernel_x"),
         kernel_y = optional(kernel_argument, kernel_y, "kernel_y")),
    operator_settings(lambda, regularizer, center, control)
  )
}

operator_settings <- function(lambda, regularizer, center, control) {
  check_choice(regularizer, "regularizer", "tikhonov")
  list(
    lambda = optional(check_non_negative, lambda, "lambda"),
    center = check_flag(center, "center"),
    control = check_control(control),
    min_rows = if (is.null(lambda)) 3L else 2L
  )
}

# `response` is `y` as the user holds it, which is how their functions expect to receive it.
fit_cme <- function(x, y, response, weights, settings, arg) {
  force(settings)
  check_same_rows(x, y)
  weights <- as_weights(weights, nrow(x$values))
  used <- which(weights > 0)
  check_enough_rows(length(used), settings$min_rows, arg)
  x <- select_rows(x, used)
  y <- select_rows(y, used)

  kernels <- list(
    x = resolve_on(settings$kernel_x %||% kernel_matern(), x),
    y = resolve_on(settings$kernel_y %||% kernel_for_type(y$columns), y)
  )
  compile_kernel(kernels$y, y$columns) # A kernel that does not suit the outputs fails now.
  design <- new_design(kernels$x, x, weights[used], settings$center)
  operator <- fit_operator(design, settings$lambda, settings$control, function() {
    c(new_space(kernels$y, y, design$center), list(rows = design$from, groups = copy_groups(x, y)))
  })
  new_object("kembed_cme",
    lambda = operator$lambda, tuning = operator$tuning, center = settings$center, kernels = kernels,
    solver = operator$solver, columns = x$columns, design = design, operator = operator, y = y,
    response = select_user_rows(response, used), control = settings$control,
    mean = operator_regress(operator, design, one_hot(y), settings$control),
    reach = training_reach(x, kernels$x)
  )
}

name_fit <- function(fit, call, response_label, input_label = "x") {
  call[[1L]] <- quote(cme)
  fit$call <- call
  fit$labels <- list(x = column_labels(fit$columns, input_label),
                     y = column_labels(fit$y$columns, response_label))
  fit
}

#' @export
nobs.kembed_cme <- function(object, ...) {
  length(object$design$from)
}

#' @export
print.kembed_cme <- function(x, ...) {
  print_fields(paste("Conditional mean embedding,", format_centring(x$center)), c(
    Model = paste(first_few(x$labels$y), "given", first_few(x$labels$x)),
    Rows = format_used(nobs(x), length(x$na.action)),
    `Input kernel` = format(x$kernels$x),
    `Output kernel` = format(x$kernels$y),
    operator_fields(x)
  ))
  invisible(x)
}
