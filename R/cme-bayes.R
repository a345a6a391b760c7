#' Kernel Bayes' rule
#'
#' Changes the prior of a conditional mean embedding. The fit's response \eqn{Y} is the parameter
#' and its input \eqn{X} the observation; the training pairs need only have the right distribution
#' of \eqn{X} given \eqn{Y}. The result describes the posterior of \eqn{Y} given \eqn{X} under
#' `prior`.
#'
#' `"weighted"` refits with importance weights (Xu and others). `"original"` keeps negative weights,
#' and is uncentred (Fukumizu and others); its predictive distribution has only the positive ones. A
#' `kernel_y` that was given blurs a prior much narrower than its bandwidth; the default one adapts.
#' `vignette("methods")` has the formulas.
#'
#' @param object A fit from [cme()]. Its kernels, regulariser and centring carry over.
#' @param prior A [sample][kembed-package] of the response, or a [kme()] of one.
#' @param method String: `"weighted"` or `"original"`.
#' @param epsilon Positive number, or `NULL` for 0.01 / n times the output kernel's size.
#' @param lambda Non-negative number, for `"weighted"`. `NULL` takes the fit's if that was given,
#'   and otherwise chooses it again.
#' @param delta Positive number, for `"original"`. `NULL` is the square of the fit's `lambda`.
#' @return A `kembed_cme`; see [cme()].
#' @references Fukumizu, K., Song, L. and Gretton, A. (2013). Kernel Bayes' rule: Bayesian inference
#' with positive definite kernels. *Journal of Machine Learning Research*, 14, 3753-3783.
#'
#' Xu, L., Chen, Y., Doucet, A. and Gretton, A. (2022). Importance weighted kernel Bayes' rule.
#' *International Conference on Machine Learning*.
#' @examples
#' # How deep is a quake, given its longitude, if deep ones are thought five times as likely?
#' fit <- cme(depth ~ long, quakes[1:400, ])
#' deep <- kme(quakes$depth, weights = ifelse(quakes$depth > 300, 5, 1))
#' at <- data.frame(long = c(181, 183))
#' cbind(before = predict(fit, at), after = predict(kernel_bayes(fit, deep), at))
#' @export
kernel_bayes <- function(object, prior, method = c("weighted", "original"), epsilon = NULL,
                         lambda = NULL, delta = NULL) {
  object <- check_cme(object)
  check_given(missing(prior), "prior")
  method <- check_choice(method, "method", c("weighted", "original"))
  if (!is.null(if (method == "weighted") delta else lambda)) {
    abort("{.arg lambda} is for the method \"weighted\", and {.arg delta} for \"original\".")
  }
  object <- materialise(object, "kernel_bayes()")
  gamma <- prior_weights(object, prior, optional(check_positive, epsilon, "epsilon"))
  posterior <- if (method == "weighted") {
    weighted_posterior(object, gamma, optional(check_non_negative, lambda, "lambda"))
  } else {
    original_posterior(object, gamma, optional(check_positive, delta, "delta"))
  }
  for (field in c("recipe", "na.action", "dropped", "padding")) {
    posterior[[field]] <- object[[field]]
  }
  posterior[c("call", "bayes")] <- list(match.call(), method)
  posterior
}

prior_weights <- function(fit, prior, epsilon) {
  prior <- read_side(prior, "prior", fit$y$columns, extend = FALSE)
  design <- new_design(prior_kernel(fit, prior), fit$y, fit$weights, center = FALSE)
  control <- fit$control
  settings <- operator_settings(epsilon %||% (0.01 * design$size / nobs(fit)), FALSE, control)
  regression <- new_regression(design, solve_operator(design, settings, settings$lambda), control)
  gamma <- drop(regression_weights(regression, prior$values, prior$weights))
  if (sum(gamma) < 0.5 * sum(prior$weights)) {
    abort("Most of the {.arg prior} lies where the training responses do not, so the fit cannot",
          "say what follows from it.")
  }
  gamma
}

# The default output kernel suits the training responses, and would blur a narrower prior.
prior_kernel <- function(fit, prior) {
  kernel <- fit$kernels$y
  if (!is.null(fit$request$kernel_y) || is.null(kernel[["bandwidth"]])) {
    return(kernel)
  }
  spreads <- sqrt(diag(stats::cov.wt(prior$values, pmax(prior$weights, 0), method = "ML")$cov))
  spreads[is_factor_column(prior$columns)] <- Inf
  kernel$bandwidth <- pmin(kernel$bandwidth, pmax(spreads / 2, kernel$bandwidth / 20))
  kernel
}

weighted_posterior <- function(fit, gamma, lambda) {
  if (!"lambda" %in% fit$chosen) lambda <- lambda %||% fit$lambda
  settings <- c(
    list(kernel_x = fit$kernels$x, scale = fit$request$scale, finds = fit$request$finds,
         kernel_y = if (!is.null(fit$request$kernel_y)) fit$kernels$y),
    operator_settings(lambda, fit$center, fit$control)
  )
  settings$filter <- fit$filter
  x <- training_inputs(fit)
  # Negligible weights, unlike zeros, keep the rows and their levels in the fit.
  weights <- pmax(gamma, 1e-14 * max(gamma))
  part <- c(unclass(fit)[c("y", "response", "relations")], list(x = x, weights = weights))
  posterior <- fit_cme(part, settings, fit$labels, "prior")
  posterior$kernels$y <- fit$kernels$y
  posterior
}

# In features, w(x) = Gamma L (C^2 + delta)^-1 C l(x) with C = L' Gamma L: a spectral operator whose
# weights, and so whose eigenvalues, have both signs.
original_posterior <- function(fit, gamma, delta) {
  control <- fit$control
  design <- new_design(fit$kernels$x, training_inputs(fit), gamma, center = FALSE)
  delta <- delta %||% max(fit$lambda, 1e-8 * design$size)^2
  dense <- starts_dense(design, control)
  max_pivots <- control$max_pivots %||% default_max_pivots
  nystrom <- choose_nystrom(design, dense, sqrt(delta), max_pivots, control)
  moments <- lapply(c(1, -1), function(sign) {
    feature_moments(nystrom, replace(design, "weights", list(pmax(sign * gamma, 0))), control)
  })
  axes <- eigen(moments[[1L]]$square - moments[[2L]]$square, symmetric = TRUE)
  operator <- list(
    form = "spectral", filtered = axes$values / (axes$values^2 + delta), lambda = sqrt(delta),
    scores = feature_expansion(nystrom, axes$vectors, numeric(length(axes$values))),
    solver = describe_solver(dense, nystrom_accuracy(nystrom, moments[[1L]], design))
  )
  fit[c("predictive", "df")] <- NULL
  fit$request[c("kernel_x", "determined")] <- list(fit$kernels$x, 0)
  fit[c("center", "calibrated", "chosen", "tuning")] <- list(FALSE, FALSE, character(), NULL)
  fit$filter <- new_filter()
  fit$weights <- as_weights(pmax(gamma, 0), length(gamma))
  fit$training_rows <- new_rows(fit$weights)
  set_operator(fit, design, operator)
}
