# A model of a transition operator is a list of
#   operator    a spectral operator with filter values of 1, whose scores u(x) are the features here
#   transition  its `matrix` W and `intercept`, with E[u(Y) | x] = intercept + u(x) W
#   koopman     as from koopman_spectrum()
# A fit from kedmd() is one. Putting the root of the filter value on both sides of W keeps its
# entries of order 1, whatever lambda is.

# The nonsymmetric eigenproblem costs several times the symmetric one.
max_edmd_pivots <- 1000L

# Most of what a window's features add is noise, which the ridge takes out again.
tuned_edmd_pivots <- function(design, problem) {
  if (problem$dependence > problem$row_lag) {
    return(max(3 * sqrt(row_count(design)), 300, min(ncol(design$points), max_lags) + 150))
  }
  max(8 * sqrt(row_count(design)), 500)
}

# Returns a model with its `nystrom`, `lambda` and `tuning`. `guess` is an estimate of lambda, if
# any.
fit_transition <- function(design, request, problem, guess) {
  control <- request$control
  dense <- starts_dense(design, control)
  lambda <- request$lambda
  check_comparable_scales(design, lambda)
  most <- min(if (is.null(lambda)) tuned_edmd_pivots(design, problem), max_edmd_pivots)
  # The factor must also serve the smaller lambda that more pairs, or slow modes, may want.
  nystrom <- choose_nystrom(design, dense, lambda %||% optional(`/`, guess, 100),
                            control$max_pivots %||% as.integer(most), control)
  if (is.null(lambda)) {
    return(tune_transition(nystrom, design, request, problem, dense))
  }
  moments <- feature_moments(nystrom, design, control, request$reversible)
  spectrum <- transition_spectrum(nystrom, design, moments, request$reversible)
  c(transition_model(spectrum, design, lambda, request, dense), list(nystrom = nystrom))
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

# `settings` has the `filter`, and the flags `center` and `reversible`.
transition_model <- function(spectrum, design, lambda, settings, dense = FALSE, both_sides = TRUE) {
  moments <- spectrum$moments
  cross <- cross_covariance(moments, design$center)
  operator <- whitened_operator(spectrum, design, lambda, settings$filter, cross, dense)
  transition <- list(
    matrix = .Call(C_project_cross, operator$axes, cross, operator$axes),
    intercept = design$center * drop(crossprod(operator$axes, moments$next_sum - moments$sum))
  )
  list(operator = operator[names(operator) != "axes"], lambda = lambda, transition = transition,
       koopman = koopman_spectrum(transition$matrix, settings, both_sides))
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
  transition_model(spectrum, fit$design, fit$lambda, fit, both_sides = both_sides)
}
