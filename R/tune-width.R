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

trial_rows <- 50000L
trial_pivots <- 256L

# Many rows resolve finer structure than the subsamples that chose the bandwidths. This tries ever
# narrower kernels on the low-rank path, until a small factor can hold no more and nothing is
# gained.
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
    spectrum <- basis_spectrum(basis, design, control)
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

widest_factor <- 8

# Tries multiples of the free bandwidths of `start`, `step` apart, for the least `score(risks)`.
# It narrows from the widest until `patience` steps in a row gain no more than chance would.
search_width <- function(requested, start, problem, settings, score, step = 2, patience = 2L) {
  free <- free_leaves(requested)
  trial <- function(factor) {
    result <- try_kernel(scale_bandwidths(start, free, rep(list(factor), length(free))), problem,
                         settings)
    c(result, list(score = score(result$risks)))
  }
  narrowing_search(widest_factor / step^(0:if (length(free) > 0L) log(2^10, step) else 0), trial,
                   1 / length(problem$weights), function(last, misses) misses == patience)
}

try_kernel <- function(kernel, problem, settings) {
  control <- settings$control
  design <- new_design(kernel, problem$states, problem$weights, settings$center)
  # Pivots among some of the rows are enough to compare kernels.
  candidates <- replace(design, "points",
                        list(design_points(design, spread_rows(length(design$from), 2000L))))
  basis <- low_rank_basis(candidates, tolerance_floor * design$size,
                          min(control$max_pivots, problem$max_pivots), control)
  path <- fold_risks(basis, design, problem$folds, problem$targets, settings, by = 0.5)
  list(kernel = kernel, lambda = path$lambda, risks = path$risks)
}
