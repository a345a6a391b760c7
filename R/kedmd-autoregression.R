# Autoregressions of the next observation, and their evidence. A candidate is a list of
#   columns    those that it reads and predicts
#   smoothing  it predicts the change from their exponential mean, which gives the newest value this
#              weight: 1 for differences, and 0 for the series as it is
#   lags       the observations that it reads beyond that mean
#   filters    if it reads only these combinations of them, as from window_filters()
#   drift      the intercept's prior standard deviation, in those of the noise
#   kernel     a Gaussian one that is added to the linear terms, or NULL
# and, once scored, its `score` and the `unexplained` share of the increments, for each column.

# These were set on a third of the M3 and tourism series; see bench/competitions.R.
smoothings <- c(0, 1, 0.5, 0.2)
drifts <- c(0, 0.2, 1)

# An exponential mean is cut off after this many of its timescales.
smoothing_reach <- 4
max_lags <- 256L
max_scored_rows <- 4096L
# The kernel sees the leading principal components of a window, since the rest are noise.
kernel_components <- 8L
candidate_pivots <- 96L
least_curved_rows <- 20L

# What autoregressions are fitted on: a numeric series of about unit size, the `rows` that have a
# successor, their `weights`, which count rows, and the `depths` of their past. `baseline` has the
# errors there of each column's autoregression of order 1.
new_past <- function(series, rows) {
  weights <- as_weights(series$weights[rows], length(rows))
  depths <- run_depths(series)
  past <- list(values = series$values, rows = rows, weights = weights / sum(weights^2),
               run_depths = depths,
               depths = depths[rows] * (depths[rows + 1L] > 0L))
  centred <- function(rows) {
    values <- series$values[rows, , drop = FALSE]
    values[past$depths == 0L, ] <- NA
    shift_columns(values, -colMeans(values, TRUE))
  }
  before <- centred(rows)
  after <- centred(rows + 1L)
  slopes <- colSums(before * after, TRUE) / (colSums(before^2, TRUE) + tolerance_floor)
  c(past, list(baseline = after - scale_columns(before, slopes)))
}

# The observations that a candidate must have, and those that it would like to have.
needed_span <- function(candidate) {
  candidate$lags + (candidate$smoothing == 1)
}

full_span <- function(candidate) {
  max(needed_span(candidate), length(smoothing_weights(candidate$smoothing)))
}

# The fewest that it is trusted to forecast from: those and the timescale of its mean.
least_span <- function(candidate) {
  max(needed_span(candidate), if (candidate$smoothing > 0) 1 / candidate$smoothing)
}

smoothing_weights <- function(smoothing) {
  if (smoothing %in% 0:1) {
    return(smoothing)
  }
  weights <- (1 - smoothing)^(seq_len(ceiling(smoothing_reach / smoothing)) - 1L)
  weights / sum(weights)
}

# A history has a row for each of these `rows`, with its last `span` observations, newest first.
# Where a past is shorter, its mean stands in for the rest.
histories <- function(values, rows, depths, span) {
  width <- ncol(values)
  history <- matrix(0, length(rows), width * span)
  own <- seq_len(width)
  sums <- 0
  for (back in seq_len(span) - 1L) {
    is_known <- back < depths
    older <- values[rows - back * is_known, , drop = FALSE]
    if (back < span - 1L && any(depths < span)) sums <- sums + older * is_known
    if (!all(is_known)) older[!is_known, ] <- (sums / depths)[!is_known, ]
    history[, back * width + own] <- older
  }
  history
}

# The exponential means, as `anchors`, and the `inputs` beside them, from a history of the
# candidate's columns.
autoregression_terms <- function(candidate, history) {
  width <- length(candidate$columns)
  at <- function(lags) history[, seq_len(width) + rep(width * lags, each = width), drop = FALSE]
  weights <- smoothing_weights(candidate$smoothing)
  anchors <- at(seq_along(weights) - 1L)
  dim(anchors) <- c(nrow(history) * width, length(weights))
  anchors <- matrix(anchors %*% weights, ncol = width)
  lags <- seq_len(candidate$lags)
  inputs <- at(lags - 1L) - if (candidate$smoothing == 1) at(lags) else as.vector(anchors)
  list(anchors = anchors, inputs = filter_delays(inputs, candidate[["filters"]]))
}

# The regression that a candidate is, on the rows of the `past` that it can use. Inputs are in the
# `units` of their prior, which narrows with the root of the lag, and targets in their `sizes`.
autoregression_data <- function(candidate, past) {
  used <- which(past$depths >= needed_span(candidate))
  rows <- past$rows[used]
  values <- past$values[, candidate$columns, drop = FALSE]
  terms <- autoregression_terms(candidate, histories(values, rows, past$depths[used],
                                                     full_span(candidate)))
  weights <- past$weights[used]
  mean_squares <- function(errors) colSums(weights * errors^2) / sum(weights) + tolerance_floor
  upcoming <- values[rows + 1L, , drop = FALSE]
  sizes <- sqrt(mean_squares(upcoming - terms$anchors))
  steps <- upcoming - values[rows, , drop = FALSE]
  units <- as.vector(outer(sizes, sqrt(seq_len(ncol(terms$inputs) %/% length(sizes)))))
  list(used = used, weights = weights, sizes = sizes, units = units, anchors = terms$anchors,
       inputs = scale_columns(terms$inputs, 1 / units),
       targets = scale_columns(upcoming - terms$anchors, 1 / sizes),
       steps = steps, increments = mean_squares(steps),
       baseline = mean_squares(past$baseline[used, candidate$columns, drop = FALSE]))
}

regression_spectrum <- function(data, features) {
  evidence_spectrum(weighted_square(cbind(1, features, data$targets), data$weights), ncol(features))
}

# Smaller squared errors are rounding, and all alike.
exact_error <- 1e-12

# The candidate with each of these `drifts`. Windows leave different rows, so a score is the gain in
# evidence over the baseline, scaled up to all rows.
scored_candidates <- function(candidate, features, drifts, data, past) {
  lapply(ridge_evidence(regression_spectrum(data, features), drifts), function(evidence) {
    errors <- evidence$variance * data$sizes^2
    gain <- evidence$score / sum(data$weights) -
      log((1 + exact_error / errors) * data$sizes^2 / data$baseline) / 2
    c(candidate, list(drift = evidence$intercept_sd, ridge = evidence$ridge,
                      unexplained = errors / data$increments, is_exact = all(errors < exact_error),
                      score = sum(past$weights) * gain))
  })
}

# The `axes` that give a kernel's inputs from a regression's, and the `design` on those.
kernel_inputs <- function(data, components) {
  centred <- shift_columns(data$inputs, -colMeans(data$inputs))
  parts <- eigen(weighted_square(centred, data$weights / sum(data$weights)), symmetric = TRUE)
  kept <- seq_len(min(ncol(centred), components))
  axes <- parts$vectors[, kept, drop = FALSE] / nonzero_root(sum(parts$values[kept]))
  list(axes = axes, sample = numeric_sample(product(data$inputs, axes)))
}

# The `nystrom` map of a kernel on those inputs, and the `features` that it adds to the linear ones.
kernel_features <- function(kernel, inputs, data, pivots, control, tolerance = tolerance_floor) {
  design <- new_design(kernel, inputs$sample, data$weights, TRUE)
  nystrom <- trial_nystrom(design, max(min(pivots, length(data$used) %/% 3L), 1L), control,
                           tolerance)
  list(nystrom = nystrom,
       features = cbind(data$inputs, nystrom_features(nystrom, inputs$sample$values)))
}

linear_candidates <- function(candidate, past) {
  data <- autoregression_data(candidate, past)
  priors <- if (candidate$smoothing == 0) Inf else drifts
  scored_candidates(candidate, data$inputs, priors, data, past)
}

# A list of the one with the best kernel among these `widths`.
curved_candidates <- function(candidate, past, widths, control) {
  data <- autoregression_data(candidate, past)
  candidate$components <- max(kernel_components, length(candidate$columns))
  inputs <- kernel_inputs(data, candidate$components)
  tune_width(kernel_gaussian(1), 1L, function(kernel) {
    features <- kernel_features(kernel, inputs, data, candidate_pivots, control)$features
    scored <- scored_candidates(c(candidate, list(kernel = kernel)), features, Inf, data, past)
    list(score = -total_scores(scored), scored = scored)
  }, widths, 0, function(last, misses) misses > 0L || length(widths) > 2L)$scored
}

# In log evidence. Kass and Raftery (1995) call this much strong.
strong_evidence <- 3
# Of the increments' variance. A state that leaves less is taken to determine the next.
determined_share <- 1e-3

total_scores <- function(candidates) {
  vapply(candidates, function(candidate) sum(candidate$score), 0)
}

is_determined <- function(candidate) {
  all(candidate$unexplained < determined_share)
}

best_candidate <- function(candidates) {
  candidates[[which.max(total_scores(candidates))]]
}

# The scored candidates for these `columns`. `options` has the `smoothings`, the most `lags`, and
# the `cycles` that a window should try to hold.
search_autoregressions <- function(past, columns, options, is_curved, control) {
  lags <- as.integer(sort(unique(pmin(c(2^(0:log2(max_lags)), options$cycles + 1), options$lags))))
  windows <- function(smoothing, lags) {
    Filter(function(candidate) is_affordable(candidate, past), lapply(lags, function(count) {
      list(columns = columns, smoothing = smoothing, lags = count)
    }))
  }
  longer <- function(smoothing) windows(smoothing, lags[lags > (smoothing == 0)])
  is_curved <- is_curved && sum(past$depths > 0L) >= least_curved_rows
  linear <- function(candidate) linear_candidates(candidate, past)
  curved <- function(candidate, widths = narrowing_factors) {
    curved_candidates(candidate, past, widths, control)
  }
  found <- do.call(c, lapply(if (0 %in% options$smoothings) windows(0, 1L), function(one_row) {
    c(linear(one_row), if (is_curved) curved(one_row))
  }))
  # Several columns that determine their next values are a whole state.
  if (length(columns) > 1L && any(vapply(found, is_determined, NA))) {
    return(found)
  }
  for (smoothing in options$smoothings) {
    found <- c(found, lengthen(longer(smoothing), linear, found, options$cycles))
  }
  is_exact <- any(vapply(found, `[[`, NA, "is_exact"))
  for (smoothing in intersect(options$smoothings, 0:1)[is_curved & !is_exact]) {
    if (is_nonlinear(found, smoothing, longer(smoothing), curved)) {
      found <- c(found, lengthen(longer(smoothing), curved, found, options$cycles))
    }
  }
  found
}

# A window must leave half of the rows, and twice as many as it has lags.
leaves_enough_rows <- function(candidate, past) {
  sum(past$depths >= needed_span(candidate)) >= max(sum(past$depths > 0L) / 2, 2 * candidate$lags)
}

is_affordable <- function(candidate, past) {
  leaves_enough_rows(candidate, past) &&
    (candidate$lags == 1L || candidate$lags * length(candidate$columns) <= max_lags)
}

# Applies `score` to ever longer `windows`. Once two or three in a row have not paid, only those
# that hold one of the `cycles` are worth a try. The fewer is for a kind that trails its `rivals`.
lengthen <- function(windows, score, rivals, cycles) {
  found <- list()
  best <- list(score = -Inf, lags = 1L)
  for (window in windows) {
    reach <- if (best$score < max(total_scores(rivals), -Inf) - 2 * strong_evidence) 4L else 8L
    if (window$lags %in% (cycles + 1) || window$lags <= reach * best$lags) {
      own <- score(window)
      found <- c(found, own)
      if (max(total_scores(own)) > best$score + 1) {
        best <- list(score = max(total_scores(own)), lags = window$lags)
      }
    }
  }
  found
}

# Does a kernel add to the linear terms that have been `found` at this smoothing? It is tried on one
# row, and of the longer `windows` on a short one and the best linear one.
is_nonlinear <- function(found, smoothing, windows, curved) {
  field <- function(name) vapply(found, `[[`, 0, name)
  scores <- total_scores(found)
  is_own <- field("smoothing") == smoothing
  is_linear <- vapply(found, function(candidate) is.null(candidate[["kernel"]]), NA)
  # Differences hide the level, so they must also beat the kernels that see it.
  rival <- if (smoothing > 0) max(scores[!is_linear], -Inf)
  gains <- function(own) {
    sum(own$score) > max(scores[is_own & is_linear & field("lags") == own$lags],
                         rival) + strong_evidence
  }
  best <- field("lags")[which.max(ifelse(is_own & is_linear, scores, -Inf))]
  any(vapply(found[is_own & !is_linear], gains, NA)) ||
    !is.null(Find(function(own) gains(curved(own, c(4, 1))[[1L]]),
                  Filter(function(own) own$lags %in% c(4L, best), windows)))
}
