# What a cme() is tuned for, as fit_operator() and tune_bandwidths() ask it. Each part is computed
# when it is first needed, and once.
cme_task <- function(x, y, weights, kernel_y, settings, counts = NULL) {
  n <- length(weights)
  features <- function(max_features) {
    output_features(new_space(kernel_y, y, settings$center), seq_len(n), max_features,
                    settings$control)
  }
  list(
    rows = n, weights = weights,
    leaving = lazily(leave_out(x, y, weights, counts)),
    sizes = lazily(column_spreads(y, seq_len(ncol(y$values)))$sizes),
    targets = lazily(
      if (is.null(settings$kernel_y)) {
        default_targets(y, weights, settings$center)
      } else {
        list(features(max_tuning_features))
      }
    ),
    features = lazily(features(default_max_pivots)),
    max_pivots = if (is.null(settings$lambda)) tuned_pivots(n) else default_max_pivots
  )
}

# R evaluates an argument when it is first used, and keeps the result.
lazily <- function(value) {
  function() value
}

# Tuning decomposes the factor and passes over the rows several times, so it takes a smaller one.
tuned_pivots <- function(rows) {
  as.integer(min(max(5 * sqrt(rows), 1000), 2000))
}

# Two groups of targets: the numeric columns, which score the mean; and indicators, which score the
# whole law by the CRPS of a number's ranks or the Brier score of a factor. Each column's targets
# are centred if the fit is, and scaled to unit size, so no unit or bandwidth of the response
# enters.
default_targets <- function(y, weights, center) {
  count <- max(16L %/% ncol(y$values), 2L)
  is_factor <- is_factor_column(y$columns)
  columns <- lapply(seq_along(is_factor), function(j) y$values[, j])
  # Centred, a column with two values is its own indicator.
  has_mean <- !is_factor & vapply(columns, function(values) length(unique(values)) > 2L * center,
                                  NA)
  as_indicators <- function(values, is_factor) {
    if (is_factor) {
      shares <- as.vector(rowsum(weights, values))
      return(indicator_target(values, `==`, seq_along(shares), shares, center))
    }
    marginal <- new_marginal(values, weights, seq_len(count - 1L) / count, steps = TRUE)
    indicator_target(values, `<=`, marginal$thresholds, marginal$shares, center)
  }
  groups <- list(
    lapply(columns[has_mean],
           function(values) value_target(clip_outliers(values), weights, center)),
    Map(as_indicators, columns, is_factor)
  )
  lapply(Filter(length, groups), function(parts) {
    function(rows) do.call(cbind, lapply(parts, function(part) part(rows)))
  })
}

# Dividing by this leaves a constant target at zero.
nonzero_root <- function(variance) {
  if (variance > 0) sqrt(variance) else 1
}

value_target <- function(values, weights, center) {
  values <- values - center * weighted_means(cbind(values), weights)
  values <- values / max(abs(values), .Machine$double.xmin)
  values <- values / nonzero_root(sum(weights * values^2))
  function(rows) values[rows]
}

indicator_target <- function(values, compare, against, shares, center) {
  size <- nonzero_root(sum(shares * (1 - shares)))
  function(rows) shift_columns(outer(values[rows], against, compare), -center * shares) / size
}
