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
