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
  if ("kernel" %in% ...names()) abort("Name the kernel {.arg kernel_x} or {.arg kernel_y}.")
  named_formula <- match("formula", ...names())
  if (!is.na(named_formula)) UseMethod("cme", ...elt(named_formula))
  check_given(missing(x), "x")
  UseMethod("cme")
}

#' @rdname cme
#' @export
cme.formula <- function(formula, data = NULL, subset, weights,
                        na.action, ...) { # nolint: object_name_linter. lm()'s name.
  call <- match.call()
  model <- read_formula(call, formula, data, parent.frame())
  y <- as_sample(model$response, model$response_name)
  labels <- list(x = column_labels(model$x$columns, "x"), y = column_labels(y$columns, model$response_name))
  fit <- fit_cme(model$x, y, model$response, model$weights, cme_settings(...), labels, "data")
  fit$recipe <- model$recipe
  fit$na.action <- model$dropped
  fit$padding <- row_padding(model$dropped, model$weights)
  with_call(fit, call)
}

#' @rdname cme
#' @export
cme.default <- function(x, y, kernel_x = NULL, kernel_y = NULL, lambda = NULL,
                        regularizer = "tikhonov", rank = NULL,
                        rank_method = c("principal", "reduced"), center = TRUE, weights = NULL,
                        control = fit_control(), iterations = 2, ...) {
  settings <- cme_settings(kernel_x, kernel_y, lambda, regularizer, rank, rank_method, center,
                           control, iterations, ...)
  inputs <- as_sample(x, "x")
  outputs <- as_sample(y, "y")
  labels <- list(x = column_labels(inputs$columns, short_label(substitute(x), "x")),
                 y = column_labels(outputs$columns, short_label(substitute(y), "y")))
  with_call(fit_cme(inputs, outputs, y, weights, settings, labels, "x"), match.call())
}

cme_settings <- function(kernel_x = NULL, kernel_y = NULL, lambda = NULL, regularizer = "tikhonov",
                         rank = NULL, rank_method = "principal", center = TRUE,
                         control = fit_control(), iterations = 2, ...) {
  check_no_dots(...)
  c(
    list(kernel_x = optional(kernel_argument, kernel_x, "kernel_x"),
         kernel_y = optional(kernel_argument, kernel_y, "kernel_y")),
    operator_settings(lambda, center, control, regularizer, iterations, rank, rank_method)
  )
}

# `response` is `y` as the user holds it, which is how their functions expect to receive it.
fit_cme <- function(x, y, response, weights, settings, labels, arg) {
  force(settings)
  check_same_rows(x, y)
  weights <- as_weights(weights, nrow(x$values))
  used <- which(weights > 0)
  check_enough_rows(length(used), settings$min_rows, arg)
  x <- select_rows(x, used)
  y <- select_rows(y, used)
  weights <- weights[used]

  kernel_y <- resolve_on(settings$kernel_y %||% kernel_for_type(y$columns), y)
  compile_kernel(kernel_y, y$columns) # A kernel that does not suit the outputs fails now.
  task <- cme_task(x, y, weights, kernel_y, settings)
  tuned <- tune_bandwidths(settings$kernel_x %||% kernel_matern(), x, task, settings)
  task$lambda <- tuned$lambda
  design <- new_design(tuned$kernel, x, weights, settings$center)
  solved <- fit_operator(design, settings, task)

  fit <- new_object("kembed_cme",
    center = settings$center, filter = settings$filter, control = settings$control,
    kernels = list(x = tuned$kernel, y = kernel_y), columns = x$columns, y = y, weights = weights,
    response = select_user_rows(response, used), reach = training_reach(x, tuned$kernel),
    labels = labels, tunes_in_kernel_y = !is.null(settings$kernel_y)
  )
  fit <- set_operator(fit, design, solved$operator)
  if (is.null(solved$smoother)) fit else add_tuning(fit, solved$smoother, tuned$optimism)
}

set_operator <- function(fit, design, operator) {
  fit[c("design", "operator")] <- list(design, operator)
  fit[c("lambda", "tuning", "solver")] <- list(operator$lambda, operator$tuning, operator$solver)
  fit$mean <- operator_regress(operator, design, one_hot(fit$y), fit$control)
  fit
}

# What comes cheaply once lambda has been tuned: the degrees of freedom, and calibrated laws.
add_tuning <- function(fit, smoother, optimism) {
  gain <- smoother$gains[, match(fit$lambda, smoother$lambda)]
  fit$df <- fit$operator$df %||% (fit$center + sum(gain * smoother$spectrum$values))
  if (is.null(fit$filter$rank) && has_numeric_response(fit)) {
    fit$laws <- lapply(seq_len(ncol(fit$y$values)), function(j) {
      tuned_law(smoother, fit$y$values[, j], optimism, fit$reach)
    })
    fit$law_scores <- smoother$spectrum$scores
    fit$scores <- held_out_scores(fit)
  } else if (fit$operator$form == "spectral" || nobs(fit) <= always_dense_rows) {
    fit$scores <- held_out_scores(fit)
  }
  fit
}

has_numeric_response <- function(fit) {
  !any(is_factor_column(fit$y$columns))
}

response_laws <- function(fit) {
  if (!has_numeric_response(fit)) {
    abort("This needs a numeric response, and {.val {fit$labels$y[is_factor_column(fit$y$columns)]}}",
          "is a factor. Use {.fn expected_value}, or {.code type = \"prob\"} on one factor.")
  }
  fit[["laws"]] %||% lapply(seq_len(ncol(fit$y$values)), function(j) plain_law(fit, fit$y$values[, j]))
}

# The method's own name is not exported, so update() could not call it.
with_call <- function(fit, call) {
  call[[1L]] <- quote(kembed::cme)
  fit$call <- call
  fit
}

#' @export
nobs.kembed_cme <- function(object, ...) {
  length(object$weights)
}

#' @export
formula.kembed_cme <- function(x, ...) {
  if (is.null(x$recipe)) abort("This fit was made from {.arg x} and {.arg y}, not from a formula.")
  stats::formula(x$recipe$terms)
}

check_cme <- function(object) {
  check_class(object, "object", "kembed_cme", "a fit from cme()")
}
