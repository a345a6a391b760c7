# Trajectories that never meet. A function that tells them apart has the eigenvalue 1, but a smooth
# kernel and a ridge only come near that.

# Fewer pairs may be stray ones.
least_component_pairs <- 10L
max_invariant_modes <- 20L

# The leading modes whose eigenfunctions have a level that no pair crosses, and do not decay beside
# it.
invariant_modes <- function(model, design, control) {
  modes <- utils::head(nonstationary_modes(model, design), max_invariant_modes)
  values <- model$koopman$values[modes]
  modes <- modes[Im(values) == 0 & Re(values) > least_slow_modulus]
  if (length(modes) == 0L) {
    return(integer())
  }
  functions <- expansion_columns(modes_expansion(koopman_modes(model, modes)), seq_along(modes))
  rows <- held_rows(design, max_scored_rows)
  at <- function(states) evaluate_expansion(functions, design$points[states[rows], , drop = FALSE])
  starts <- at(design$from)
  ends <- at(design$to)
  cuts <- vapply(seq_along(modes), function(j) {
    uncrossed_level(starts[, j], ends[, j], Re(model$koopman$values[modes[j]]))
  }, 0)
  found <- which(!is.na(cuts))
  if (length(found) == 0L) {
    return(integer())
  }
  crossings <- over_chunks(design, partial(part_crossings, expansion_columns(functions, found),
                                           cuts[found]),
                           `+`, "Looking for crossings", control)
  modes[found[crossings == 0]]
}

# The middle of the widest gap between the pairs' values, or NA. The gap must pass
# half its standard deviation. And the two sides must not be drawing together as the eigenvalue
# says, as slow deterministic runs do.
uncrossed_level <- function(starts, ends, eigenvalue) {
  sorted <- order(pmin(starts, ends))
  reached <- cummax(pmax(starts, ends)[sorted])
  inner <- seq_len(max(length(sorted) - 2L * least_component_pairs + 1L, 0L)) +
    least_component_pairs - 1L
  gaps <- pmin(starts, ends)[sorted][inner + 1L] - reached[inner]
  if (max(gaps, 0) <= stats::sd(starts) / 2) {
    return(NA_real_)
  }
  level <- reached[inner[which.max(gaps)]] + max(gaps) / 2
  apart <- function(values) mean(values[starts > level]) - mean(values[starts < level])
  closing <- 1 - apart(ends) / apart(starts)
  if (closing <= max(1 - eigenvalue, 0) / 2 + 1 / length(starts)) level else NA_real_
}

part_crossings <- function(part, functions, levels) {
  sum_batches(length(part$from), function(rows) {
    is_above <- function(states) {
      shift_columns(evaluate_expansion(functions, part$points[states[rows], , drop = FALSE]),
                    -levels) > 0
    }
    list(colSums(is_above(part$from) != is_above(part$to)))
  })[[1L]]
}
