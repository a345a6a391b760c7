# A model of a transition operator is a list of
#   operator    a spectral operator with filter values of 1, whose scores u(x) are the features here
#   transition  its `matrix` W and `intercept`, with E[u(Y) | x] = intercept + u(x) W
#   koopman     as from koopman_spectrum(), where it is needed
# A fit from kedmd() is one. Putting the root of the filter value on both sides of W keeps its
# entries of order 1, whatever lambda is.

# The nonsymmetric eigenproblem costs several times the symmetric one.
max_edmd_pivots <- 1000L

# Returns a model with its `nystrom`, `lambda` and `tuning`. `guess` is an estimate of lambda, if
# any.
fit_transition <- function(design, request, problem, guess) {
  control <- request$control
  dense <- starts_dense(design, control)
  check_comparable_scales(design, request$lambda)
  lambda <- request$lambda
  if (is.null(lambda)) {
    max_pivots <- as.integer(min(max(8 * sqrt(row_count(design)), 500), max_edmd_pivots))
    # The factor must also serve the smaller lambda that more pairs, or slow modes, may want.
    nystrom <- choose_nystrom(design, dense, optional(`/`, guess, 100),
                          control$max_pivots %||% max_pivots, control)
    return(tune_transition(nystrom, design, request, problem, dense))
  }
  nystrom <- choose_nystrom(design, dense, lambda, control$max_pivots %||% max_edmd_pivots, control)
  moments <- feature_moments(nystrom, design, control, request$reversible)
  spectrum <- transition_spectrum(nystrom, design, moments, request$reversible)
  model <- transition_model(spectrum, design, lambda, request$filter, dense)
  c(model, list(koopman = koopman_spectrum(model, request), nystrom = nystrom))
}

transition_spectrum <- function(nystrom, design, moments, reversible) {
  if (reversible) {
    moments$sum <- moments$next_sum <- (moments$sum + moments$next_sum) / 2
    moments$square <- moments$next_square <- (moments$square + moments$next_square) / 2
    moments$cross <- (moments$cross + t(moments$cross)) / 2
  }
  covariance_spectrum(nystrom, design, moments)
}

cross_covariance <- function(moments, center) {
  moments$cross - center * tcrossprod(moments$sum, moments$next_sum)
}

transition_model <- function(spectrum, design, lambda, filter, dense = FALSE) {
  moments <- spectrum$moments
  cross <- cross_covariance(moments, design$center)
  operator <- whitened_operator(spectrum, design, lambda, filter, cross, dense)
  list(
    operator = operator[names(operator) != "axes"], lambda = lambda,
    transition = list(
      matrix = .Call(C_project_cross, operator$axes, cross, operator$axes),
      intercept = design$center * drop(crossprod(operator$axes, moments$next_sum - moments$sum))
    )
  )
}

# `cross` is the covariance of the feature map's features with those of the output.
whitened_operator <- function(spectrum, design, lambda, filter, cross, dense = FALSE) {
  operator <- spectral_operator(spectrum, design, lambda, filter,
                                function(part) crossprod(part$axes, cross), dense)
  roots <- sqrt(operator$filtered)
  operator$axes <- scale_columns(operator$axes, roots)
  operator$scores$coefficients <- scale_columns(operator$scores$coefficients, roots)
  operator$scores$intercept <- operator$scores$intercept * roots
  operator$filtered[] <- 1
  operator
}

# The same fit on other pairs of its states, from their moments under weights that sum to 1.
refit_model <- function(fit, moments, both_sides = TRUE) {
  spectrum <- transition_spectrum(fit$nystrom, fit$design, moments, fit$reversible)
  model <- transition_model(spectrum, fit$design, fit$lambda, fit$filter)
  c(model, list(koopman = koopman_spectrum(model, fit, both_sides)))
}

# Coefficients a of the stationary density 1 + u(x) a of a centred model. The slight discount picks,
# of a reducible chain's stationary distributions, the one that the training states flow into.
stationary_coefficients <- function(transition) {
  if (length(transition$intercept) == 0L) {
    return(numeric())
  }
  solve(diag(1 + 1e-13, length(transition$intercept)) - t(transition$matrix), transition$intercept,
        tol = 0)
}
