# The one search over widths: the multiple of the `free` bandwidths of `start`, among the falling
# `factors`, whose `objective(kernel)` has the least `score`, a log risk. A gain within the `margin`
# is chance. After a trial that gains nothing, `gives_up(trial, misses)` may end the search;
# `misses` counts such trials in a row, once the factor is down to 1.
tune_width <- function(start, free, objective, factors, margin, gives_up,
                       multiples = function(factor) rep(list(factor), length(free))) {
  best <- NULL
  for (factor in if (length(free) > 0L) factors else factors[1L]) {
    kernel <- scale_bandwidths(start, free, multiples(factor))
    trial <- c(objective(kernel), list(kernel = kernel, factor = factor))
    if (is.null(best) || trial$score < best$score - margin) {
      best <- trial
      misses <- 0L
      next
    }
    misses <- misses + (factor <= 1)
    if (gives_up(trial, misses)) break
  }
  best
}

# The leave-one-out path of a kernel on a small factor, whose `tolerance` is relative.
trial_path <- function(kernel, x, rows, settings, tolerance, max_pivots, max_rows = max_loo_rows) {
  design <- new_design(kernel, x, rows$weights, settings$center)
  nystrom <- low_rank_nystrom(design, tolerance * design$size, max_pivots, settings$control)
  new_path(nystrom, design, rows, settings, max_rows, by = 0.5)
}

trial_rows <- 25000L
trial_pivots <- 256L

# The function that scores a kernel by its least held-out risk, on a small factor of some rows.
kernel_trials <- function(x, problem, settings) {
  taken <- spread_rows(problem$count, trial_rows)
  rows <- some_rows(problem$rows(), taken)
  groups <- lapply(problem$targets(), function(targets) function(wanted) targets(taken[wanted]))
  function(kernel) {
    path <- trial_path(kernel, rows_of(x, taken), rows, settings, 1e-7,
                       min(settings$control$max_pivots, trial_pivots), trial_rows)
    tuning <- tuning_table(path, groups)
    list(capped = path$nystrom$capped, score = log(min(tuning$risk)),
         lambda = tuning$lambda[which.min(tuning$risk)])
  }
}

# Many rows resolve finer structure than the subsamples that chose the bandwidths. This tries ever
# narrower kernels on the low-rank path, until a small factor can hold no more and nothing is
# gained.
narrow_for_size <- function(tuned, free, x, problem, settings) {
  margin <- 3 * problem$rows()$design_effect / min(problem$count, trial_rows)
  best <- tune_width(tuned$kernel, free, kernel_trials(x, problem, settings), 2^-(0:12), margin,
                     function(last, ...) last$capped)
  if (best$factor == 1) tuned else best[c("kernel", "lambda")]
}

# Five forecasts cannot show a gain below about this share of the risk.
clock_margin <- 0.03

# The descent fills gaps in time, which is easier than going past its end. So the columns that are
# `clocks` are left out, unless forecasts gain from some multiple of their bandwidths.
widen_clocks <- function(tuned, free, x, problem, settings) {
  is_clock <- lapply(kernel_leaves(tuned$kernel)[free], function(leaf) {
    leaf_positions(leaf, x$columns) %in% problem$clocks & leaf$family != "periodic"
  })
  multiples <- function(factor) lapply(is_clock, ifelse, factor, 1)
  tune_width(tuned$kernel, free, kernel_trials(x, problem, settings), c(Inf, 16, 4, 1),
             clock_margin,
             function(...) FALSE, multiples)[c("kernel", "lambda")]
}

widest_factor <- 8

# The factors of a search that narrows from the widest.
narrowing_factors <- widest_factor / 2^(0:10)

# Pivots among some of the rows are enough to compare kernels.
trial_nystrom <- function(design, max_pivots, control, tolerance = tolerance_floor) {
  candidates <- replace(design, "points", list(design_points(design, held_rows(design, 2000L))))
  low_rank_nystrom(candidates, tolerance * design$size, max_pivots, control)
}
