# The covariance operator of a basis's features, diagonalised:
#   values   its eigenvalues
#   scores   the expansion of x -> its centred features on the principal axes
#   axes     those axes, in the basis's features
#   mean     the expansion of x -> the inner product of its features with their mean
#   moments  as from feature_moments()
covariance_spectrum <- function(basis, design, moments) {
  mean <- design$center * moments$sum
  axes <- .Call(C_covariance_axes, moments$square, mean)
  list(
    values = axes$values,
    scores = feature_expansion(basis, axes$vectors, -crossprod(axes$vectors, mean)),
    axes = axes$vectors,
    mean = feature_expansion(basis, mean, 0),
    moments = moments,
    accuracy = basis_accuracy(basis, moments, design)
  )
}

basis_spectrum <- function(basis, design, control) {
  covariance_spectrum(basis, design, feature_moments(basis, design, control))
}

# The expansion of x -> its features %*% directions + intercept.
feature_expansion <- function(basis, directions, intercept) {
  if (length(directions) > 0L) directions <- backsolve(basis$upper, directions)
  new_expansion(basis$program, basis$points, directions, intercept)
}

basis_accuracy <- function(basis, moments, design) {
  list(
    rank = nrow(basis$points),
    capped = basis$capped,
    error = relative_error(moments$residual_range[2L], design),
    mean_error = relative_error(moments$residual_sum, design)
  )
}

describe_solver <- function(dense, accuracy) {
  if (dense) list(name = "dense") else c(list(name = "low_rank"), accuracy)
}

# A reduced rank needs `output_covariance(part)`: that of the filtered scores with the features of
# the output.
spectral_operator <- function(spectrum, design, lambda, filter, output_covariance, dense) {
  gain <- drop(filter_gains(filter, spectrum$values, lambda))
  kept <- which(gain > 0)
  part <- list(scores = expansion_columns(spectrum$scores, kept), gain = gain[kept],
               axes = spectrum$axes[, kept, drop = FALSE], variances = spectrum$values[kept])
  if (is_reduced_rank(filter)) part <- reduce_rank(part, output_covariance(part), filter$rank)
  list(
    form = "spectral", scores = part$scores, gain = part$gain,
    df = design$center + sum(part$gain * part$variances),
    axes = if (!is.null(design$to)) part$axes,
    solver = describe_solver(dense, spectrum$accuracy)
  )
}

# Keeps the directions of the whitened scores that covary most with the output's features.
reduce_rank <- function(part, covariance, rank) {
  whitened <- sqrt(part$gain) * covariance
  rank <- min(rank, dim(whitened))
  leading <- if (rank > 0L) svd(whitened, nu = rank, nv = 0L)$u else whitened[, 0L, drop = FALSE]
  mixing <- sqrt(part$gain) * leading
  list(scores = mix_expansion(part$scores, mixing), gain = rep(1, rank),
       axes = part$axes %*% mixing,
       variances = colSums(part$variances * mixing^2))
}

score_influence <- function(scores, gain, design) {
  design$center + scores^2 %*% gain
}

# A column for each column of `gains`.
spectral_influence <- function(scores, gains, design, rows) {
  by_batches(length(rows), function(batch) {
    score_influence(evaluate_expansion(scores, design_points(design, rows[batch])), gains, design)
  })
}

# The covariance of the scores with the targets, the targets' mean if the fit is centred, and their
# `spread` about it.
score_covariance <- function(scores, design, targets, control) {
  sums <- target_moments(scores$points, design, targets, control)
  list(
    cross = crossprod(scores$coefficients, sums$cross) + outer(scores$intercept, sums$sum),
    mean = design$center * sums$sum + target_level(targets),
    spread = sums$squares - design$center * sums$sum^2
  )
}

spectral_regress <- function(operator, design, targets, control) {
  covariance <- score_covariance(operator$scores, design, targets, control)
  mix_expansion(operator$scores, operator$gain * covariance$cross, covariance$mean)
}

# Training rows by new rows.
spectral_weights <- function(operator, design, kernel_values, total) {
  scores <- operator$scores
  new_scores <- crossprod(scores$coefficients, kernel_values) + outer(scores$intercept, total)
  similarity <- mix_expansion(scores, operator$gain * new_scores, design$center * total)
  design$weights * evaluate_expansion(similarity, design_points(design, seq_along(design$from)))
}
