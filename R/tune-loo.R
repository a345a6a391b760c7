max_tuning_features <- 64L
max_loo_rows <- 10000L

# A path is one decomposition, ready to regress any targets on the inputs at any lambda. It holds
# the scores of the `scored` rows, over which leave-one-out errors are averaged.
new_path <- function(nystrom, design, rows, settings, max_rows = max_loo_rows, by = 0.25) {
  spectrum <- nystrom_spectrum(nystrom, design, settings$control)
  lambda <- settings$lambda %||% lambda_grid(sum(spectrum$values), design, by, 10)
  scored <- held_rows(design, max_rows)
  filtered <- filter_values(settings$filter, spectrum$values, lambda)
  batches <- lapply(row_batches(length(scored)), function(positions) {
    scores <- evaluate_expansion(spectrum$scores, design_points(design, scored[positions]))
    list(rows = scored[positions], scores = scores,
         unit_leverages = design$center + scores^2 %*% with_norm(filtered))
  })
  list(
    nystrom = nystrom, spectrum = spectrum, design = design, rows = rows, lambda = lambda,
    control = settings$control, filtered = filtered, scored = scored, batches = batches,
    least_lambda = 0,
    # For every row and lambda, and last for no filter. The scores are what costs, so one pass
    # serves all regressions.
    unit_leverages = lazily(if (length(scored) == length(design$from)) {
      do.call(rbind, lapply(batches, `[[`, "unit_leverages"))
    } else {
      score_squares(spectrum$scores, with_norm(filtered),
                    design_points(design, held_rows(design)), design$center)
    })
  )
}

with_norm <- function(filtered) {
  cbind(filtered, rep(1, NROW(filtered)))
}

# The regression at this position on a path.
path_regression <- function(path, position) {
  spectrum <- path$spectrum
  filtered <- path$filtered[, position]
  new_regression(path$design, list(
    form = "spectral", scores = spectrum$scores, filtered = filtered, variances = spectrum$values,
    lambda = path$lambda[position], df = path$design$center + sum(filtered * spectrum$values)
  ), path$control, path$rows)
}

# For each of a list of targets, the `regression` of least leave-one-out `risk`, and the `slopes`
# and `mean` that give its `expansion` from the scores.
tune_regressions <- function(path, groups) {
  lapply(loo_paths(path, groups, least_only = TRUE), function(risks) {
    position <- which.min(risks$risk)
    slopes <- path$filtered[, position] * risks$covariance$cross
    list(regression = path_regression(path, position), position = position, slopes = slopes,
         risk = risks$risk[position], mean = risks$covariance$mean,
         expansion = mix_expansion(path$spectrum$scores, slopes, risks$covariance$mean))
  })
}

# From far above the `total` variance of the features to so many `decades` below it.
lambda_grid <- function(total, geometry, by, decades) {
  if (has_inner_product(geometry$program)) decades <- 16
  (if (total > 0) total else 1) * 10^seq(2, -decades, by = -by)
}

# For each of a list of targets, its leave-one-out squared error at each lambda, and its
# `covariance` with the scores. One pass serves them all. With `least_only`, risks far from the
# least are left NA.
loo_paths <- function(path, groups, least_only = FALSE) {
  together <- bind_targets(groups)
  all <- score_covariance(path$spectrum$scores, path$design, together, path$control)
  Map(function(targets, own) {
    covariance <- list(cross = all$cross[, own, drop = FALSE], mean = all$mean[own],
                       spread = all$spread[own])
    centred <- lapply(path$batches, function(batch) {
      shift_columns(targets(batch$rows), -covariance$mean)
    })
    risks_at <- function(positions) path_risks(path, centred, covariance, positions)
    count <- sum(path$lambda >= min(path$least_lambda, path$lambda[1L]))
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
path_risks <- function(path, centred, covariance, positions) {
  weights <- path$design$weights
  filtered <- path$filtered[, positions, drop = FALSE]
  sampled <- function(left_out) {
    Reduce(`+`, Map(function(batch, targets) {
      .Call(C_loo_risks, list(
        scores = batch$scores, targets = targets, cross = covariance$cross,
        weights = weights[batch$rows],
        leverages = left_out[batch$rows] * batch$unit_leverages[, positions, drop = FALSE]
      ), filtered)
    }, path$batches, centred)) / sum(weights[path$scored])
  }
  risk <- sampled(path$rows$left_out)
  if (!is_streamed(path$design)) {
    return(risk)
  }
  whole_risks(risk - sampled(0 * path$rows$left_out), path, filtered, covariance)
}

# A sample of millions of rows cannot see the small gains that they allow. The moments give the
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
tuning_table <- function(path, groups) {
  risks <- lapply(loo_paths(path, groups), function(own) pmax(own$risk, 1e-100))
  list2DF(list(lambda = path$lambda, risk = Reduce(`*`, risks)^(1 / length(risks))))
}
