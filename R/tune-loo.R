# Held-out risks along a path, and the regressions that minimise them.

max_tuning_features <- 64L

# For each of a list of targets, the `regression` of least held-out `risk`, and the `slopes` and
# `mean` that give its `expansion` from the scores. `by_fold` has the folds' own expansions.
tune_regressions <- function(path, groups) {
  lapply(loo_paths(path, groups, least_only = TRUE), best_on_path, path)
}

# `risks` is one of loo_paths().
best_on_path <- function(risks, path) {
  position <- least_position(risks$risk)
  fits <- Map(function(fit, covariance) {
    slopes <- fit$filtered[, position] * covariance$cross
    list(slopes = slopes, mean = covariance$mean,
         expansion = mix_expansion(fit$spectrum$scores, slopes, covariance$mean))
  }, path_fits(path), risks$covariances)
  c(fits[[1L]], list(regression = path_regression(path, position), position = position,
                     risk = risks$risk[position], by_fold = lapply(fits[-1L], `[[`, "expansion")))
}

# For each of a list of targets, its held-out squared error at each lambda, and its `covariances`
# with the scores. One pass serves them all. With `least_only`, risks far from the least are left
# NA.
loo_paths <- function(path, groups, least_only = FALSE) {
  together <- bind_targets(groups)
  all <- path_covariances(path, together)
  Map(function(targets, own) {
    covariances <- lapply(all, function(whole) {
      list(cross = whole$cross[, own, drop = FALSE], mean = whole$mean[own],
           spread = whole$spread[own])
    })
    centred <- lapply(path$batches, function(batch) {
      shift_columns(targets(batch$rows), -covariances[[batch$fold + 1L]]$mean)
    })
    risks_at <- function(positions) path_risks(path, centred, covariances, positions)
    count <- sum(path$lambda >= min(path$least_lambda, path$lambda[1L]))
    risk <- if (least_only) risks_near_least(risks_at, count) else risks_at(seq_len(count))
    if (!any(is.finite(risk))) {
      abort("One row has nearly all the {.arg weights}, so leaving it out cannot choose",
            "{.arg lambda}. Give {.arg lambda}.")
    }
    list(risk = risk, covariances = covariances)
  }, groups, split(seq_along(all[[1L]]$mean), factor(attr(together, "groups"), seq_along(groups))))
}

# Where the fit interpolates, risks are equal but for rounding, which must not choose.
tied_risks <- 1e-6

# Of the largest lambda whose risk is the least.
least_position <- function(risk) {
  which(risk <= min(risk, na.rm = TRUE) * (1 + tied_risks))[1L]
}

# Every fourth position, then halves of that step around the least.
risks_near_least <- function(risks_at, count) {
  risk <- rep(NA_real_, count)
  positions <- unique(c(seq(1L, count, by = 4L), count))
  for (step in 2:0) {
    if (length(positions) > 0L) risk[positions] <- risks_at(positions)
    positions <- intersect(least_position(risk) + c(-step, step), which(is.na(risk)))
  }
  risk
}

# `centred` holds the targets of each batch, less their mean.
path_risks <- function(path, centred, covariances, positions) {
  weights <- path$design$weights
  filtered <- lapply(path_fits(path), function(fit) fit$filtered[, positions, drop = FALSE])
  risks <- Reduce(`+`, Map(function(batch, targets) {
    .Call(C_loo_risks, list(
      scores = batch$scores, targets = targets, cross = covariances[[batch$fold + 1L]]$cross,
      weights = weights[batch$rows],
      leverages = path$rows$left_out[batch$rows] * batch$unit_leverages[, positions, drop = FALSE]
    ), filtered[[batch$fold + 1L]])
  }, path$batches, centred))
  tried <- unlist(lapply(path$batches, `[[`, "rows"))
  risks <- risks / sum(weights[tried])
  if (!is.null(path$folds) || length(tried) == row_count(path$design)) {
    return(risks[1L, ])
  }
  whole_risks(risks[1L, ] - risks[2L, ], path, filtered[[1L]], covariances[[1L]])
}

# A sample of many rows cannot see the small gains that they allow. The moments give the
# training error on all of them, so it need only show its optimism; and that is at least
# what the degrees of freedom imply, since a sample misses the rare rows of high leverage.
whole_risks <- function(optimism, path, filtered, covariance) {
  shares <- filtered * path$spectrum$values
  spread <- sum(covariance$spread)
  training <- pmax(spread - colSums(rowSums(covariance$cross^2) * filtered * (2 - shares)),
                   1e-13 * spread)
  training + pmax(optimism, 2 * colSums(shares) / effective_count(path$rows) * training)
}

# The geometric mean over groups of targets, so that the noisiest does not drown the others.
# The floor keeps a constant group from zeroing it.
tuning_table <- function(path, groups, paths = loo_paths(path, groups)) {
  risks <- lapply(paths, function(own) pmax(own$risk, 1e-100))
  list2DF(list(lambda = path$lambda, risk = Reduce(`*`, risks)^(1 / length(risks))))
}
