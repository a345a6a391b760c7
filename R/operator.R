# The estimated conditional expectation operator, behind one interface. Callers use
# fit_operator(), operator_regress(), operator_weights() and evaluate_expansion(), and do not know
# whether the form is dual (operator-dual.R) or spectral (operator-spectral.R).

always_dense_rows <- 1000L
max_dense_rows <- 10000L

# `outputs()` gives what lambda is chosen to predict (see tune_lambda()). Beside its form's own
# fields, the result has `lambda`, `tuning` and `solver`.
fit_operator <- function(design, lambda, control, outputs, max_pivots = default_max_pivots) {
  max_pivots <- control$max_pivots %||% max_pivots
  dense <- starts_dense(design, control)
  factorise <- function(lambda, max_pivots) {
    if (dense) {
      return(complete_basis(design, control))
    }
    low_rank_basis(design, factor_tolerance(design, lambda, control), max_pivots, control)
  }

  basis <- spectrum <- tuning <- NULL
  if (is.null(lambda)) {
    basis <- factorise(NULL, max_pivots)
    spectrum <- covariance_spectrum(basis, design, control)
    tuning <- tune_lambda(spectrum, design, outputs(), control)
    lambda <- tuning$lambda[which.min(tuning$risk)]
  }

  dual <- allows_dual(design, lambda, control)
  use_dual <- dual && dense
  if (!use_dual && !serves(basis, factor_tolerance(design, lambda, control))) {
    # With the dual form to fall back on, a factor is only worth a tenth of that form's time.
    if (dual) max_pivots <- min(max_pivots, nrow(design$points) %/% 8L)
    basis <- factorise(lambda, max_pivots)
    spectrum <- NULL
  }
  operator <- if (use_dual || (dual && basis$capped)) {
    dual_operator(design, lambda, control)
  } else {
    spectral_operator(spectrum %||% covariance_spectrum(basis, design, control), lambda, dense)
  }
  c(operator, list(lambda = lambda, tuning = tuning))
}

starts_dense <- function(design, control) {
  n <- nrow(design$points)
  switch(control$solver,
    dense = TRUE,
    low_rank = FALSE,
    auto = n <= always_dense_rows && fits_memory(complete_matrices * n^2, control$max_memory)
  )
}

# Is this factor as good as one built for the tolerance would be?
serves <- function(basis, tolerance) {
  !is.null(basis) && (basis$capped || basis$residual <= tolerance)
}

# A transition operator needs the spectral form, and so does a lambda lost in rounding.
allows_dual <- function(design, lambda, control) {
  n <- nrow(design$points)
  is.null(design$to) && lambda > 1e-12 * design$size && switch(control$solver,
    dense = TRUE,
    low_rank = FALSE,
    auto = n <= max_dense_rows && fits_memory(n^2, control$max_memory)
  )
}

# The expansion of x -> E[f(Y) | x], from the values of f at the training outputs.
operator_regress <- function(operator, design, values, control) {
  # Taking the mean out first keeps a large offset from drowning the variation.
  level <- if (design$center) weighted_means(values, design$weights) else numeric(ncol(values))
  values <- values - rep(level, each = nrow(values))
  expansion <- switch(operator$form,
    dual = dual_regress(operator, design, values),
    spectral = spectral_regress(operator, design, values, control)
  )
  expansion$intercept <- expansion$intercept + level
  expansion
}

# Measured from the first row, so that the mean of a constant is exactly that constant.
weighted_means <- function(values, weights) {
  values[1L, ] + colSums(weights * (values - rep(values[1L, ], each = nrow(values))))
}

# The weights w(x) of the training rows, one row for each row of `values`.
operator_weights <- function(operator, design, values) {
  check_memory(3 * nrow(values) * length(design$from), "The matrix of weights",
               "Use expected_value() or fewer rows at a time")
  t(switch(operator$form,
    dual = dual_weights(operator, design, values),
    spectral = spectral_weights(operator, design, values)
  ))
}

# An expansion is the function x -> k(x, points) coefficients + intercept.
new_expansion <- function(program, points, coefficients, intercept) {
  list(program = program, points = points, coefficients = coefficients,
       intercept = as.vector(intercept))
}

evaluate_expansion <- function(expansion, values) {
  kernel_product(expansion$program, values, expansion$points, expansion$coefficients) +
    rep(expansion$intercept, each = nrow(values))
}

# The expansion of x -> expansion(x) %*% mixing.
mix_expansion <- function(expansion, mixing) {
  new_expansion(expansion$program, expansion$points, expansion$coefficients %*% mixing,
                expansion$intercept %*% mixing)
}
