max_loo_rows <- 10000L
# So many of them show how far the training error flatters, for every lambda.
max_path_rows <- 2048L

# A path is one decomposition, ready to regress any targets on the inputs at any lambda. It holds
# the scores of the `scored` rows, over which held-out errors are averaged. Independent rows are
# left out one at a time, in closed form. Related ones are predicted by the `folds`, each of which
# is a decomposition of other rows.
new_path <- function(nystrom, design, rows, settings, max_rows = max_loo_rows, by = 0.25) {
  control <- settings$control
  cells <- if (!is.null(rows$folds)) {
    fold_moments(nystrom, design, split(held_rows(design), rows$folds$label), control)
  }
  moments <- optional(pool_moments, cells) %||% feature_moments(nystrom, design, control)
  spectrum <- covariance_spectrum(nystrom, design, moments)
  lambda <- settings$lambda %||% lambda_grid(sum(spectrum$values), design, by, 10)
  path <- list(nystrom = nystrom, spectrum = spectrum, design = design, rows = rows,
               lambda = lambda, control = control, least_lambda = 0,
               filtered = filter_values(settings$filter, spectrum$values, lambda))
  c(path, if (is.null(cells)) {
    one_out_batches(path, max_rows)
  } else {
    fold_batches(path, cells, settings$filter, max_rows)
  })
}

# A batch has its `rows`, their `scores`, and the `fold` whose decomposition those come from, or 0.
one_out_batches <- function(path, max_rows) {
  design <- path$design
  rows <- held_rows(design, min(max_rows, max_path_rows))
  scores <- evaluate_expansion(path$spectrum$scores, design_points(design, rows))
  batch <- list(rows = rows, scores = scores, fold = 0L,
                unit_leverages = design$center + product(scores^2, with_norm(path$filtered)))
  list(
    scored = held_rows(design, max_rows), batches = list(batch), folds = NULL,
    # For every row and lambda, and last for no filter. The scores are what costs, so one pass
    # serves all regressions.
    unit_leverages = lazily(if (length(rows) == length(design$from)) {
      batch$unit_leverages
    } else {
      score_squares(path$spectrum$scores, with_norm(path$filtered),
                    design_points(design, held_rows(design)), design$center)
    })
  )
}

# `cells` has the moments of each fold's own rows.
fold_batches <- function(path, cells, filter, max_rows) {
  design <- path$design
  label <- path$rows$folds$label
  scored <- which(path$rows$folds$scored[label])
  scored <- scored[spread_rows(length(scored), max_rows)]
  folds <- lapply(seq_along(cells), function(fold) {
    trains <- which(path$rows$folds$trains[fold, ])
    weight <- sum(vapply(cells[trains], `[[`, 0, "weight"))
    spectrum <- covariance_spectrum(path$nystrom, design, pool_moments(cells[trains]))
    spectrum$axes <- spectrum$moments$square <- NULL
    # As when a row is left out, the ridge on the Gram matrix stays what it is.
    list(trains = trains, weight = weight, spectrum = spectrum, lambda = path$lambda / weight,
         filtered = filter_values(filter, spectrum$values, path$lambda / weight))
  })
  batches <- lapply(split(scored, label[scored]), function(rows) {
    fold <- label[rows[1L]]
    list(rows = rows, fold = fold, unit_leverages = matrix(0, length(rows), length(path$lambda)),
         scores = evaluate_expansion(folds[[fold]]$spectrum$scores, design_points(design, rows)))
  })
  list(scored = scored, batches = batches, folds = folds, unit_leverages = function() NULL)
}

# The whole fit and then each fold's. All have a `spectrum`, `lambda` and `filtered`.
path_fits <- function(path) {
  c(list(path), path$folds)
}

# For each of those, the covariance of its scores with the targets.
path_covariances <- function(path, targets) {
  design <- path$design
  if (is.null(path$folds)) {
    return(list(score_covariance(path$spectrum$scores, design, targets, path$control)))
  }
  cells <- lapply(split(held_rows(design), path$rows$folds$label), function(rows) {
    held_target_moments(path$nystrom$points, design_rows(design, rows),
                        function(wanted) targets(rows[wanted]), path$control)
  })
  lapply(path_fits(path), function(fit) {
    sums <- lapply(Reduce(add_lists, cells[fit[["trains"]] %||% TRUE]), `/`, fit[["weight"]] %||% 1)
    moment_covariance(fit$spectrum$scores, sums, design$center)
  })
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

# From far above the `total` variance of the features to so many `decades` below it.
lambda_grid <- function(total, geometry, by, decades) {
  if (has_inner_product(geometry$program)) decades <- 16
  (if (total > 0) total else 1) * 10^seq(2, -decades, by = -by)
}
