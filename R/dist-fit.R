# The predictive distribution of one response column, built from a path of regressions and their
# held-out predictions:
#   support      as from new_support(); NULL for a factor
#   model        as from fit_numeric() or fit_classes()
#   calibration  the true normal scores of the nodes, or for a factor a power of its probabilities
# `site` holds the training rows, and `inputs` their sample `x`, its `kernel` and the `scales` to
# try.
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
# rows' `scores`, each under a calibration that did not see its fold. `held` also has their
# `weights`, which count observations, and their `folds`. New rows' errors are expected to exceed
# theirs by the share `optimism`.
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
  distribution$scores <- inflate_scores(scores[order(unlist(held$folds)), , drop = FALSE],
                                        1 + optimism)
  distribution
}

# The normal scores at which the nodes really lie, from held-out probability integral transforms.
# The map is a straight line, plus smooth departures where they stand out from sampling error.
calibrated_scores <- function(pit, weights, inflation) {
  count <- sum(weights)
  if (length(weights) < 2L || count < 2) {
    return(node_scores / inflation)
  }
  grid <- seq(-8, 8, by = 0.05)
  shares <- cummax(pit_shares(pit, weights, stats::pnorm(grid)))
  knots <- seq(-4, 4, by = 0.25)
  knots <- knots[count * stats::pnorm(-abs(knots)) >= 2 | abs(knots) <= 0.5]
  levels <- stats::pnorm(knots)
  # A new value lies below the ith of n with chance i / (n + 1). Errors that are held out come from
  # smaller fits, which makes up about half of that.
  observed <- drop(interpolate(c(-1e-9, shares, 1 + 1e-9), c(-8, grid, 8),
                               0.5 + (levels - 0.5) * (count + 0.5) / count))
  line <- stats::lm.wfit(cbind(1, knots), observed, stats::dnorm(knots))$coefficients
  # With a handful of rows, even the line is mostly noise.
  line <- unname(count * line + 5 * c(0, 1)) / (count + 5)
  # Nor can they show a steep one, which would reach far into the tails.
  slope <- clamp(line[2L], c(0.05, 1 + count / 8))
  nearness <- stats::dnorm(outer(knots, knots, `-`), sd = 0.35)
  smooth <- function(values) drop(nearness %*% values) / rowSums(nearness)
  departures <- smooth(observed - line[1L] - slope * knots)
  # As James and Stein shrink, by the variance of a sample quantile.
  variances <- slope^2 * levels * (1 - levels) / (count * stats::dnorm(knots)^2)
  departures <- smooth(departures * pmax(1 - variances / departures^2, 0))
  knots <- c(knots[1L] - 2:1, knots, knots[length(knots)] + 1:2)
  departures <- departures[clamp(seq_along(knots) - 2L, c(1L, length(departures)))]
  raw <- line[1L] + cummax(0.75 * slope * knots + departures) + 0.25 * slope * knots
  stats::splinefun(raw, knots, "monoH.FC")(node_scores) / inflation
}
