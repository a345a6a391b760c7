# What a cme() is tuned for, as fit_operator() and tune_bandwidths() ask it. Each part is computed
# when it is first needed, and once.
cme_task <- function(part, kernel_y, settings) {
  y <- part$y
  weights <- part$weights
  features <- function(max_features) {
    space <- new_space(kernel_y, y, settings$center)
    basis <- low_rank_basis(space, 1e-11 * space$size, max_features, settings$control)
    new_targets(rule(output_features, basis), list(y = y))
  }
  leaving <- lazily(leave_out(part$x, y, weights, part$given))
  stream <- part[["stream"]]
  list(
    rows = length(weights), weights = weights, leaving = leaving,
    left_out = lazily(
      if (is.null(stream)) {
        leaving()$weight
      } else {
        true_left_out(leaving()$weight, weights, part$given / stream$mass)
      }
    ),
    sizes = lazily(column_spreads(y)$sizes),
    targets = lazily(
      if (is.null(settings$kernel_y)) {
        lapply(default_targets(y, weights, settings$center), function(rule) {
          cached_targets(new_targets(rule, list(y = y)), length(weights))
        })
      } else {
        list(features(max_tuning_features))
      }
    ),
    features = lazily(features(default_max_pivots)),
    max_pivots = if (is.null(settings$lambda)) {
      tuned_pivots(stream$count %||% length(weights))
    } else {
      default_max_pivots
    }
  )
}

# Tuning decomposes the factor and passes over the rows several times, so it takes a smaller one.
tuned_pivots <- function(rows) {
  as.integer(min(max(5 * sqrt(rows), 1000), 2000))
}
