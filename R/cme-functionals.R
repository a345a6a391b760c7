#' @rdname expected_value
#' @export
expected_value.kembed_cme <- function(object, f, # nolint: object_name_linter. A method.
                                      newdata = NULL, raw = NULL,
                                      new_levels = c("error", "population"), ...) {
  object <- migrate(object)
  check_no_dots(...)
  raw <- uses_raw(object, raw)
  if (raw) object <- materialise_slices(check_cme(object))
  values <- function_values(f, object$response)
  inputs <- read_inputs(object, newdata, new_levels)
  result <- if (raw) {
    check_by_row(f, object$response, object$design)
    targets <- centred_targets(values, object$design, partial(response_function, f))
    at_inputs(inputs, evaluate_expansion, regress(as_regression(object), targets))
  } else {
    expect_over(object, inputs, f, values)
  }
  shape_columns(result, colnames(values))
}

#' The conditional distribution as a mean embedding
#'
#' The raw estimate \eqn{F(x) = \sum_i w_i(x) \psi(y_i)} as a [kme()] in the fit's output kernel.
#' Its weights can be negative, and those of an uncentred fit need not sum to one.
#'
#' @param object A fit from [cme()].
#' @param newdata A [sample][kembed-package] with the fit's inputs, and no `NA`.
#' @return A `kembed_kme` if `newdata` has one row, and otherwise a list with one for each row.
#' @references Song, L., Huang, J., Smola, A. and Fukumizu, K. (2009). Hilbert space embeddings of
#' conditional distributions with applications to dynamical systems. *International Conference on
#' Machine Learning*, 961-968.
#'
#' Klebanov, I., Schuster, I. and Sullivan, T. J. (2020). A rigorous theory of conditional mean
#' embeddings. *SIAM Journal on Mathematics of Data Science*, 2, 583-606.
#' @examples
#' fit <- cme(eruptions ~ waiting, faithful)
#' embedded <- embedding(fit, data.frame(waiting = c(50, 55, 85)))
#' mmd(embedded[[1]], embedded[[2]])
#' mmd(embedded[[1]], embedded[[3]])
#' @export
embedding <- function(object, newdata) {
  object <- check_cme(object)
  check_given(missing(newdata), "newdata")
  object <- materialise(object, "An embedding")
  values <- check_values(read_inputs(object, newdata), "newdata", allow_na = FALSE)$values
  weights <- regression_weights(as_regression(object), values)
  kernel <- object$kernels$y
  embedded <- lapply(seq_len(nrow(weights)), function(i) {
    new_kme(object$y, object$response, weights[i, ], kernel, kernel, object$labels$y)
  })
  if (length(embedded) == 1L) embedded[[1L]] else embedded
}

#' Expected conditional covariance
#'
#' Estimates \eqn{E\,\mathrm{Cov}(f(Y) \mid X)} by the formula for conditioning a Gaussian, which
#' holds in feature space. It is an average over inputs, not the covariance at one input; for that
#' see `predict(type = "variance")`.
#'
#' @inheritParams expected_value
#' @param object A fit from [cme()].
#' @param type String: `"conditioning"` is that formula. `"residual"` is the covariance of the
#'   training residuals, which is never larger. Both are positive semidefinite.
#' @return A number, or a symmetric matrix if `f` returns several columns.
#' @references Klebanov, I., Schuster, I. and Sullivan, T. J. (2020). A rigorous theory of
#' conditional mean embeddings. *SIAM Journal on Mathematics of Data Science*, 2, 583-606.
#' @examples
#' fit <- cme(cbind(mpg, hp) ~ wt, mtcars)
#' conditional_covariance(fit)
#' cov(mtcars[c("mpg", "hp")])
#' @export
conditional_covariance <- function(object, f = identity, type = c("conditioning", "residual")) {
  object <- check_cme(object)
  type <- check_choice(type, "type", c("conditioning", "residual"))
  object <- materialise_slices(object)
  design <- training_design(object)
  streamed <- if (missing(f)) partial(one_hot_outputs) else partial(response_function, f)
  values <- call_partial(streamed, design, held_rows(design))
  if (!missing(f)) check_by_row(f, object$response, design)
  targets <- centred_targets(values, design, streamed)
  expansion <- regress(as_regression(object), structure(targets, level = NULL))
  job <- partial(residual_products, expansion, type, attr(targets, "partial"),
              if (!is_streamed(design)) targets(held_rows(design)))
  covariance <- over_chunks(design, job, `+`, "Summing residuals", object$control)
  dimnames(covariance) <- if (!is.null(colnames(values))) rep(list(colnames(values)), 2L)
  drop(covariance + t(covariance)) / 2
}

residual_products <- function(part, expansion, type, partial, values) {
  values <- values %||% call_partial(partial, part, held_rows(part))
  residuals <- values - evaluate_expansion(expansion, part$points)
  crossprod(part$weights * residuals, if (type == "residual") residuals else values)
}
