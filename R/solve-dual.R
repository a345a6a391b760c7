# Tikhonov regularisation by one Cholesky factor of A = K + lambda / weights. Centring is the same
# as leaving an intercept unpenalised, which takes one more solve and no second matrix.
dual_operator <- function(design, lambda, control) {
  check_dense_memory(design, 1, control)
  ridge <- pmin(lambda / design$weights, .Machine$double.xmax)
  upper <- .Call(C_dense_factor, design$program, design$points, ridge)
  solved_ones <- if (design$center) drop(.Call(C_dense_solve, upper, rep(1, length(ridge))))
  list(form = "dual", upper = upper, solved_ones = solved_ones, solver = describe_solver(TRUE))
}

dual_regress <- function(operator, design, targets) {
  coefficients <- .Call(C_dense_solve, operator$upper, targets(held_rows(design)))
  intercept <- numeric(ncol(coefficients))
  if (design$center) {
    intercept <- colSums(coefficients) / sum(operator$solved_ones)
    coefficients <- coefficients - outer(operator$solved_ones, intercept)
  }
  new_expansion(design$program, design$points, coefficients, intercept + target_level(targets))
}

# Training rows by new rows.
dual_weights <- function(operator, design, kernel_values, total) {
  weights <- .Call(C_dense_solve, operator$upper, kernel_values)
  if (!design$center) {
    return(weights)
  }
  weights + outer(operator$solved_ones / sum(operator$solved_ones), total - colSums(weights))
}

# One minus the matrix of weights at the training rows is the ridge times this: A^-1, less the
# intercept's part. Returns a function of the rows and columns `at`, as for indexing a matrix.
dual_precision <- function(operator, design) {
  check_memory(2 * length(design$weights)^2, "Leave-one-out for a dense fit",
               "Use fit_control(solver = \"low_rank\")")
  inverse <- chol2inv(operator$upper)
  ones <- operator$solved_ones
  function(at) inverse[at] - if (design$center) ones[at[, 1L]] * ones[at[, 2L]] / sum(ones) else 0
}

dual_unit_leverages <- function(operator, design) {
  diagonal <- dual_precision(operator, design)(cbind(held_rows(design), held_rows(design)))
  (1 - operator$lambda / design$weights * diagonal) / design$weights
}
