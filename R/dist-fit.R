threshold_targets <- function(marginal, column, design) {
  new_targets(partial(threshold_indicators, column, marginal$thresholds, marginal$shares), design)
}

# About how many rows inform the law at one input.
local_rows <- function(rows, df) {
  max(rows / max(df, 1), 5)
}

# Blends the direct embedding with one of standardised residuals, and calibrates the blend, all by
# leave-one-out. `optimism` is the share by which tuned bandwidths have flattered those errors.
tuned_law <- function(path, column, support, optimism, range) {
  design <- path$design
  y <- design$y$values[, column]
  weights <- design$weights
  levels <- threshold_levels(threshold_count(row_count(design)))
  direct <- new_marginal(y, weights, levels, steps = !is.null(support$values))
  direct <- c(direct, fit_stages(path, list(threshold_targets(direct, column, design)))[[1L]])
  law <- list(support = support, direct = direct, mix = 1, raw_levels = law_levels,
              rows = local_rows(effective_count(path$rows), direct$df))
  fitted <- if (length(unique(y)) > 2L && length(y) >= 10L) {
    fit_residual(path, column, levels, range)
  }
  law$residual <- fitted$residual

  rows <- path$scored
  state_at <- function(rows) {
    held_out_state(law, smoother_rows(path, column, rows), lapply(fitted$placed, `[`, rows))
  }
  state <- state_at(rows)
  if (!is.null(law$residual)) {
    # Fewer rows are enough to choose among five mixes.
    few <- rows[spread_rows(length(rows), 3000L)]
    law$mix <- best_mix(if (length(few) < length(rows)) state_at(few) else state, y[few],
                        weights[few])
  }
  if (law$mix == 1) law$residual <- NULL
  state <- with_mix(state, law$mix)
  law$raw_levels <- state$raw_levels <-
    calibrated_levels(state, y[rows], weights[rows], effective_count(path$rows), optimism)
  law$scores <- state_scores(state, y[rows], weights[rows])
  law
}

threshold_count <- function(rows) {
  round(min(max(4 * rows^0.25, 12), 40))
}

# Regressions of each of some centred targets on the inputs, at its own lambda.
fit_stages <- function(path, groups) {
  lapply(tune_regressions(path, groups), function(tuned) {
    c(tuned["expansion"], tuned$regression$operator[c("lambda", "filtered", "df")])
  })
}

# Training rows that are each left out in turn: their `points`, one column of their `y`, the weight
# that is `left_out` with each, and `influence(stage)`, as from operator_influence().
left_out_rows <- function(design, column, rows, left_out, influence) {
  list(points = design_points(design, rows), y = design$y$values[rows, column],
       left_out = left_out[rows], influence = influence)
}

smoother_rows <- function(path, column, rows) {
  left_out_rows(path$design, column, rows, path$rows$left_out, function(stage) {
    path$unit_leverages()[rows, match(stage$lambda, path$lambda)]
  })
}

# A row that a fit interpolates has leverage 1, and no closed form.
loo_slack <- function(leverages) {
  pmax(1 - leverages, 1e-9)
}

# The state at left_out_rows(). `placed` is their held_out_places(), if that is at hand.
held_out_state <- function(law, rows, placed = held_out_places(law$residual, rows)) {
  estimates <- function(stage, values, left_out) {
    held_out(evaluate_expansion(stage$expansion, rows$points), indicators(stage, values),
             left_out * rows$influence(stage))
  }
  residual <- law$residual
  if (!is.null(residual)) {
    # Each threshold is some row's error, which rounding must not move past it.
    errors <- (rows$y - placed$location) / placed$scale - 1e-9
    shape <- estimates(residual$shape, errors, placed$left_out)
    residual <- list(location = placed$location, scale = placed$scale,
                     shape = threshold_state(residual$shape, shape))
  }
  new_state(law, estimates(law$direct, rows$y, rows$left_out), residual)
}

with_mix <- function(state, mix) {
  state$mix[] <- mix
  if (mix == 1) state["residual"] <- list(NULL)
  state
}

# The loss on the scale of ranks counts too: it is the one that notices a smeared point mass.
best_mix <- function(state, y, weights) {
  levels <- 1:19 / 20
  sorted <- sort(y)
  ranks <- function(values) {
    values[] <- findInterval(values, sorted) + findInterval(values, sorted, left.open = TRUE)
    values
  }
  mixes <- 0:4 / 4
  losses <- vapply(mixes, function(mix) {
    quantiles <- state_quantiles(with_mix(state, mix), levels)
    sum(weights * pinball_losses(y, quantiles, levels)) *
      sum(weights * pinball_losses(ranks(y), ranks(quantiles), levels))
  }, 0)
  # With few rows the losses cannot tell the parts apart, and an even blend is safest.
  mixes[which.min(losses * (1 + 20 * (mixes - 0.5)^2 / length(y)))]
}

# The levels at which the held-out laws really cover each of `law_levels`. Imaginary rows that are
# already calibrated steady the answer in small samples, and Student's quantiles allow for a spread
# that is itself estimated.
calibrated_levels <- function(state, y, weights, rows, optimism) {
  trust <- rows / (rows + 100)
  shares <- trust * pit_shares(state_pit(state, y), weights, law_levels) + (1 - trust) * law_levels
  wanted <- stats::pnorm(stats::qt(law_levels, max(rows / 2, 2)) * (1 + optimism / 2))
  stats::approx(shares, law_levels, wanted, rule = 2L, ties = "ordered")$y
}

state_scores <- function(state, y, weights) {
  levels <- (1:50 - 0.5) / 50
  losses <- pinball_losses(y, state_quantiles(state, levels), levels)
  covered <- pit_shares(state_pit(state, y), weights, c(0.025, 0.05, 0.25, 0.75, 0.95, 0.975))
  c(crps = 2 * stats::weighted.mean(losses, weights),
    stats::setNames(covered[4:6] - covered[3:1], paste0("coverage_", c(50, 90, 95))))
}
