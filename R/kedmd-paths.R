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
  every <- origin$lag %/% forecaster$stride
  gap <- (nrow(origin$values) - origin$start) %/% forecaster$stride
  values <- to_basis(origin$values, forecaster[["basis"]])
  chance <- new_chance(forecaster, paths, purpose)
  groups <- path_groups(forecaster, values, origin$start, chance$levels, steps * origin$lag)
  newest <- values[rep(origin$start, paths), , drop = FALSE]
  size <- max(abs(values), abs(forecaster$pool$errors), 1, na.rm = TRUE)
  records <- vector("list", steps)
  for (step in seq_len(gap + steps * every)) {
    row <- origin$start + step * forecaster$stride
    drawn <- draw_step(forecaster, groups, row, newest, chance)
    if (!isTRUE(max(abs(drawn$draw)) < 1e30 * size)) {
      abort("The paths diverge by step {step}: the fitted dynamics are unstable.",
            kind = "numerical")
    }
    if (step <= gap) drawn$draw <- with_observed(drawn$draw, values, row)
    groups <- lapply(groups, extend_history, drawn$draw - (step > gap) * drawn$passing, row)
    newest <- drawn$draw[, seq_len(ncol(values)), drop = FALSE]
    if (step > gap && (step - gap) %% every == 0L) {
      observed <- function(values, ...) {
        as_observations(forecaster, values, origin$values[origin$start, , drop = FALSE], step, ...)
      }
      records[[(step - gap) %/% every]] <- record(
        observed(newest, drawn$rows, purpose == "simulation"),
        observed(drawn$means[, forecaster$source <= ncol(values), drop = FALSE])
      )
    }
  }
  do.call(rbind, records)
}

# What is random in a run: its source `uniform(count)`, the `levels` that place each path among the
# models, which draw of the estimation error each keeps as its `doubts`, and the `distributions` of
# the noise.
new_chance <- function(forecaster, paths, purpose) {
  is_random <- purpose == "simulation"
  uniform <- if (is_random) stats::runif else fixed_uniform()
  # The raw estimator has no distribution in its means.
  is_modelled <- !purpose %in% c("first", if (forecaster$is_raw) "mean")
  list(purpose = purpose, uniform = uniform,
       levels = if (is_random) uniform(paths) else (seq_len(paths) - 0.5) / paths,
       doubts = if (is_random) ceiling(2 * error_draws * uniform(paths)) else seq_len(paths),
       distributions = if (is_modelled) error_distributions(forecaster$pool))
}

# The paths of each treatment: their `rows`, `history`, its seasonal `pattern`, and its `members`,
# each with the `paths` among those rows that it serves. The `levels` place the paths among the
# models.
path_groups <- function(forecaster, values, start, levels, ahead) {
  models <- forecaster$models
  weights <- vapply(models, `[[`, 0, "weight")
  own <- draw_in_order(log(weights), levels)$position
  known <- matrix(apply(values[seq_len(start), , drop = FALSE], 2L, bridge_gaps), start)
  depth <- start - max(0L, which(!stats::complete.cases(known)))
  is_served <- vapply(models, `[[`, 0, "needs") <= depth
  own[!is_served[own]] <- which(is_served & weights == 0)[1L]
  treatments <- lapply(models, `[[`, "treatment")
  kinds <- vapply(treatments, function(treatment) {
    Position(function(other) identical(other, treatment), treatments)
  }, 0L)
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

# Across a gap, what was observed up to this `row` takes the place of the `draw`.
with_observed <- function(draw, values, row) {
  observed <- as.vector(t(values[row + 1L - seq_len(ncol(draw) %/% ncol(values)), , drop = FALSE]))
  seen <- which(!is.na(observed))
  draw[, seen] <- rep(observed[seen], each = nrow(draw))
  draw
}

extend_history <- function(group, draw, row) {
  draw <- draw[group$rows, , drop = FALSE]
  if (!is.null(group$scale)) {
    draw <- shift_columns(to_scale(draw, group$scale), -group$pattern[row, ])
  }
  group$history <- cbind(draw, group$history)[, seq_len(ncol(group$history)), drop = FALSE]
  group
}
