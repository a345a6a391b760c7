#' The transition operator itself
#'
#' A [kedmd()] fit as a matrix, as its stationary distribution, and as a regression of a state's
#' successor on the state.
#'
#' `operator_matrix()` gives the matrix \eqn{M} that takes the coefficients of a function to those
#' of its expectation one step later, in one of three bases:
#' * `"features"`: the constant, for a centred fit, and then the whitened principal components of
#'   the kernel's features. The eigenvalues of \eqn{M} are [eigenvalues()].
#' * `"successors"`: a function's values at the training successors, so that
#'   \eqn{M_{ij} = w_j(y_i)}. It has the same eigenvalues, and further zeros.
#' * `"levels"`: for a series that is one factor, with one delay, the indicators of its levels. Then
#'   \eqn{M} is the estimated transition matrix.
#'
#' `stationary_law()` weights the training successors, which are delay vectors if the fit has
#' delays. The weights sum to 1, and some may be negative. They correct for data that are not in
#' equilibrium, such as many short runs from chosen starts. If some trajectories never meet, there
#' is no one stationary distribution, and that is an error.
#'
#' @param object A fit from [kedmd()].
#' @param basis String, or `NULL`: one of the above. `NULL` means `"levels"` where that applies, and
#'   otherwise `"features"`.
#' @param newdata As in [eigenfunctions()], or `NULL`. If given, the features' values there are
#'   attached to the matrix as its attribute `"features"`.
#' @return `operator_matrix()`: a square matrix. `stationary_law()`: a [kme()]. `as_cme()`: a
#'   [cme()] with the fit's kernel and `lambda`, whose inputs are states; with delays, those are
#'   laid out as by [embed()].
#' @inherit kedmd references
#' @examples
#' operator_matrix(kedmd(ifelse(faithful$eruptions > 3, "long", "short")))
#'
#' set.seed(1)
#' starts <- runif(3000, -3, 3) # far from the stationary distribution, which is standard normal
#' fit <- kedmd(starts, 0.6 * starts + rnorm(3000, sd = 0.8))
#' expected_value(stationary_law(fit), function(x) x^2)
#' predict(as_cme(fit), c(-1, 0, 1))
#' @export
operator_matrix <- function(object, basis = NULL, newdata = NULL) {
  object <- check_kedmd(object)
  is_chain <- is_one_factor(object$state_columns)
  basis <- optional(check_choice, basis, "basis",
                    c("features", "successors", if (is_chain) "levels")) %||%
    if (is_chain && is.null(newdata)) "levels" else "features"
  if (!is.null(newdata) && basis != "features") {
    abort("{.arg newdata} needs {.code basis = \"features\"}.")
  }
  features_at <- function(values) {
    scores <- evaluate_expansion(object$operator$scores, values)
    if (object$center) cbind(rep(1, nrow(scores)), scores) else scores
  }
  switch(basis,
    features = structure(feature_matrix(object),
                         features = if (!is.null(newdata)) at_states(object, newdata, features_at)),
    successors = {
      design <- regression_design(materialise(object, "The matrix of successors"))
      regression_weights(as_regression(object), successor_points(design))
    },
    levels = {
      levels <- object$state_columns$levels[[1L]]
      structure(evaluate_expansion(next_means(object), cbind(as.double(seq_along(levels)))),
                dimnames = list(levels, levels))
    }
  )
}

# The operator on the constant, if the fit is centred, and then its scores.
feature_matrix <- function(fit) {
  transition <- fit$transition
  if (!fit$center) {
    return(transition$matrix)
  }
  cbind(c(1, 0 * transition$intercept), rbind(transition$intercept, transition$matrix))
}

#' @rdname operator_matrix
#' @export
stationary_law <- function(object) {
  object <- check_kedmd(object)
  if (length(object$koopman$values) == 0L) abort("This fit has no eigenvalues.")
  if (length(object[["invariant"]]) > 0L) {
    abort("Some trajectories never meet, so there is no one stationary distribution. Fit each",
          "group by itself; {.fn metastable_sets} finds them.")
  }
  object <- materialise(object, "The stationary distribution")
  design <- regression_design(object)
  mode <- order(object$koopman$position > 0L, Mod(object$koopman$values - 1))[1L]
  density <- Re(evaluate_modes(density_modes(object, mode),
                               design_points(design, seq_along(design$from))))
  weights <- design$weights * as.vector(density)
  atoms <- successor_states(object, design)
  new_kme(atoms$sample, atoms$data, weights / sum(weights), object$kernels$x, object$kernels$x,
          state_labels(object))
}

#' @rdname operator_matrix
#' @export
as_cme <- function(object) {
  object <- materialise(check_kedmd(object), "as_cme()")
  design <- regression_design(object)
  outputs <- successor_states(object, design)
  design$points <- design_points(design, seq_along(design$from))
  design[c("from", "to")] <- list(seq_along(design$from), NULL)
  labels <- state_labels(object)
  fit <- new_cme(list(values = design$points, columns = object$state_columns), outputs$sample,
                 outputs$data, design$weights, object$kernels,
                 c(object$request, list(kernel_x = object$kernels$x), what_to_find(NULL, NULL)),
                 list(x = labels, y = paste("next", labels)))
  set_operator(fit, design, c(object$operator, object["lambda"]))
}
