# What a fit is tuned to predict, unless an output kernel is given.

# Partials for two groups of targets: the numeric columns, which score the mean; and indicators,
# which score the whole distribution by the CRPS of a number's ranks or the Brier score of a factor.
# Each column's targets are centred if the fit is, and scaled to unit size, so no unit or bandwidth
# of the response enters.
default_targets <- function(y, weights, center, positions = seq_len(ncol(y$values))) {
  count <- max(16L %/% length(positions), 2L)
  is_factor <- is_factor_column(y$columns)
  check_levels_memory(4 * min(length(weights), max_loo_rows), sum(lengths(y$columns$levels)))
  # Centred, a column with two values is its own indicator.
  has_mean <- function(j) !is_factor[j] && length(unique(y$values[, j])) > 2L * center
  as_indicators <- function(j) {
    values <- y$values[, j]
    if (is_factor[j]) {
      shares <- class_shares(values, weights, length(y$columns$levels[[j]]))
      return(partial(class_indicators, j, center * shares, indicator_size(shares)))
    }
    marginal <- choose_thresholds(staircase(values, weights), seq_len(count - 1L) / count)
    partial(threshold_indicators, j, marginal$thresholds, center * marginal$shares,
         indicator_size(marginal$shares))
  }
  groups <- list(
    lapply(Filter(has_mean, positions),
           function(j) value_target(y$values[, j], j, weights, center)),
    lapply(positions, as_indicators)
  )
  lapply(Filter(length, groups), function(partials) partial(bound_partials, partials))
}

# Dividing by this leaves a constant target at zero.
nonzero_root <- function(variance) {
  if (variance > 0) sqrt(variance) else 1
}

indicator_size <- function(shares) {
  nonzero_root(sum(shares * (1 - shares)))
}

value_target <- function(values, column, weights, center) {
  limits <- outlier_limits(values)
  values <- clamp(values, limits)
  level <- center * weighted_means(cbind(values), weights)
  size <- max(abs(values - level), .Machine$double.xmin)
  partial(clipped_values, column, limits, level,
       size * nonzero_root(sum(weights * ((values - level) / size)^2)))
}

clipped_values <- function(part, rows, column, limits, level, size = 1) {
  (clamp(part_outputs(part, rows, column), limits) - level) / size
}

threshold_indicators <- function(part, rows, column, thresholds, shares, size = 1) {
  indicators(list(thresholds = thresholds, shares = shares), part_outputs(part, rows, column), size)
}

class_indicators <- function(part, rows, column, shares, size) {
  codes <- as.vector(part_outputs(part, rows, column))
  shift_columns(outer(codes, seq_along(shares), `==`), -shares) / size
}

# The same for a series, some of whose columns may not vary.
observation_targets <- function(sample, weights, center) {
  varying <- which(colSums(sample$values != rep(sample$values[1L, ], each = length(weights))) > 0)
  if (length(varying) == 0L) {
    return(list(partial(constant_target, 1 - center)))
  }
  default_targets(sample, weights, center,
                  unname(varying[spread_rows(length(varying), max_tuning_features)]))
}

constant_target <- function(part, rows, value) {
  matrix(value, length(rows))
}
