# Scores of predictions, row by row and then on average.

pinball_losses <- function(y, quantiles, levels) {
  errors <- y - quantiles
  rowMeans(errors * (down_columns(levels, quantiles) - (errors < 0)))
}

# The continuous ranked probability score is twice the mean pinball loss.
crps_at <- function(prediction, y) {
  levels <- (1:50 - 0.5) / 50
  2 * pinball_losses(y, quantiles_at(prediction, levels), levels)
}

numeric_scores <- function(prediction, y) {
  pit <- pit_at(prediction, y)
  cbind(squared_error = (y - means_of(prediction))^2,
        crps = crps_at(prediction, y),
        log_score = log_losses(prediction, y), below = pit[, 1L], at_most = pit[, 2L])
}

# The probabilities themselves follow, for a calibration plot.
class_scores <- function(probabilities, codes) {
  truth <- outer(codes, seq_len(ncol(probabilities)), `==`)
  cbind(accuracy = max.col(probabilities, "first") == codes,
        brier = rowSums((truth - probabilities)^2),
        log_score = -log(rowSums(truth * probabilities)),
        code = codes, unname(probabilities))
}

mean_scores <- function(scores, weights) {
  mean <- function(name) stats::weighted.mean(scores[, name], weights)
  if ("brier" %in% colnames(scores)) {
    return(vapply(c("accuracy", "brier", "log_score"), mean, 0))
  }
  covered <- pit_shares(scores[, c("below", "at_most"), drop = FALSE], weights,
                        c(0.25, 0.05, 0.025, 0.75, 0.95, 0.975))
  c(rmse = sqrt(mean("squared_error")), crps = mean("crps"), log_score = mean("log_score"),
    stats::setNames(covered[4:6] - covered[1:3], paste0("coverage_", c(50, 90, 95))))
}

# The share of observations at or below each level of their distribution, a tie being spread evenly
# over the levels that it spans.
pit_shares <- function(pit, weights, levels) {
  # The sums of `values` over the rows whose `keys` are below each level.
  below <- function(keys, values) {
    sorted <- order(keys)
    c(0, cumsum(values[sorted]))[findInterval(levels, keys[sorted], left.open = TRUE) + 1L]
  }
  span <- pit[, 2L] - pit[, 1L]
  is_tie <- span > 1e-6
  slopes <- (weights / span)[is_tie]
  ramp <- function(starts) levels * below(starts, slopes) - below(starts, slopes * starts)
  (below(pit[!is_tie, 1L], weights[!is_tie]) + ramp(pit[is_tie, 1L]) - ramp(pit[is_tie, 2L])) /
    sum(weights)
}

# The scores of errors that are `factor` times as large.
inflate_scores <- function(scores, factor) {
  if ("brier" %in% colnames(scores)) {
    scores[, c("brier", "log_score")] <- factor * scores[, c("brier", "log_score")]
    return(scores)
  }
  scores[, c("squared_error", "crps")] <-
    scale_columns(scores[, c("squared_error", "crps"), drop = FALSE], factor^(2:1))
  # A value that holds most of the probability has none to lose by spreading.
  scores[, "log_score"] <- scores[, "log_score"] +
    log(factor) * (1 - scores[, "at_most"] + scores[, "below"])
  scores
}
