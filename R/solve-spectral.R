# The covariance operator of a feature map's features, diagonalised:
#   values   its eigenvalues
#   scores   the expansion of x -> its centred features on the principal axes
#   axes     those axes, in the feature map's features
#   mean     the expansion of x -> the inner product of its features with their mean
#   moments  as from feature_moments()
covariance_spectrum <- function(nystrom, design, moments) {
  mean <- design$center * moments$sum
  axes <- .Call(C_covariance_axes, moments$square, mean)
  list(
    values = axes$values,
    scores = feature_expansion(nystrom, axes$vectors, -crossprod(axes$vectors, mean)),
    axes = axes$vectors,
    mean = feature_expansion(nystrom, mean, 0),
    moments = moments,
    accuracy = nystrom_accuracy(nystrom, moments, design)
  )
}

nystrom_spectrum <- function(nystrom, design, control) {
  covariance_spectrum(nystrom, design, feature_moments(nystrom, design, control))
}

# The expansion of x -> its features %*% directions + intercept.
feature_expansion <- function(nystrom, directions, intercept) {
  if (length(directions) > 0L) directions <- backsolve(nystrom$upper, directions)
  new_expansion(nystrom$program, nystrom$points, directions, intercept)
}

nystrom_accuracy <- function(nystrom, moments, design) {
  list(
    rank = nrow(nystrom$points),
    capped = nystrom$capped,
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
  filtered <- drop(filter_values(filter, spectrum$values, lambda))
  kept <- which(filtered > 0)
  part <- list(scores = expansion_columns(spectrum$scores, kept), filtered = filtered[kept],
               axes = spectrum$axes[, kept, drop = FALSE], variances = spectrum$values[kept])
  if (is_reduced_rank(filter)) part <- reduce_rank(part, output_covariance(part), filter$rank)
  list(
    form = "spectral", scores = part$scores, filtered = part$filtered,
    df = design$center + sum(part$filtered * part$variances),
    axes = if (!is.null(design$to)) part$axes,
    solver = describe_solver(dense, spectrum$accuracy)
  )
}

# Keeps the directions of the whitened scores that covary most with the output's features.
reduce_rank <- function(part, covariance, rank) {
  whitened <- sqrt(part$filtered) * covariance
  rank <- min(rank, dim(whitened))
  leading <- if (rank > 0L) svd(whitened, nu = rank, nv = 0L)$u else whitened[, 0L, drop = FALSE]
  mixing <- sqrt(part$filtered) * leading
  list(scores = mix_expansion(part$scores, mixing), filtered = rep(1, rank),
       axes = part$axes %*% mixing,
       variances = colSums(part$variances * mixing^2))
}

# Leverages over the weight that is left out, with a column for each column of `filtered`.
score_squares <- function(scores, filtered, values, center) {
  by_batches(nrow(values), function(rows) {
    center + product(evaluate_expansion(scores, values[rows, , drop = FALSE])^2, filtered)
  })
}

# The covariance of the scores with the targets, the targets' mean if the fit is centred, and their
# `spread` about it.
score_covariance <- function(scores, design, targets, control) {
  moment_covariance(scores, target_moments(scores$points, design, targets, control), design$center,
                    target_level(targets))
}

moment_covariance <- function(scores, sums, center, level = 0) {
  list(
    cross = t(product(t(sums$cross), scores$coefficients)) + outer(scores$intercept, sums$sum),
    mean = center * sums$sum + level, spread = sums$squares - center * sums$sum^2
  )
}

# Training rows by new rows.
spectral_weights <- function(operator, design, kernel_values, total) {
  scores <- operator$scores
  new_scores <- crossprod(scores$coefficients, kernel_values) + outer(scores$intercept, total)
  similarity <- mix_expansion(scores, operator$filtered * new_scores, design$center * total)
  design$weights * evaluate_expansion(similarity, design_points(design, seq_along(design$from)))
}
