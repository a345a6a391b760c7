# The one regression behind cme(), forecasts and the conditional tests: a `design`, the `operator`
# solved on it, and its `rows`. Whether the operator is dual or spectral is its own affair.
new_regression <- function(design, operator, control, rows = new_rows(design$weights)) {
  structure(list(design = design, operator = operator, control = control, rows = rows),
            class = "kembed_regression")
}

# The regression that a fit holds.
as_regression <- function(fit) {
  UseMethod("as_regression")
}

# The expansion of x -> E[targets | x].
regress <- function(regression, targets) {
  operator <- regression$operator
  if (operator$form == "dual") {
    return(dual_regress(operator, regression$design, targets))
  }
  covariance <- score_covariance(operator$scores, regression$design, targets, regression$control)
  mix_expansion(operator$scores, operator$filtered * covariance$cross, covariance$mean)
}

# The weights w(x) of the training rows, one row for each row of `values`; or with `mass`, one for
# each of those rows, the single row of their weighted sum.
regression_weights <- function(regression, values, mass = NULL) {
  design <- regression$design
  operator <- regression$operator
  total <- if (is.null(mass)) rep(1, nrow(values)) else sum(mass)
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

# How much of its own fitted value each of these training rows takes with it when it is left out.
leverages <- function(regression, rows, left_out = regression$rows$left_out[rows]) {
  operator <- regression$operator
  left_out * switch(operator$form,
    dual = dual_unit_leverages(operator, regression$design)[rows],
    spectral = drop(score_squares(operator$scores, operator$filtered,
                                  design_points(regression$design, rows), regression$design$center))
  )
}

# What would have been predicted for training rows, had each been left out. A row that the fit
# interpolates has leverage 1 and no closed form, so 1 - leverage has a `floor`.
held_out <- function(fitted, targets, leverages, floor = 1e-9) {
  targets - (targets - fitted) / pmax(1 - leverages, floor)
}

# The `residuals` of training rows, had each of these `clusters` been left out whole. Those are a
# list of rows, which take their `weights` with them.
cluster_residuals <- function(regression, residuals, clusters,
                              weights = regression$design$weights) {
  operator <- regression$operator
  design <- regression$design
  check_memory(3 * max(lengths(clusters))^2, "Leaving out a cluster", "Split the largest")
  precision <- if (operator$form == "dual") dual_precision(operator, design)
  for (rows in clusters) {
    count <- length(rows)
    slack <- if (operator$form == "dual") {
      operator$lambda / weights[rows] * precision(cbind(rep(rows, count), rep(rows, each = count)))
    } else {
      scores <- evaluate_expansion(operator$scores, design_points(design, rows))
      diag(count) - scale_columns(design$center + scores %*% (operator$filtered * t(scores)),
                                  weights[rows])
    }
    residuals[rows, ] <- solve(matrix(slack, count) + diag(1e-12, count),
                               residuals[rows, , drop = FALSE], tol = 0)
  }
  residuals
}

# The effective degrees of freedom: the sum of the leverages.
regression_df <- function(regression) {
  design <- regression$design
  regression$operator$df %||% sum(leverages(regression, held_rows(design), design$weights))
}
