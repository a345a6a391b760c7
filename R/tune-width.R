# Many rows resolve finer structure than the subsamples that chose the bandwidths. This tries ever
# narrower kernels on the low-rank path, until a small factor can hold no more and nothing is
# gained.
trial_rows <- 50000L
trial_pivots <- 256L

narrow_for_size <- function(tuned, free, x, task, settings) {
  rows <- spread_rows(task$rows, trial_rows)
  x <- rows_of(x, rows)
  weights <- as_weights(task$weights[rows], length(rows))
  groups <- lapply(task$targets(), function(targets) function(wanted) targets(rows[wanted]))
  control <- settings$control
  trial <- function(factor) {
    kernel <- scale_bandwidths(tuned$kernel, free, rep(list(factor), length(free)))
    design <- new_design(kernel, x, weights, settings$center)
    basis <- low_rank_basis(design, 1e-7 * design$size, min(control$max_pivots, trial_pivots),
                            control)
    spectrum <- covariance_spectrum(basis, design, feature_moments(basis, design, control))
    smoother <- new_smoother(spectrum, design, settings,
                             task$leaving()$weight[rows] / sum(task$weights[rows]), trial_rows,
                             by = 0.5)
    path <- tuning_path(smoother, groups)
    list(kernel = kernel, factor = factor, capped = basis$capped, risk = min(path$risk),
         lambda = path$lambda[which.min(path$risk)])
  }
  # A smaller gain than this is chance.
  improves <- function(new, old) new$risk < old$risk * (1 - 3 / length(rows))

  best <- trial(1)
  for (factor in 2^-(1:12)) {
    narrower <- trial(factor)
    if (improves(narrower, best)) best <- narrower else if (narrower$capped) break
  }
  if (best$factor == 1) tuned else best[c("kernel", "lambda")]
}
