# The held-out VAMP score (Wu and Noe 2020), by which a kernel is chosen for its spectrum.

vamp_functions <- 5L
vamp_pivots <- 128L
# As a share of the features' variance over the number of pairs. The width does the regularising.
vamp_ridge <- 0.01
# Functions that are predicted this well are all alike: they last 200,000 steps, or for ever.
least_vamp_error <- 1e-5
# Of a function's steps. Under noise its errors are most of them. Where they are less, every kernel
# has singular values of 1, and the score has nothing to choose by.
deterministic_share <- 0.05
# The slowest functions rule the score. This is the weight of the others' information.
faster_weight <- 0.1

# Scores the `kernel` on some `pairs`, which have `folds`. A pair of singular functions whose
# held-out error is the share e of their variance lasts about 2 / e steps. `slowness` is the log of
# the norm of those times, so differences in it are shares of the slowest timescale.
vamp_trial <- function(kernel, pairs, request) {
  control <- request$control
  design <- new_design(kernel, pairs$states, pairs$weights, TRUE, pairs$from, pairs$to)
  nystrom <- trial_nystrom(design, min(control$max_pivots, vamp_pivots,
                                       max(length(pairs$from) %/% 4L, 16L)), control)
  parts <- fold_moments(nystrom, design, pairs$folds, control, both_squares = TRUE)
  whole <- pool_moments(parts)
  variance <- sum(diag(whole$square)) - sum(whole$sum^2)
  if (variance <= tolerance_floor * design$size || length(parts) < 2L) {
    return(list(score = 0, slowness = 0, is_deterministic = FALSE))
  }
  ridge <- request$lambda %||% (vamp_ridge * variance / length(pairs$from))
  sums <- Reduce(`+`, lapply(seq_along(parts), function(f) {
    canonical_errors(canonical_pairs(pool_moments(parts[-f]), ridge, vamp_functions), parts[[f]])
  }))
  errors <- pmin(pmax(sums[, "errors"], 0) / sums[, "squares"], 1, na.rm = TRUE) + least_vamp_error
  slowness <- log1p(sqrt(sum((1 / errors - 1)^2)))
  list(score = faster_weight * sum(log(errors)) - slowness, slowness = slowness,
       is_deterministic = all(sums[, "errors"] < deterministic_share * pmin(sums[, "steps"],
                                                                            sums[, "squares"])),
       functions = function() {
         best <- canonical_pairs(whole, ridge, vamp_functions)
         feature_expansion(nystrom, best$right, -request$center * crossprod(best$right,
                                                                             best$next_mean))
       }, errors = errors)
}

# A difference in slowness below this is chance, or of no consequence.
vamp_margin <- function(pairs) {
  0.005 + 30 / length(pairs$from)
}

# The best multiple of the free bandwidths of the `requested` kernel, with its vamp_trial().
best_vamp_width <- function(requested, pairs, request) {
  start <- resolve_on(requested, pairs$states)
  search <- function(factors, objective) {
    tune_width(start, free_leaves(requested), objective, factors, 1 / length(pairs$from),
               function(last, misses) misses == 2L)
  }
  trial <- remember_last(function(kernel) vamp_trial(kernel, pairs, request))
  widest <- search(widest_factor, trial)
  if (widest$is_deterministic) widest else search(narrowing_factors, trial)
}

max_vamp_rows <- 8192L
# More columns than this are always seen through a view.
max_plain_columns <- 64L

# The view that the kernel is to have, or NULL for the columns as they are. It is the one with most
# directions that costs the slowest functions nothing.
choose_view <- function(series, request) {
  row_lag <- lag_in_rows(series, request$lag)
  view <- slow_directions(series, row_lag, request$control)
  if (is.null(view[["counts"]])) {
    return(view)
  }
  all <- ncol(view$loadings)
  counts <- unique(c(view$counts[2^(0:2)], max(view$counts), all))
  counts <- counts[!is.na(counts)]
  views <- lapply(counts, function(count) {
    if (count < all || length(view$columns) > max_plain_columns) c(view, list(count = count))
  })
  if (length(views) == 1L) {
    return(views[[1L]])
  }
  pairs <- series_pairs(series, single_row, row_lag, 1L)
  pairs <- some_pairs(pairs, held_rows(pairs, max_vamp_rows), row_lag)
  slowness <- numeric(length(views))
  for (i in order(counts != max(view$counts))) {
    seen <- replace(pairs, "states", list(view_states(views[[i]], pairs$states)))
    best <- best_vamp_width(kernel_gaussian(), seen, request)
    if (best$is_deterministic && counts[i] == max(view$counts)) {
      return(views[[i]])
    }
    slowness[i] <- best$slowness
  }
  # Directions in which nothing was found must earn their place.
  slowness <- slowness - 2 * vamp_margin(pairs) * (counts > max(view$counts))
  views[[max(which(slowness >= max(slowness) - vamp_margin(pairs)))]]
}
