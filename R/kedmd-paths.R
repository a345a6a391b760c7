# Runs a forecaster forwards. A history is a matrix with a row for each path, which holds its last
# observations as its model's treatment leaves them, newest first.

# A row of `record(observations, means)` for each step past the origin's trajectory. Both have a
# row for each path: the observation drawn, and its mean given the path's previous step, one-hot.
# The `purpose` is one of
#   "simulation"  independent paths from R's generator, on the values that the series can take
#   "interval"    fixed paths, whose noise is centred at each step to cut the Monte Carlo error
#   "mean"        as those, under the fitted models alone: their errors would bias the mean outwards
#   "first"       for the means of one step, which need no noise
run_paths <- function(forecaster, origin, steps, paths, purpose, record) {
  uniform <- if (purpose == "simulation") stats::runif else fixed_uniform()
  every <- origin$lag %/% forecaster$stride
  gap <- (nrow(origin$values) - origin$start) %/% forecaster$stride
  values <- to_basis(origin$values, forecaster[["basis"]])
  levels <- if (purpose == "simulation") uniform(paths) else (seq_len(paths) - 0.5) / paths
  groups <- path_groups(forecaster, values, origin$start, levels, steps * origin$lag)
  # The raw estimator has no distribution in its means.
  is_modelled <- !purpose %in% c("first", if (forecaster$is_raw) "mean")
  chance <- list(uniform = uniform, purpose = purpose,
                 distributions = if (is_modelled) error_distributions(forecaster$pool),
                 doubts = if (purpose == "simulation") ceiling(2 * error_draws * uniform(paths)) else seq_len(paths))
  newest <- values[rep(origin$start, paths), , drop = FALSE]
  size <- max(abs(values), abs(forecaster$pool$errors), 1, na.rm = TRUE)
  records <- vector("list", steps)
  for (step in seq_len(gap + steps * every)) {
    row <- origin$start + step * forecaster$stride
    drawn <- draw_step(forecaster, groups, row, newest, chance)
    if (!isTRUE(max(abs(drawn$draw)) < 1e30 * size)) {
      abort("The paths diverge by step {step}: the fitted dynamics are unstable.", kind = "numerical")
    }
    if (step <= gap) drawn$draw <- with_observed(drawn$draw, values, row)
    groups <- lapply(groups, extend_history, drawn$draw - (step > gap) * drawn$passing, row)
    newest <- drawn$draw[, seq_len(ncol(values)), drop = FALSE]
    if (step > gap && (step - gap) %% every == 0L) {
      records[[(step - gap) %/% every]] <- record(
        as_observations(forecaster, newest, drawn$rest, purpose == "simulation"),
        as_observations(forecaster, drawn$means[, forecaster$source <= ncol(values), drop = FALSE])
      )
    }
  }
  do.call(rbind, records)
}

as_observations <- function(forecaster, values, rest = NULL, snap = FALSE) {
  if (is.null(forecaster[["basis"]])) {
    return(values)
  }
  confine(from_basis(values, forecaster$basis) + rest %||% 0, forecaster$supports, snap)
}

# The paths of each treatment: their `rows`, `history`, its seasonal `pattern`, and its `members`, each
# with the `paths` among those rows that it serves. The `levels` place the paths among the models.
path_groups <- function(forecaster, values, start, levels, ahead) {
  models <- forecaster$models
  weights <- vapply(models, `[[`, 0, "weight")
  own <- draw_in_order(log(weights), levels)$position
  known <- matrix(apply(values[seq_len(start), , drop = FALSE], 2L, bridge_gaps), start)
  depth <- start - max(0L, which(!stats::complete.cases(known)))
  is_served <- vapply(models, `[[`, 0, "needs") <= depth
  own[!is_served[own]] <- which(is_served & weights == 0)[1L]
  treatments <- lapply(models, `[[`, "treatment")
  kinds <- vapply(treatments, function(treatment) Position(function(other) identical(other, treatment), treatments), 0L)
  lapply(unname(split(seq_along(own), kinds[own])), function(rows) {
    treatment <- treatments[[own[rows[1L]]]]
    members <- do.call(c, lapply(unname(split(seq_along(rows), own[rows])), function(paths) {
      lapply(models[[own[rows[paths[1L]]]]]$members, c, list(paths = paths))
    }))
    pattern <- treatment_pattern(treatment, to_scale(values, treatment$scale), ahead)
    treated <- to_scale(known, treatment$scale) - pattern[seq_len(start), , drop = FALSE]
    history <- histories(treated, start, depth, max(vapply(members, `[[`, 0, "span")))
    list(rows = rows, scale = treatment$scale, pattern = pattern, members = members,
         history = history[rep(1L, length(rows)), , drop = FALSE])
  })
}

# A group's `means` for the observations up to this `row`, and the same with the errors of their
# estimates. A path keeps its own draw of those, which its `doubts` name, from step to step.
group_means <- function(group, row, width, doubts) {
  means <- doubtful <- noise <- passing <- matrix(0, length(group$rows), width)
  for (member in group$members) {
    paths <- member$paths
    values <- member_values(member, group$history[paths, , drop = FALSE])
    columns <- member$columns[member$gives]
    own <- doubts[group$rows[paths]]
    draws <- length(member$columns) + 1L + outer(own %/% 2L, columns, `+`) %% error_draws
    by_path <- function(values) rep(values[member$gives], each = length(paths))
    noise[paths, columns] <- by_path(member[["recent_noise"]] %||% member$noise)
    passing[paths, columns] <- 1 - member[["feedback"]] %||% 1
    errors <- (-1)^own * values[cbind(seq_along(paths), as.vector(draws))] * by_path(member$noise)
    most <- if (is.null(member[["largest_step"]])) Inf else {
      abs(group$history[paths, columns]) + by_path(member$largest_step)
    }
    means[paths, columns] <- pmin.int(pmax.int(values[, member$gives], -most), most)
    doubtful[paths, columns] <- pmin.int(pmax.int(values[, member$gives] + errors, -most), most)
  }
  untreated <- function(values) {
    if (is.null(group$scale)) values else from_scale(shift_columns(values, group$pattern[row, ]), group$scale, noise)
  }
  list(means = untreated(means), doubtful = untreated(doubtful), passing = passing)
}

# The `means` of each path's next observations, a `draw` of them, and the `rest` beyond any basis.
draw_step <- function(forecaster, groups, row, newest, chance) {
  source <- forecaster$source
  numeric <- forecaster$numeric
  by_group <- lapply(groups, group_means, row, length(source), chance$doubts)
  sorted <- order(unlist(lapply(groups, `[[`, "rows")))
  field <- function(name) do.call(rbind, lapply(by_group, `[[`, name))[sorted, , drop = FALSE]
  means <- field("means")
  centres <- if (chance$purpose %in% c("mean", "first")) means else field("doubtful")
  draw <- matrix(0, nrow(means), length(numeric))
  draw[, numeric] <- centres[, numeric[source]]
  pool <- forecaster$pool
  now <- list(means = means, newest = newest, states = if (forecaster$is_raw) {
    history_states(groups[[1L]]$history, ncol(newest), forecaster$differences)
  })
  drawn <- if (chance$purpose != "first") draw_noise(pool, chance$distributions, now, chance$uniform)
  if (!is.null(drawn)) {
    if (chance$purpose != "simulation") drawn$noise <- shift_columns(drawn$noise, -colMeans(drawn$noise))
    drawn$noise <- drawn$noise * noise_sizes(means, pool$growth)
    draw[, numeric] <- draw[, numeric] + drawn$noise
  }
  for (j in which(!numeric)) {
    draw[, j] <- draw_codes(project_to_simplex(means[, source == j, drop = FALSE]),
                            chance$uniform(nrow(means)))
  }
  both <- lapply(list(means = means, draw = draw), undo_differences, groups[[1L]]$history, ncol(newest),
                 forecaster$differences)
  if (is.null(forecaster[["basis"]])) {
    both$draw <- confine(both$draw, forecaster$supports, chance$purpose == "simulation")
    if (all(numeric)) both$means <- confine(both$means, forecaster$supports, snap = FALSE)
  }
  passing <- if (all(numeric)) field("passing") * drawn$noise %||% 0 else 0
  c(both, list(rest = pool$rest[drawn$rows, , drop = FALSE], passing = passing))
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

# Across a gap, what was observed up to this `row` takes the place of the `draw`.
with_observed <- function(draw, values, row) {
  observed <- as.vector(t(values[row + 1L - seq_len(ncol(draw) %/% ncol(values)), , drop = FALSE]))
  seen <- which(!is.na(observed))
  draw[, seen] <- rep(observed[seen], each = nrow(draw))
  draw
}

extend_history <- function(group, draw, row) {
  draw <- draw[group$rows, , drop = FALSE]
  if (!is.null(group$scale)) draw <- shift_columns(to_scale(draw, group$scale), -group$pattern[row, ])
  group$history <- cbind(draw, group$history)[, seq_len(ncol(group$history)), drop = FALSE]
  group
}
