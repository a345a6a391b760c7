# What a kedmd() is tuned for. `problem(rows)` gives the `folds` and `targets` of those pairs, and
# `effective` is the number of pairs that do not overlap.
transition_task <- function(pairs, series, window, hop, request) {
  reach <- window_span(window) + hop - 1
  problem <- function(rows) {
    weights <- as_weights(pairs$weights[rows], length(rows))
    part <- list(points = pairs$states$values, to = pairs$to[rows])
    newest <- part_outputs(part, seq_along(rows), seq_along(series$columns$units))
    successors <- list(values = newest, columns = series$columns)
    rules <- observation_targets(successors, weights, request$center)
    list(folds = pair_folds(pairs, pairs$states, rows, reach),
         targets = cached_targets(bind_targets(lapply(rules, new_targets, part)), length(rows)))
  }
  list(problem = problem, hop = hop, reach = reach, effective = effective_rows(pairs) / hop)
}

# Folds of positions among `rows`, which are spread over the pairs.
pair_folds <- function(pairs, states, rows, reach) {
  copies <- leave_out(rows_of(states, pairs$from[rows]), rows_of(states, pairs$to[rows]),
                      pairs$weights[rows])$group
  if (all(copies == 1L)) copies <- seq_along(rows)
  time_folds(copies, reach * length(rows) / row_count(pairs))
}

# Those of cme(), for the columns that vary.
observation_targets <- function(sample, weights, center) {
  varying <- which(colSums(sample$values != rep(sample$values[1L, ], each = length(weights))) > 0)
  if (length(varying) == 0L) {
    return(list(rule(constant_target, 1 - center)))
  }
  default_targets(sample, weights, center, unname(varying))
}

constant_target <- function(part, rows, value) {
  matrix(value, length(rows))
}

# Returns the `kernel`, a guess at `lambda`, and whether a bandwidth was `chosen`.
tune_kernel <- function(requested, pairs, task, request) {
  start <- resolve_on(requested, pairs$states)
  n <- row_count(pairs)
  is_free <- !is_resolved(requested) && n >= 2L * fold_count
  needs_guess <- is.null(request$lambda) && n > always_dense_rows
  if (!is_free && !needs_guess) {
    return(list(kernel = start, chosen = if (!is_resolved(requested)) "bandwidth"))
  }
  rows <- held_rows(pairs, min(max(n %/% 8L, 5000L), 100000L))
  states <- rows_of(pairs$states, pairs$from[rows])
  problem <- c(task$problem(rows), list(states = states, max_pivots = 256L,
                                        weights = as_weights(pairs$weights[rows], length(rows))))
  best <- search_width(requested, start, problem, request, function(risks) min(rowMeans(risks)))
  list(kernel = best$kernel,
       lambda = best$lambda[which.min(rowMeans(best$risks))] * length(rows) / n,
       chosen = if (is_free) "bandwidth")
}

widest_factor <- 8

# Tries multiples of the free bandwidths of `start`, `step` apart, for the least `score(risks)`.
# It narrows from the widest until `patience` steps in a row gain no more than chance would.
search_width <- function(requested, start, problem, settings, score, step = 2, patience = 2L) {
  free <- which(vapply(kernel_leaves(requested), lacks_bandwidth, NA))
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
