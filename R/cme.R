#' Conditional mean embedding
#'
#' Estimates the whole distribution of \eqn{Y} given \eqn{X = x}, and the conditional expectation
#' operator \eqn{f \mapsto E[f(Y) \mid X = x]}. Whatever is `NULL` of the kernel, `lambda` and
#' `scale` is chosen from the data. `vignette("methods")` says how.
#'
#' A fit holds two things.
#' * The **raw estimator** of the papers, \eqn{\sum_i w_i(x) f(y_i)}. `lambda`, `regularizer` and
#'   `rank` act on it exactly as given. Its weights can be negative. Uncentred weights decay to zero
#'   away from the data; centred ones sum to one.
#' * The **predictive distribution**, which is calibrated on held-out rows. It gives quantiles,
#'   variances, densities, probabilities and draws. It uses the fit's kernel, adds local detail from
#'   neighbouring rows, and chooses its own regularisation. If `lambda` or `rank` was given, it is
#'   built when it is first needed.
#'
#' Means and expected values come from the distribution, unless `lambda` or `rank` was given; see
#' `raw` in [predict()][predict.kembed_cme].
#'
#' The distribution keeps the sign that all responses share, stays below 1 for a proportion, and
#' does not pass a point mass at either end. Whole numbers give whole numbers, and a response with
#' few distinct values gives those values. It widens past the training inputs. Each column of a
#' multivariate response has its own.
#'
#' @section Rows that belong together:
#' Give `cluster` if rows share a subject or site, and `time` if you will predict later times. The
#' fit is then tuned, calibrated and scored on whole clusters or on forecasts. With few clusters or
#' times, or inputs that drift within a cluster, it cannot find this out for itself.
#'
#' Unless told, it does look for three things, and `print()` shows the last two.
#' * **Copies** of a row, exact or nearly so, count as one observation.
#' * **Groups** of rows that share the values of some inputs, as pupils share their school's, are
#'   held out whole if their rows give each other away. A new row with the values of a known group
#'   gets a second, sharper distribution that knows that group.
#' * **Times** are dates, and inputs that fill a grid evenly. Past the end of one, predictions pass
#'   over to a distribution that is validated on forecasts, and is built when first needed.
#'
#' @param x,y [Samples][kembed-package] of inputs and outputs with the same number of rows: vectors,
#'   matrices, data frames or `ts`.
#' @param formula A formula such as `y ~ .`, `log(y) ~ poly(x, 2) + z` or `cbind(a, b) ~ x`. The
#'   kernel already lets inputs interact; a term such as `a:b` adds their product as a further
#'   input. `offset(log(exposure))` makes the response a rate times the exposure; it needs a
#'   response that is never negative, and data in memory.
#' @param data A data frame, list or matrix that holds the formula's variables, `NULL` for the
#'   formula's environment, or [shards()].
#' @param subset,na.action As in [lm()]. With `na.pass`, rows that lack inputs are kept, in the fit
#'   and in predictions; that needs data in memory.
#' @param cluster,time Each row's cluster, and its time as a number or date: with `data` an unquoted
#'   column, and otherwise a vector. `NULL` looks at the inputs, and `FALSE` does not. A `.` in the
#'   formula does not include the cluster, but does include the time.
#' @param kernel_x A [kernel][kembed_kernel] on the inputs, or `NULL` to learn one: a
#'   Matern 3/2 kernel with warps, directions and finer parts, as [kernels()] describes. Of a kernel
#'   that you give, only `NULL` bandwidths are chosen.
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
#'   For the raw estimator at a given kernel and `lambda`, whole numbers are the same as repeated
#'   rows.
#' @param scale String, or `NULL` for the likeliest: the scale on which the response has a location
#'   and a spread. It is `"identity"`, or for a response that is never negative `"sqrt"` or `"log"`.
#'   Predictions are always in the response's own units.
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
#' @references Song, L., Huang, J., Smola, A. and Fukumizu, K. (2009). Hilbert space embeddings of
#' conditional distributions with applications to dynamical systems. *International Conference on
#' Machine Learning*, 961-968.
#'
#' Klebanov, I., Schuster, I. and Sullivan, T. J. (2020). A rigorous theory of conditional mean
#' embeddings. *SIAM Journal on Mathematics of Data Science*, 2, 583-606.
#'
#' Mollenhauer, M. and Koltai, P. *Nonparametric approximation of conditional expectation
#' operators*.
#' @seealso The methods for [predict()][predict.kembed_cme], [simulate()][simulate.kembed_cme],
#'   [summary()][summary.kembed_cme], [residuals()][residuals.kembed_cme] and
#'   [plot()][plot.kembed_cme]; [expected_value()], [score_predictions()], [embedding()],
#'   [risk()], [conditional_covariance()], [kernel_bayes()]
#' @examples
#' fit <- cme(eruptions ~ waiting, faithful)
#' fit
#' plot(fit)
#'
#' new <- data.frame(waiting = c(50, 65, 80))
#' predict(fit, new, type = "quantile", probs = c(0.05, 0.5, 0.95))
#' expected_value(fit, function(y) y > 3, new)
#'
#' cme(weight ~ Time + Diet, ChickWeight, cluster = Chick) # for chicks that it has not seen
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
                        na.action, # nolint: object_name_linter. lm()'s name.
                        ..., cluster = NULL, time = NULL) {
  call <- match.call()
  settings <- c(cme_settings(...), what_to_find(call$cluster, call$time))
  fit <- if (is_shards(data)) {
    stream <- formula_stream(call, formula, data, parent.frame(), settings$control)
    fit_cme_stream(stream, settings, c("x", deparse1(formula[[2L]])), "data")
  } else {
    fit_cme_frame(read_frame(call, formula, data, parent.frame(), can_impute = TRUE), settings)
  }
  with_call(fit, call)
}

#' @rdname cme
#' @export
cme.default <- function(x, y, kernel_x = NULL, kernel_y = NULL, lambda = NULL,
                        regularizer = "tikhonov", rank = NULL,
                        rank_method = c("principal", "reduced"), center = TRUE, weights = NULL,
                        control = fit_control(), iterations = 2, scale = NULL, ..., cluster = NULL,
                        time = NULL) {
  settings <- c(cme_settings(kernel_x, kernel_y, lambda, regularizer, rank, rank_method, center,
                             control, iterations, scale, ...), what_to_find(cluster, time))
  check_given(missing(y), "y")
  stems <- c(short_label(substitute(x), "x"), short_label(substitute(y), "y"))
  fit <- if (is_large_table(x, y, settings$control)) {
    data <- list(x = x, y = y, weights = optional(given_weights, weights, NROW(x)),
                 args = c("x", "y"), drops = FALSE)
    data <- c(data, read_relations(cluster, time, NROW(x)))
    fit_cme_stream(table_stream(data, settings$control), settings, stems, "x")
  } else {
    part <- list(x = as_sample(x, "x"), y = as_sample(y, "y"), response = y, weights = weights,
                 relations = read_relations(cluster, time, NROW(x)))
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

what_to_find <- function(cluster, time) {
  list(finds = c(cluster = !is_switched_off(cluster), time = !is_switched_off(time)))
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
