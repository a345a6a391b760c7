max_tuning_features <- 64L
max_loo_rows <- 10000L

# One decomposition, ready to regress any targets on the inputs at any lambda. It holds the scores
# of the rows over which leave-one-out errors are averaged. `row_share` is one over the effective
# number of observations.
new_smoother <- function(spectrum, design, settings, left_out, max_rows = max_loo_rows, by = 0.25) {
  lambda <- settings$lambda %||% lambda_grid(sum(spectrum$values), design, by, 10)
  rows <- spread_rows(length(design$from), max_rows)
  gains <- filter_gains(settings$filter, spectrum$values, lambda)
  scored <- function(rows) {
    scores <- evaluate_expansion(spectrum$scores, design_points(design, rows))
    list(rows = rows, scores = scores, influence = score_influence(scores, gains, design))
  }
  batches <- lapply(row_batches(length(rows)), function(positions) scored(rows[positions]))
  list(
    spectrum = spectrum, design = design, control = settings$control, lambda = lambda,
    gains = gains, rows = rows, batches = batches, left_out = left_out,
    row_share = sum(design$weights * left_out),
    # For every row and lambda. The scores are what costs, so one pass serves all stages of a law.
    influence = lazily(if (length(rows) == length(design$from)) {
      do.call(rbind, lapply(batches, `[[`, "influence"))
    } else {
      spectral_influence(spectrum$scores, gains, design, held_rows(design))
    })
  )
}

# From far above the `total` variance of the features to so many `decades` below it.
lambda_grid <- function(total, space, by, decades) {
  if (has_inner_product(space$program)) decades <- 16
  (if (total > 0) total else 1) * 10^seq(2, -decades, by = -by)
}

# The effective degrees of freedom at this position on the path.
smoother_df <- function(smoother, position) {
  smoother$design$center + sum(smoother$gains[, position] * smoother$spectrum$values)
}

# For each of a list of targets, its leave-one-out squared error at each lambda, and its
# `covariance` with the scores. One pass serves them all. With `least_only`, risks far from the
# least are left NA.
loo_paths <- function(smoother, groups, least_only = FALSE) {
  together <- bind_targets(groups)
  all <- score_covariance(smoother$spectrum$scores, smoother$design, together, smoother$control)
  Map(function(targets, own) {
    covariance <- list(cross = all$cross[, own, drop = FALSE], mean = all$mean[own],
                       spread = all$spread[own])
    centred <- lapply(smoother$batches, function(batch) {
      shift_columns(targets(batch$rows), -covariance$mean)
    })
    risks_at <- function(positions) path_risks(smoother, centred, covariance, positions)
    count <- length(smoother$lambda)
    risk <- if (least_only) risks_near_least(risks_at, count) else risks_at(seq_len(count))
    if (!any(is.finite(risk))) {
      abort("One row has nearly all the {.arg weights}, so leaving it out cannot choose",
            "{.arg lambda}. Give {.arg lambda}.")
    }
    list(risk = risk, covariance = covariance)
  }, groups, split(seq_along(all$mean), factor(attr(together, "groups"), seq_along(groups))))
}

# Every fourth position, then halves of that step around the least.
risks_near_least <- function(risks_at, count) {
  risk <- rep(NA_real_, count)
  positions <- unique(c(seq(1L, count, by = 4L), count))
  for (step in 2:0) {
    if (length(positions) > 0L) risk[positions] <- risks_at(positions)
    positions <- intersect(which.min(risk) + c(-step, step), which(is.na(risk)))
  }
  risk
}

# `centred` holds the targets of each batch, less their mean.
path_risks <- function(smoother, centred, covariance, positions) {
  weights <- smoother$design$weights
  gains <- smoother$gains[, positions, drop = FALSE]
  sampled <- function(left_out) {
    Reduce(`+`, Map(function(batch, targets) {
      .Call(C_loo_risks, list(
        scores = batch$scores, targets = targets, cross = covariance$cross,
        weights = weights[batch$rows],
        leverages = left_out[batch$rows] * batch$influence[, positions, drop = FALSE]
      ), gains)
    }, smoother$batches, centred)) / sum(weights[smoother$rows])
  }
  risk <- sampled(smoother$left_out)
  if (!is_streamed(smoother$design)) {
    return(risk)
  }
  whole_risks(risk - sampled(0 * smoother$left_out), smoother, gains, covariance)
}

# A sample of millions of rows cannot see the small gains that they allow. The moments give the
# training error on all of them, so it need only show how much that flatters; and that is at least
# what the degrees of freedom imply, since a sample misses the rare rows of high leverage.
whole_risks <- function(flattery, smoother, gains, covariance) {
  shares <- gains * smoother$spectrum$values
  spread <- sum(covariance$spread)
  training <- pmax(spread - colSums(rowSums(covariance$cross^2) * gains * (2 - shares)),
                   1e-13 * spread)
  training + pmax(flattery, 2 * colSums(shares) * smoother$row_share * training)
}

# The geometric mean over groups of targets, so that the noisiest does not drown the others.
# The floor keeps a constant group from zeroing it.
tuning_path <- function(smoother, groups) {
  risks <- lapply(loo_paths(smoother, groups), function(path) pmax(path$risk, 1e-100))
  list2DF(list(lambda = smoother$lambda, risk = Reduce(`*`, risks)^(1 / length(risks))))
}
