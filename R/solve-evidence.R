# Ridge regression as a Bayesian linear model. Its evidence, the marginal likelihood, is the product
# of each row's density given the rows before it. So on a series it is a held-out score that never
# sees the future, and it takes only the moments.

# For features and targets of about unit size. The prior is uniform on these.
evidence_ridges <- 10^seq(3, -11, by = -0.5)

# `sums` is the weighted square of a constant, `count` features and then the targets, under weights
# that add up to the number of rows. Returns those moments about their means, on principal axes.
evidence_spectrum <- function(sums, count) {
  rows <- sums[1L, 1L]
  means <- sums[-1L, 1L] / rows
  centred <- sums[-1L, -1L, drop = FALSE] - rows * tcrossprod(means)
  features <- seq_len(count)
  axes <- .Call(C_covariance_axes, centred[features, features, drop = FALSE], numeric(count))
  list(rows = rows, values = axes$values, axes = axes$vectors, means = means[features],
       level = means[-features], spreads = diag(centred)[-features],
       mean_scores = drop(means[features] %*% axes$vectors),
       cross = crossprod(axes$vectors, centred[features, -features, drop = FALSE]))
}

# For each of some priors on the intercept, given as standard deviations in those of the noise: each
# target's log evidence as `score`, its noise `variance` and the posterior `shares` of the `ridges`.
# A flat prior pays what one of 1 does.
ridge_evidence <- function(spectrum, intercept_sds) {
  rows <- spectrum$rows
  # A smaller ridge is lost in rounding.
  ridges <- pmax.int(evidence_ridges, 10 * .Machine$double.eps * max(spectrum$values, 0))
  filtered <- 1 / (rep(ridges, length(spectrum$values)) + rep(spectrum$values,
                                                              each = length(ridges)))
  dim(filtered) <- c(length(ridges), length(spectrum$values))
  residuals <- rep(spectrum$spreads, each = length(ridges)) - filtered %*% spectrum$cross^2
  penalties <- -rowSums(log(filtered * ridges))
  # The means are one more observation, which the intercept and the slopes explain together.
  gaps <- rep(spectrum$level,
              each = length(ridges)) - filtered %*% (spectrum$mean_scores * spectrum$cross)
  doubts <- 1 / rows + drop(filtered %*% spectrum$mean_scores^2)
  lapply(intercept_sds, function(sd) {
    errors <- pmax(residuals + gaps^2 / (sd^2 + doubts), tolerance_floor * rows)
    logs <- -(rows * log(errors / rows) + penalties +
                log(rows * if (is.finite(sd)) sd^2 + doubts else 1 + 1 / rows)) / 2
    best <- cbind(apply(logs, 2L, which.max), seq_len(ncol(logs)))
    shares <- exp(shift_columns(logs, -logs[best]))
    totals <- colSums(shares)
    list(score = logs[best] + log(totals / length(ridges)), variance = errors[best] / rows,
         ridge = min(ridges[best[, 1L]]) / rows, intercept_sd = sd,
         filtered = function() crossprod(filtered, scale_columns(shares, 1 / totals)))
  })
}

# The coefficients of a constant and the features: their posterior means, with a column for each
# target, and then their errors under these standard normal `draws`, in units of the noise.
posterior_coefficients <- function(spectrum, evidence, draws) {
  filtered <- evidence$filtered()
  filtered <- cbind(filtered, matrix(rowMeans(filtered), nrow(filtered), ncol(draws)))
  normal <- function(row) c(0 * spectrum$level, draws[row, ])
  slopes <- cbind(spectrum$cross, draws[seq_along(spectrum$values) + 2L, , drop = FALSE])
  slopes <- slopes * filtered^rep(1 / 1:2, nrow(filtered) * c(length(spectrum$level), ncol(draws)))
  level <- c(spectrum$level, 0 * draws[1L, ]) + normal(1L) / sqrt(spectrum$rows)
  sd <- evidence$intercept_sd
  if (!is.finite(sd)) {
    return(rbind(level - spectrum$mean_scores %*% slopes, spectrum$axes %*% slopes))
  }
  gaps <- level - sd * normal(2L) - drop(spectrum$mean_scores %*% slopes)
  pulls <- gaps / (sd^2 + 1 / spectrum$rows + drop(spectrum$mean_scores^2 %*% filtered))
  rbind(sd * normal(2L) + sd^2 * pulls,
        spectrum$axes %*% (slopes + scale_columns(spectrum$mean_scores * filtered, pulls)))
}

# Of rows of weight 1, with a column for each target.
evidence_leverages <- function(spectrum, evidence, features) {
  scores <- product(shift_columns(features, -spectrum$means), spectrum$axes)
  1 / (spectrum$rows + 1 / evidence$intercept_sd^2) + product(scores^2, evidence$filtered())
}
