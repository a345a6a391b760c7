#' @rdname expected_value
#' @export
expected_value.kembed_cme <- function(object, f, newdata = NULL, raw = NULL, ...) {
  object <- migrate(object)
  check_no_dots(...)
  raw <- uses_raw(object, raw)
  if (raw) object <- materialise_slices(check_cme(object))
  values <- function_values(f, object$response)
  result <- if (raw) {
    check_by_row(f, object$response, object$design)
    targets <- centred_targets(values, object$design, partial(response_function, f))
    at_inputs(read_inputs(object, newdata), evaluate_expansion, regress(as_regression(object), targets))
  } else {
    expect_over(object, read_inputs(object, newdata), f, values)
  }
  shape_columns(result, colnames(values))
}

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
    return(class_probabilities(fit, inputs) %*% values[own, , drop = FALSE])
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
    if (is.matrix(given)) result <- matrix(result, nrow(values), dimnames = list(NULL, colnames(given)))
    if (is.logical(given)) mode(result) <- "logical"
  }
  result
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
#' laws <- embedding(fit, data.frame(waiting = c(50, 55, 85)))
#' mmd(laws[[1]], laws[[2]])
#' mmd(laws[[1]], laws[[3]])
#' @export
embedding <- function(object, newdata) {
  object <- check_cme(object)
  check_given(missing(newdata), "newdata")
  object <- materialise(object, "An embedding")
  values <- check_values(read_inputs(object, newdata), "newdata", allow_na = FALSE)$values
  weights <- regression_weights(as_regression(object), values)
  kernel <- object$kernels$y
  laws <- lapply(seq_len(nrow(weights)), function(i) {
    new_kme(object$y, object$response, weights[i, ], kernel, kernel, object$labels$y)
  })
  if (length(laws) == 1L) laws[[1L]] else laws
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
