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
#' @section Regularisers:
#' The covariance operator is inverted by a filter \eqn{g(t)} on its eigenvalues, of strength
#' \eqn{\lambda}. At `lambda = 0` each built-in one is the pseudo-inverse.
#'
#' | `regularizer` | \eqn{g(t)} |
#' |---|---|
#' | `"tikhonov"` | \eqn{1 / (t + \lambda)} |
#' | `"iterated"` | \eqn{(1 - (\lambda / (t + \lambda))^m) / t}, with `m = iterations` |
#' | `"landweber"` | \eqn{(1 - (1 - \eta t)^m) / t}, with \eqn{m = 1 / (\eta \lambda)} rounded |
#' | `"cutoff"` | \eqn{1 / t} if \eqn{t \ge \lambda}, else 0 |
#'
#' Landweber's step size \eqn{\eta} is half the inverse of the largest eigenvalue. With `rank`,
#' `"principal"` applies the filter to that many leading eigenvalues, which at `lambda = 0` is the
#' finite-rank embedding. `"reduced"` minimises the Tikhonov risk, in `kernel_y`, among operators of
#' that rank; `lambda` is chosen before the rank is reduced.
#'
#' @section Tuning:
#' Whatever is `NULL` of `lambda` and the input bandwidths is chosen by closed-form leave-one-out.
#' With `kernel_y` given, the loss is the error of the embedding in that kernel's norm, on up to 64
#' of its features. Otherwise it is the geometric mean of two squared errors: that of the response,
#' with outliers clipped, and that of its indicators at 15 quantiles or of its classes.
#'
#' Bandwidths start from [resolve_kernel()] and descend the gradient of that loss. Each column has
#' its own, shrunk towards a shared one, more so in small samples; a useless column gets a wide one.
#' The descent uses blocks of 300 to 600 rows: all rows up to 1,000, and about \eqn{20 \sqrt{n}}
#' beyond. Past 2,000 rows narrower kernels are then tried on a low-rank factor of up to 50,000
#' rows.
#'
#' `lambda` runs over four values a decade from 1e-10 to 100 times the trace of the covariance
#' operator, all from one decomposition, with the loss averaged over up to 10,000 rows. Past 250,000
#' rows, all this is done on a sample as for [shards()], and the loss is the training error on all
#' rows plus the share by which that sample shows it to flatter. Leave-one-out is exact for Tikhonov
#' regularisation and an approximation for other filters.
#'
#' Copies of an observation, as in stacked or resampled data, leave together. Equal rows count as
#' copies if the whole sample is stacked, or if they are at most a tenth of it and no other row has
#' their numeric input, or none has their numeric output. A row leaves with its whole weight, except
#' in a table: if weights are whole numbers and most rows share both their input and their output
#' with others, one count leaves at a time, and bandwidths stay at their starting values.
#'
#' @section From weights to a law:
#' Signed weights are not a probability law, so quantiles, variances, probabilities and draws come
#' from a repaired one. The weights give a distribution function at a grid of thresholds. It is
#' sorted and clipped to \eqn{[0, 1]}, and between thresholds it follows the marginal law. If
#' `lambda` or `rank` is given that is all, with 64 thresholds, and the law lies on the observed
#' responses, or between them if they have over 2,000 values.
#'
#' Otherwise a second law writes the response as a location plus a scale times an error, and embeds
#' each of the three; that follows sharp trends, and quiet and noisy regions. Every part has its own
#' `lambda`. The quantiles of the two laws are blended with the weight that predicts best, and the
#' levels of the blend are calibrated, all on leave-one-out predictions. Past the training inputs
#' the scale grows with the uncertainty of the location.
#'
#' A law keeps the response's sign, stays below 1 for a proportion, and does not pass a point mass
#' at either end. Whole numbers give whole numbers, and a response with few distinct values gives
#' those values. Class probabilities are the nearest ones to the raw indicator means. Each column of
#' a multivariate response has its own law.
#'
#' @param x,y [Samples][kembed-package] of inputs and outputs with the same number of rows: vectors,
#'   matrices, data frames or `ts`.
#' @param formula A formula such as `y ~ .`, `log(y) ~ poly(x, 2) + z` or `cbind(a, b) ~ x`. The
#'   kernel already lets inputs interact; a term such as `a:b` adds their product as a further
#'   input.
#' @param data A data frame, list or matrix that holds the formula's variables, `NULL` for the
#'   formula's environment, or [shards()].
#' @param subset,na.action As in [lm()].
#' @param kernel_x A [kernel][kembed_kernel] on the inputs, or `NULL` for Matern 3/2.
#' @param kernel_y A kernel on the outputs, or `NULL` for the Gaussian, and the delta kernel on
#'   factors. It is never tuned, and is the kernel of [embedding()] and [risk()].
#' @param lambda Non-negative number, or `NULL` to choose it: the regularisation of the covariance
#'   operator. 0 gives the pseudo-inverse.
#' @param regularizer String: `"tikhonov"`, `"iterated"`, `"landweber"` or `"cutoff"`; or a
#'   `function(t, lambda)` that returns \eqn{g(t)} for a vector of eigenvalues.
#' @param rank Count, or `NULL` for no limit: the rank of the estimated operator.
#' @param rank_method String: `"principal"` or `"reduced"`, which needs Tikhonov.
#' @param iterations Count: the steps of iterated Tikhonov.
#' @param center Logical: use the centred estimator?
#' @param weights Numeric, or `NULL`: non-negative relative weights of the rows. Zero drops a row.
#'   At a given kernel and `lambda`, whole numbers are the same as repeated rows.
#' @param control A list from [fit_control()].
#' @param ... The formula method passes these to the default method, which takes no others.
#' @return A list of class `kembed_cme`, with fields
#'   * `lambda`: number, as given or chosen;
#'   * `tuning`: data frame of each `lambda` tried and its `risk`, or `NULL` if it was given;
#'   * `center`: logical;
#'   * `filter`: list of `regularizer`, `iterations`, `rank` and `rank_method`;
#'   * `kernels`: list, as from [kernels()];
#'   * `solver`: list with its `name`, `"dense"` or `"low_rank"`. The latter adds the `rank`,
#'     whether it was `capped`, and the largest and mean relative residuals, `error` and
#'     `mean_error`;
#'   * `na.action`: the rows dropped for missing values, as in [lm()];
#'   * `call`.
#'
#'   Other fields are internal. [nobs()] gives the number of rows used, and [update()] refits.
#' @seealso The methods for [predict()][predict.kembed_cme], [simulate()][simulate.kembed_cme],
#'   [summary()][summary.kembed_cme], [residuals()][residuals.kembed_cme] and
#'   [plot()][plot.kembed_cme]; [expected_value()], [embedding()], [risk()],
#'   [conditional_covariance()], [kernel_bayes()]
#' @examples
#' fit <- cme(eruptions ~ waiting, faithful)
#' fit
#' plot(fit)
#'
#' new <- data.frame(waiting = c(50, 65, 80))
#' predict(fit, new, type = "quantile", probs = c(0.05, 0.5, 0.95))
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
  settings <- cme_settings(...)
  fit <- if (is_shards(data)) {
    stream <- formula_stream(call, formula, data, parent.frame(), settings$control)
    fit_cme_stream(stream, settings, c("x", deparse1(formula[[2L]])), "data")
  } else {
    fit_cme_frame(read_frame(call, formula, data, parent.frame()), settings)
  }
  with_call(fit, call)
}

#' @rdname cme
#' @export
cme.default <- function(x, y, kernel_x = NULL, kernel_y = NULL, lambda = NULL,
                        regularizer = "tikhonov", rank = NULL,
                        rank_method = c("principal", "reduced"), center = TRUE, weights = NULL,
                        control = fit_control(), iterations = 2, scale = NULL, ...) {
  settings <- cme_settings(kernel_x, kernel_y, lambda, regularizer, rank, rank_method, center,
                           control, iterations, scale, ...)
  check_given(missing(y), "y")
  stems <- c(short_label(substitute(x), "x"), short_label(substitute(y), "y"))
  fit <- if (is_large_table(x, y, settings$control)) {
    data <- list(x = x, y = y, weights = optional(given_weights, weights, NROW(x)),
                 args = c("x", "y"), drops = FALSE)
    fit_cme_stream(table_stream(data, settings$control), settings, stems, "x")
  } else {
    part <- list(x = as_sample(x, "x"), y = as_sample(y, "y"), response = y, weights = weights)
    fit_cme(part, settings, cme_labels(part, stems), "x")
  }
  with_call(fit, match.call())
}

cme_settings <- function(kernel_x = NULL, kernel_y = NULL, lambda = NULL, regularizer = "tikhonov",
                         rank = NULL, rank_method = "principal", center = TRUE,
                         control = fit_control(), iterations = 2, scale = NULL, ...) {
  check_no_dots(...)
  c(
    list(kernel_x = optional(kernel_argument, kernel_x, "kernel_x"),
         kernel_y = optional(kernel_argument, kernel_y, "kernel_y"),
         scale = optional(check_choice, scale, "scale", response_scales)),
    operator_settings(lambda, center, control, regularizer, iterations, rank, rank_method)
  )
}

# The method's own name is not exported, so update() could not call it.
with_call <- function(fit, call) {
  call[[1L]] <- quote(kembed::cme)
  # A formula that update() or do.call() put here would bring its whole environment along.
  if (inherits(call$formula, "formula")) attributes(call$formula) <- NULL
  fit$call <- call
  fit
}

#' @export
nobs.kembed_cme <- function(object, ...) {
  as_count(row_count(object$design))
}

#' @export
formula.kembed_cme <- function(x, ...) {
  if (is.null(x$recipe)) abort("This fit was made from {.arg x} and {.arg y}, not from a formula.")
  stats::formula(x$recipe$terms)
}

# The fit's formula has let go of the local objects that it does not name, so those are sought where
# update() is called.
#' @export
update.kembed_cme <- function(object, ...) {
  caller <- parent.frame()
  if (!is.null(object$recipe)) {
    lean <- environment(object$recipe$terms)
    kept <- if (!identical(lean, topenv(lean))) as.list(lean, all.names = TRUE)
    environment(object$recipe$terms) <- list2env(as.list(kept), parent = caller)
  }
  call <- match.call()
  call[[1L]] <- quote(stats::update.default)
  call$object <- object
  eval(call, caller)
}

# For the questions that only the linear estimator answers.
check_cme <- function(object) {
  object <- migrate(check_class(object, "object", "kembed_cme", "a fit from cme()"))
  if (!is.null(object$exposure)) abort("This needs a fit without an offset.")
  object
}
