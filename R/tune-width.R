# The `trial(factor)` of least `score`, a log risk, over ever smaller multiples of a bandwidth. A
# gain within the `margin` is chance. After a trial that gains nothing, `gives_up(trial, misses)`
# may end the search; `misses` counts such trials in a row, once the factor is down to 1.
narrowing_search <- function(factors, trial, margin, gives_up) {
  best <- NULL
  for (factor in factors) {
    result <- c(trial(factor), list(factor = factor))
    if (is.null(best) || result$score < best$score - margin) {
      best <- result
      misses <- 0L
      next
    }
    misses <- misses + (factor <= 1)
    if (gives_up(result, misses)) break
  }
  best
}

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
    list(kernel = kernel, capped = basis$capped, score = log(min(path$risk)),
         lambda = path$lambda[which.min(path$risk)])
  }
  best <- narrowing_search(2^-(0:12), trial, 3 / length(rows), function(last, ...) last$capped)
  if (best$factor == 1) tuned else best[c("kernel", "lambda")]
}
