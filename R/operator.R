# The estimated conditional expectation operator, behind one interface. Callers use the functions
# here, and do not know whether the form is dual (operator-dual.R) or spectral
# (operator-spectral.R).

always_dense_rows <- 1000L
max_dense_rows <- 10000L

operator_settings <- function(lambda, center, control, ...) {
  list(
    lambda = optional(check_non_negative, lambda, "lambda"),
    filter = new_filter(...),
    center = check_flag(center, "center"),
    control = check_control(control),
    min_rows = if (is.null(lambda)) 3L else 2L
  )
}

# `task` says what the operator is for:
#   left_out()  the weight that leaves with each row, as from leave_out()
#   targets()   functions of rows, whose leave-one-out errors choose lambda
#   features()  the output kernel's features, as one such function, for a reduced rank
#   max_pivots  the default for the control's
#   lambda      a guess at it, or NULL
# Returns the `operator`, which has `lambda`, `tuning` and `solver` beside its form's own fields,
# and the `smoother` that chose lambda, if one did.
fit_operator <- function(design, settings, task) {
  control <- settings$control
  lambda <- settings$lambda
  max_pivots <- control$max_pivots %||% task$max_pivots
  dense <- starts_dense(design, control)

  basis <- spectrum <- smoother <- tuning <- NULL
  if (is.null(lambda)) {
    basis <- choose_basis(design, dense, task[["lambda"]], max_pivots, control)
    spectrum <- basis_spectrum(basis, design, control)
    smoother <- new_smoother(spectrum, design, settings, task$left_out())
    tuning <- tuning_path(smoother, task$targets())
    lambda <- tuning$lambda[which.min(tuning$risk)]
  }

  dual <- is_plain_tikhonov(settings$filter) && allows_dual(design, lambda, control)
  use_dual <- dual && dense
  if (!use_dual && !serves(basis, design, lambda, control)) {
    # With the dual form to fall back on, a factor is only worth a twentieth of that form's time.
    if (dual) max_pivots <- min(max_pivots, nrow(design$points) %/% 10L)
    basis <- choose_basis(design, dense, lambda, max_pivots, control)
    spectrum <- NULL
  }
  operator <- if (use_dual || (dual && basis$capped)) {
    dual_operator(design, lambda, control)
  } else {
    spectrum <- spectrum %||% basis_spectrum(basis, design, control)
    spectral_operator(spectrum, design, lambda, settings$filter, function(part) {
      score_covariance(part$scores, design, task$features(), control)$cross
    }, dense)
  }
  list(operator = c(operator, list(lambda = lambda, tuning = tuning)), smoother = smoother)
}

choose_basis <- function(design, dense, lambda, max_pivots, control) {
  check_comparable_scales(design, lambda)
  if (dense) {
    return(complete_basis(design, control))
  }
  low_rank_basis(design, factor_tolerance(design, lambda, control), max_pivots, control)
}

# An inner product adds the columns up, and rounding then hides one that is far smaller than the
# rest.
check_comparable_scales <- function(design, lambda) {
  floor <- 10 * tolerance_floor * design$size
  if (!is.null(lambda) && lambda > floor) {
    return(invisible())
  }
  for (column in unique(unlist(lapply(inner_product_steps(design$program), `[[`, "column")))) {
    extent <- diff(range(design$points[, column]))
    if (extent > 0 && extent^2 < floor) {
      abort("Input column {column} varies too little beside the size of the {.arg kernel}, and",
            "would be lost in rounding. Standardise the columns, as with {.fn scale}.",
            kind = "numerical")
    }
  }
}

starts_dense <- function(design, control) {
  n <- nrow(design$points)
  switch(control$solver,
    dense = TRUE,
    low_rank = FALSE,
    auto = n <= always_dense_rows && fits_memory(complete_matrices * n^2, control$max_memory)
  )
}

# A factor that tuning has validated is kept, unless lambda is too near its error.
serves <- function(basis, design, lambda, control) {
  !is.null(basis) &&
    (basis$capped || basis$residual <= factor_tolerance(design, lambda, control) ||
       (is.null(control$tol) && basis$residual <= lambda / 3))
}

# A lambda that is lost in rounding needs the spectral form.
allows_dual <- function(design, lambda, control) {
  n <- nrow(design$points)
  lambda > 1e-12 * design$size && switch(control$solver,
    dense = TRUE,
    low_rank = FALSE,
    auto = n <= max_dense_rows && fits_memory(n^2, control$max_memory)
  )
}

# The expansion of x -> E[targets | x].
operator_regress <- function(operator, design, targets, control) {
  switch(operator$form,
    dual = dual_regress(operator, design, targets),
    spectral = spectral_regress(operator, design, targets, control)
  )
}

# The same for a fit, and a rule that gives the targets.
regress_rule <- function(fit, streamed) {
  design <- training_design(fit)
  operator_regress(fit$operator, design, levelled_rule(streamed, design), fit$control)
}

# The weights w(x) of the training rows, one row for each row of `values`; or with `mass`, one for
# each of those rows, the single row of their weighted sum.
operator_weights <- function(operator, design, values, mass = NULL) {
  total <- rep(1, nrow(values))
  if (!is.null(mass)) total <- sum(mass)
  check_memory(3 * length(total) * length(design$from), "The matrix of weights",
               "Use expected_value() or fewer rows at a time")
  # Weights are affine in the kernel's values at some points.
  kernel_at <- function(points) {
    if (is.null(mass)) {
      return(.Call(C_gram, design$program, points, values))
    }
    kernel_product(design$program, points, values, mass)
  }
  t(switch(operator$form,
    dual = dual_weights(operator, design, kernel_at(design$points), total),
    spectral = spectral_weights(operator, design, kernel_at(operator$scores$points), total)
  ))
}

# w_i(x_i) / p_i for these training rows: times the weight left out, it is their leverage.
operator_influence <- function(operator, design, rows) {
  switch(operator$form,
    dual = dual_influence(operator, design)[rows],
    spectral = as.vector(spectral_influence(operator$scores, operator$gain, design, rows))
  )
}

# The effective degrees of freedom: the sum of the leverages.
operator_df <- function(operator, design) {
  operator$df %||%
    sum(design$weights * operator_influence(operator, design, seq_along(design$from)))
}
