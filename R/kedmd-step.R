# One step of some paths: each model's mean, plus the error of that estimate, plus noise.

# A group's `means` for the observations up to this `row`; the same made `doubtful` by the draws of
# their error that `doubts` name; and the share of the noise that is `passing`, and stays out of the
# history.
group_means <- function(group, row, width, doubts) {
  means <- doubtful <- passing <- matrix(0, length(group$rows), width)
  for (member in group$members) {
    paths <- member$paths
    values <- member_values(member, group$history[paths, , drop = FALSE])
    columns <- member$columns[member$gives]
    by_path <- function(values) rep(values[member$gives], each = length(paths))
    own <- doubts[group$rows[paths]]
    draws <- length(member$columns) + 1L + outer(own %/% 2L, columns, `+`) %% error_draws
    errors <- (-1)^own * values[cbind(seq_along(paths), as.vector(draws))] * by_path(member$noise)
    most <- Inf
    if (!is.null(member[["largest_step"]])) {
      most <- abs(group$history[paths, columns]) + by_path(member$largest_step)
      passing[paths, columns] <- 1 - member$feedback
    }
    means[paths, columns] <- pmin.int(pmax.int(values[, member$gives], -most), most)
    doubtful[paths, columns] <- pmin.int(pmax.int(values[, member$gives] + errors, -most), most)
  }
  untreated <- function(values) {
    if (is.null(group$scale)) {
      return(values)
    }
    from_scale(shift_columns(values, group$pattern[row, ]), group$scale)
  }
  list(means = untreated(means), doubtful = untreated(doubtful), passing = passing)
}

# The `means` of each path's next observations, a `draw` of them, the part of it that is `passing`,
# and the `rows` of the pool that its noise is like.
draw_step <- function(forecaster, groups, row, newest, chance) {
  source <- forecaster$source
  numeric <- forecaster$numeric
  by_group <- lapply(groups, group_means, row, length(source), chance$doubts)
  sorted <- order(unlist(lapply(groups, `[[`, "rows")))
  field <- function(name) do.call(rbind, lapply(by_group, `[[`, name))[sorted, , drop = FALSE]
  means <- field("means")
  history <- groups[[1L]]$history
  drawn <- step_noise(forecaster$pool, chance, list(
    means = means, newest = newest,
    states = if (forecaster$is_raw) history_states(history, ncol(newest), forecaster$differences)
  ))
  centres <- if (chance$purpose %in% c("mean", "first")) means else field("doubtful")
  draw <- matrix(0, nrow(means), length(numeric))
  draw[, numeric] <- centres[, numeric[source]] + drawn$noise
  for (j in which(!numeric)) {
    draw[, j] <- draw_codes(project_to_simplex(means[, source == j, drop = FALSE]),
                            chance$uniform(nrow(means)))
  }
  both <- lapply(list(means = means, draw = draw), undo_differences, history, ncol(newest),
                 forecaster$differences)
  if (is.null(forecaster[["basis"]])) {
    both$draw <- confine(both$draw, forecaster$supports, chance$purpose == "simulation")
    if (all(numeric)) both$means <- confine(both$means, forecaster$supports, snap = FALSE)
  }
  passing <- if (all(numeric)) field("passing") * drawn$noise else 0
  c(both, list(rows = drawn[["rows"]], passing = passing))
}

step_noise <- function(pool, chance, now) {
  if (chance$purpose == "first") {
    return(list(noise = 0))
  }
  drawn <- draw_noise(pool, chance$distributions, now, chance$uniform)
  if (chance$purpose != "simulation") {
    drawn$noise <- shift_columns(drawn$noise, -colMeans(drawn$noise))
  }
  replace(drawn, "noise", list(drawn$noise * noise_sizes(now$means, pool$growth)))
}

# From the `upcoming` differences to the observations, both newest first.
undo_differences <- function(upcoming, history, width, differences) {
  if (differences == 0L) {
    return(upcoming)
  }
  back <- seq_len(differences)
  undo <- kronecker(-(-1)^back * choose(differences, back), diag(width))
  for (start in seq(ncol(upcoming) - width, 0L, by = -width)) {
    history <- cbind(upcoming[, start + seq_len(width), drop = FALSE] +
                       history[, seq_len(nrow(undo)), drop = FALSE] %*% undo, history)
  }
  history[, seq_len(ncol(upcoming)), drop = FALSE]
}
