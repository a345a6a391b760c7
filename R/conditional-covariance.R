#' Expected conditional covariance
#'
#' Estimates \eqn{E\,\mathrm{Cov}(f(Y) \mid X)} by the formula for conditioning a Gaussian,
#' \eqn{C_Y - C_{YX} g(C_X) C_{XY}}, where \eqn{g} is the fit's regularised inverse. Klebanov,
#' Schuster and Sullivan show that this holds in feature space although the features are not
#' Gaussian. It is an average over inputs, not the covariance at one input; for that see
#' `predict(type = "variance")`.
#'
#' @inheritParams expected_value
#' @param object A fit from [cme()].
#' @param type String: `"conditioning"` is the formula above. `"residual"` is the covariance of the
#'   training residuals, which is never larger. Both are positive semidefinite.
#' @return A number, or a symmetric matrix if `f` returns several columns.
#' @examples
#' fit <- cme(cbind(mpg, hp) ~ wt, mtcars)
#' conditional_covariance(fit)
#' cov(mtcars[c("mpg", "hp")])
#' @export
conditional_covariance <- function(object, f = identity, type = c("conditioning", "residual")) {
  check_cme(object)
  type <- check_choice(type, "type", c("conditioning", "residual"))
  object <- uncut(object)
  design <- training_design(object)
  streamed <- if (missing(f)) rule(one_hot_outputs) else rule(response_function, f)
  values <- apply_rule(streamed, design, held_rows(design))
  if (!missing(f)) check_by_row(f, object$response, design)
  targets <- levelled_targets(values, design, streamed)
  expansion <- operator_regress(object$operator, design, structure(targets, level = NULL),
                                object$control)
  job <- rule(residual_products, expansion, type, attr(targets, "rule"),
              if (!is_streamed(design)) targets(held_rows(design)))
  covariance <- over_parts(design, job, `+`, "Summing residuals", object$control)
  dimnames(covariance) <- if (!is.null(colnames(values))) rep(list(colnames(values)), 2L)
  drop(covariance + t(covariance)) / 2
}

residual_products <- function(part, expansion, type, rule, values) {
  values <- values %||% apply_rule(rule, part, held_rows(part))
  residuals <- values - evaluate_expansion(expansion, part$points)
  crossprod(part$weights * residuals, if (type == "residual") residuals else values)
}
