# The covariance operator of a basis's features, diagonalised:
#   values   its eigenvalues
#   scores   the expansion of x -> its centred features on the principal axes
#   axes     those axes, in the basis's features
#   moments  as from feature_moments()
covariance_spectrum <- function(basis, design, control) {
  moments <- feature_moments(basis, design, control)
  check_definite(moments$residual_range[1L], design)
  mean <- design$center * moments$sum
  axes <- .Call(C_covariance_axes, basis$upper, moments$square, mean)
  list(
    values = axes$values,
    scores = new_expansion(basis$program, basis$points, axes$rotation,
                           -crossprod(axes$vectors, mean)),
    axes = axes$vectors,
    moments = moments,
    accuracy = list(
      rank = nrow(basis$points),
      capped = basis$capped,
      error = relative_error(moments$residual_range[2L], design),
      mean_error = relative_error(moments$residual_sum, design)
    )
  )
}

# g(t) for each eigenvalue (row) and lambda (column). Eigenvalues of zero are never kept, so
# lambda = 0 gives the pseudo-inverse.
filter_gains <- function(values, lambda) {
  1 / outer(values, lambda, `+`)
}

spectral_operator <- function(spectrum, lambda, dense) {
  gain <- drop(filter_gains(spectrum$values, lambda))
  list(
    form = "spectral", scores = spectrum$scores, gain = gain,
    transition = transition_moments(spectrum),
    solver = if (dense) list(name = "dense") else c(list(name = "low_rank"), spectrum$accuracy)
  )
}

transition_moments <- function(spectrum) {
  if (length(spectrum$moments$next_sum) > 0L) {
    c(spectrum$moments[c("sum", "next_sum", "cross")], list(axes = spectrum$axes))
  }
}

# The covariance of the scores with `targets(rows)`, and the targets' mean if the fit is centred.
score_covariance <- function(scores, design, targets, control) {
  sums <- target_moments(scores$points, design, targets, control)
  list(
    cross = crossprod(scores$coefficients, sums$cross) + outer(scores$intercept, sums$sum),
    mean = design$center * sums$sum
  )
}

spectral_regress <- function(operator, design, values, control) {
  targets <- function(rows) values[rows, , drop = FALSE]
  covariance <- score_covariance(operator$scores, design, targets, control)
  expansion <- mix_expansion(operator$scores, operator$gain * covariance$cross)
  expansion$intercept <- expansion$intercept + covariance$mean
  expansion
}

# Training rows by new rows.
spectral_weights <- function(operator, design, values) {
  filtered <- operator$gain * t(evaluate_expansion(operator$scores, values))
  similarity <- mix_expansion(operator$scores, filtered)
  design$weights *
    (design$center + evaluate_expansion(similarity, design_points(design, seq_along(design$from))))
}
