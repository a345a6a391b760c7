# The fine scale of a learnt kernel, tuned on blocks of neighbouring rows, for what the low-rank
# regression leaves.

local_block_rows <- 64L
max_local_blocks <- 64L
# Each round finds the neighbours afresh, in the metric of the last.
local_rounds <- 2L
local_steps <- 6L

# This share of the mean risk keeps the quietest blocks from deciding for all.
quiet_risk <- 0.2

# Below this share of the squared errors, the neighbours are not worth their time.
min_local_gain <- 0.01

# The field `local` of the kernel, or NULL. `residuals(rows)` are those of the regression on `x`.
tune_local <- function(kernel, x, residuals, problem) {
  distinct <- ranked_observations(problem)
  rows <- problem$rows()
  if (length(distinct) < 4L * local_block_rows) {
    return(NULL)
  }
  start <- local_kernel(kernel)
  start$bandwidth <- local_start(start, x)
  best <- list(kernel = start)
  for (round in seq_len(local_rounds)) {
    objective <- neighbour_objective(best$kernel, x, distinct, residuals, rows)
    if (is.null(objective)) {
      return(NULL)
    }
    if (round == 1L) start$bandwidth <- start$bandwidth * block_radius(start, x, objective$blocks)
    space <- bandwidth_space(start, 1L, x, objective$count)
    best <- descend(space, objective, best$parts %||% list(ridge = -log(start_ridge)), local_steps)
    gain <- objective$null - best$value - determined_count(space, best$parts) - 1
    if (2 * gain / objective$count < min_local_gain * round / local_rounds) {
      return(NULL)
    }
  }
  stretch <- best$kernel$bandwidth / kernel$bandwidth
  list(stretch = replace(stretch, !is.finite(stretch), 1), noise = best$ridges)
}

# A column that does not matter to the broad shape may still matter to the detail. So this goes a
# quarter of the way back to bandwidths that treat all columns alike.
local_start <- function(kernel, x) {
  alike <- resolve_on(kernel_matern(), rows_of(x, spread_rows(nrow(x$values), max_warp_rows)))
  ratios <- alike$bandwidth / kernel$bandwidth
  kernel$bandwidth * replace(ratios, !is.finite(ratios), 1)^0.25
}

# The typical distance within a block.
block_radius <- function(kernel, x, blocks) {
  step <- replace(compile_kernel(kernel, x$columns)[[1L]], "profile", "root")
  radii <- vapply(blocks, function(block) .Call(C_median_entry, list(step), block$x), 0)
  if (any(radii > 0)) stats::median(radii[radii > 0]) else 1
}

# As block_objective(), on evenly spread runs of the k-d tree, with the `null` score of predicting
# 0.
neighbour_objective <- function(kernel, x, distinct, residuals, rows) {
  sorted <- distinct[tree_order(compile_kernel(kernel, x$columns), rows_of(x, distinct))]
  runs <- spread_rows(length(sorted) %/% local_block_rows, max_local_blocks)
  subsamples <- lapply(runs - 1L, function(run) {
    sorted[run * local_block_rows + seq_len(local_block_rows)]
  })
  taken <- unlist(subsamples)
  values <- residuals(taken)
  values <- values / nonzero_root(mean(rowSums(values^2)))
  place <- replace(integer(rows$count), taken, seq_along(taken))
  targets <- function(own) values[place[own], , drop = FALSE]
  objective <- block_objective(x, subsamples, list(targets), rows, list(center = FALSE), quiet_risk)
  if (!is.null(objective)) {
    objective$null <- sum(vapply(objective$blocks, function(block) {
      term <- block$terms[[1L]]
      term$share * log(sum(term$weights * term$targets^2) + term$floor)
    }, 0))
  }
  objective
}
