# What a cme() is tuned for. Each function computes its part when first needed, and once:
#   rows(), true_rows()  the rows held, and the same with what leaves all the data of a stream
#   ranking()            those rows from the centre of the data outwards, whatever their order
#   targets()            groups of targets, whose leave-one-out errors are the loss
#   features()           the output kernel's features, for a reduced rank
# `clocks` are the inputs that move with any time.
cme_problem <- function(part, settings) {
  y <- response_rates(part)
  weights <- part$weights
  features <- function(max_features) {
    geometry <- new_geometry(output_kernel(part, settings), y, settings$center)
    nystrom <- low_rank_nystrom(geometry, 1e-11 * geometry$size, max_features, settings$control)
    new_targets(partial(output_features, nystrom), list(y = y))
  }
  rows <- lazily(if (is_related(part)) {
    related_rows(part$relations, weights, y, column_spreads(part$x)$sizes)
  } else {
    find_near_duplicates(part$x, y, weights, part$given)
  })
  list(
    clocks = optional(clock_columns, part[["relations"]]$time, part$x),
    count = length(weights), rows = rows,
    true_rows = lazily(if (is_streamed(part)) stream_rows(rows(), true_shares(part)) else rows()),
    ranking = lazily(order(column_spreads(part$x)$sizes + column_spreads(y)$sizes)),
    targets = lazily(
      if (is.null(settings$kernel_y)) {
        lapply(default_targets(y, weights, settings$center), function(partial) {
          cached_targets(new_targets(partial, list(y = y)), length(weights))
        })
      } else {
        list(features(max_tuning_features))
      }
    ),
    features = lazily(features(default_max_pivots)),
    max_pivots = if (is_related(part) && is.null(settings$lambda)) {
      tuned_pivots(0)
    } else if (is.null(settings$lambda)) {
      tuned_pivots(part[["stream"]]$count %||% length(weights))
    } else {
      default_max_pivots
    }
  )
}

# Tuning decomposes the factor and passes over the rows several times, so it takes a smaller one.
tuned_pivots <- function(rows) {
  as.integer(min(max(5 * sqrt(rows), 1000), 2000))
}
