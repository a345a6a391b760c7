# The predictive distribution of one response column, built from a path of regressions and their
# held-out predictions:
#   support      as from new_support(); NULL for a factor
#   model        as from fit_numeric() or fit_classes()
#   calibration  the true normal scores of the nodes, or for a factor a power of its probabilities
# `site` holds the training rows, and `inputs` their sample `x`, its `kernel` and the `scales` to try.
new_distribution <- function(path, site, column, support, inputs) {
  levels <- path$design$y$columns$levels[[column]]
  model <- if (is.null(support)) {
    fit_classes(path, site, column, seq_along(levels), inputs$x, inputs$kernel)
  } else {
    fit_numeric(path, site, column, support, inputs)
  }
  structure(list(support = support, model = model, calibration = NULL),
            class = "kembed_distribution")
}

# What is said of each row of a site before calibration. `nodes` has a column for each row: its
# quantiles, or its classes' log probabilities.
uncalibrated <- function(distribution, site) {
  if (is.null(distribution$support)) {
    return(list(nodes = t(class_logs(distribution$model, site))))
  }
  numeric_nodes(distribution$model, site, distribution$support)
}

# A prediction, as from new_prediction(), or for a factor a matrix of probabilities.
calibrated <- function(distribution, raw, calibration = distribution$calibration) {
  if (is.null(distribution$support)) {
    shares <- distribution$model$shares
    return(exp(pool_classes(list(t(raw$nodes - log(shares))), shares, calibration)))
  }
  new_prediction(raw$nodes, calibration, distribution$support, raw[["error_share"]])
}

predict_distribution <- function(distribution, site) {
  calibrated(distribution, uncalibrated(distribution, site))
}

score_rows <- function(prediction, y) {
  if (is.matrix(prediction)) class_scores(prediction, y) else numeric_scores(prediction, y)
}

# Calibrates on the `nodes` that were predicted for rows without their responses `y`, and adds those
# rows' `scores`, each under a calibration that did not see its fold. `held` also has their `weights`,
# which count observations, and their `folds`. Errors are expected to exceed theirs by the share
# `optimism`.
calibrate <- function(distribution, nodes, y, held, optimism) {
  support <- distribution$support
  shares <- distribution$model$shares
  pit <- if (!is.null(support)) pit_at(new_prediction(nodes, node_scores, support), y)
  calibration <- function(rows, inflation = 1) {
    if (!is.null(support)) {
      return(calibrated_scores(pit[rows, , drop = FALSE], held$weights[rows], inflation))
    }
    fit_pool(list(t(nodes[, rows, drop = FALSE] - log(shares))), shares, y[rows],
             held$weights[rows], 1, 1) / inflation
  }
  scores <- do.call(rbind, lapply(held$folds, function(rows) {
    raw <- list(nodes = nodes[, rows, drop = FALSE])
    score_rows(calibrated(distribution, raw, calibration(-rows)), y[rows])
  }))
  distribution$calibration <- calibration(seq_along(y), 1 + optimism)
  distribution$scores <- with_optimism(scores[order(unlist(held$folds)), , drop = FALSE], optimism)
  distribution
}

with_optimism <- function(scores, optimism) {
  powers <- c(squared_error = 2, crps = 1, brier = 1)
  for (name in intersect(names(powers), colnames(scores))) {
    scores[, name] <- scores[, name] * (1 + optimism)^powers[[name]]
  }
  if ("crps" %in% colnames(scores)) scores[, "log_score"] <- scores[, "log_score"] + log1p(optimism)
  scores
}

# Rows past a level that earn its own held-out quantile half of the weight; the rest goes to the
# straight line through all of them.
calibration_prior <- 30

# The normal scores at which the nodes really lie, from held-out probability integral transforms.
calibrated_scores <- function(pit, weights, inflation) {
  count <- sum(weights)
  if (length(weights) < 2L || count < 2) {
    return(node_scores / inflation)
  }
  grid <- seq(-8, 8, by = 0.05)
  shares <- cummax(pit_shares(pit, weights, stats::pnorm(grid)))
  knots <- seq(-4, 4, by = 0.25)
  knots <- knots[count * stats::pnorm(-abs(knots)) >= 2 | abs(knots) <= 0.5]
  # Of n values, a share i / n lie below the ith, and a new one does with chance i / (n + 1).
  wanted <- 0.5 + (stats::pnorm(knots) - 0.5) * (count + 1) / count
  observed <- drop(interpolate(c(-1e-9, shares, 1 + 1e-9), c(-8, grid, 8), wanted))
  line <- stats::lm.wfit(cbind(1, knots), observed, stats::dnorm(knots))$coefficients
  # With a handful of rows, even the line is mostly noise.
  line <- (count * line + 5 * c(0, 1)) / (count + 5)
  beyond <- count * stats::pnorm(-abs(knots))
  trust <- beyond / (beyond + calibration_prior)
  raw <- sort(trust * observed + (1 - trust) * (line[1L] + line[2L] * knots))
  least <- max(line[2L], 0.05)
  raw <- cummax(raw - knots * least / 4) + knots * least / 4
  ends <- c(1L, length(knots))
  scores <- interpolate(c(raw[1L] - least, raw, raw[ends[2L]] + least),
                        c(knots[1L] - 1, knots, knots[ends[2L]] + 1), node_scores)
  drop(scores) / inflation
}
