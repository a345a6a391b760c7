# The block bootstrap of ratios of sums over pairs.

bootstrap_draws <- 999L

# An eigenfunction's residuals are nearly martingale differences, so only overlap links pairs.
bootstrap_blocks <- function(n, overlap) {
  block_count(new_rows(count = n, dependence = overlap), min(8, n), 200)
}

part_blocks <- function(part, count) {
  equal_blocks(part$total, count, part$before + held_rows(part))
}

# How often each resample (row) draws each block, less 1.
block_excess <- function(count) {
  drawn <- ceiling(count * uniforms(bootstrap_draws * count, 1L))
  cells <- seq_len(bootstrap_draws) + bootstrap_draws * (drawn - 1)
  matrix(tabulate(cells, bootstrap_draws * count) - 1, bootstrap_draws)
}

# For 0 and each of the rising `steps`, the sums by block of weight times eta(start) times xi(the
# state that much later), over the `pairs` that go on so long. `fit` has the settings.
mode_covariances <- function(model, design, modes, steps, fit) {
  functions <- bind_expansions(list(modes_expansion(density_modes(model, modes)),
                                    modes_expansion(koopman_modes(model, modes))))
  count <- bootstrap_blocks(row_count(design), pair_dependence(fit, max(steps)))
  sums <- over_chunks(design, partial(part_covariances, functions, steps, count), add_lists,
                      "Resampling blocks", fit$request$control)
  held <- sums[[1L]] > 0L
  structure(lapply(sums[-1L], function(by_block) as_complex(by_block[held, , drop = FALSE])),
            pairs = sum(sums[[1L]]))
}

# The pairs in each block come first.
part_covariances <- function(part, functions, steps, count) {
  later <- do.call(cbind, lapply(c(0L, steps), later_states, design = part))
  usable <- which(!is.na(later[, ncol(later)]))
  blocks <- part_blocks(part, count)
  sums <- if (length(usable) > 0L) {
    sum_batches(length(usable), function(batch) {
      rows <- usable[batch]
      states <- distinct_rows(later[rows, , drop = FALSE])
      values <- evaluate_expansion(functions, part$points[states$rows, , drop = FALSE])
      pairs <- list(from = states$at[, 1L], weights = part$weights[rows], blocks = blocks[rows])
      lapply(seq_len(ncol(later)), function(side) {
        .Call(C_block_covariances, values, c(pairs, list(later = states$at[, side])), count)
      })
    })
  }
  c(list(as.double(tabulate(blocks[usable], count))),
    sums %||% rep(list(matrix(0, count, ncol(functions$coefficients) / 2)), ncol(later)))
}

# Resamples by modes. With eta and xi held fixed, an eigenvalue is the ratio of the covariances one
# step apart and at one time, the second with the ridge's share; for dual eigenfunctions that
# denominator is 1. Attributes give the number of `blocks`, the `eigengap_factor`, and as
# `others` a list of the eigenvalues without the ridge.
bootstrap_eigenvalues <- function(model, design, modes, fit) {
  sums <- mode_covariances(model, design, modes, 1L, fit)
  blocks <- nrow(sums[[1L]])
  excess <- block_excess(blocks)
  draws <- shift_columns(excess %*% sums[[2L]], model$koopman$values[modes]) /
    (1 + excess %*% sums[[1L]])
  structure(draws, blocks = blocks, eigengap_factor = eigengap_factor(model$koopman, modes, draws),
            others = list(colSums(sums[[2L]]) / colSums(sums[[1L]])))
}

# First order fails as an eigenvalue's error nears the distance to its neighbour, which then moves
# with it. This is the factor, up to 2, by which that widens its interval.
eigengap_factor <- function(koopman, modes, draws) {
  values <- koopman$values
  gaps <- vapply(modes, function(mode) {
    min(Mod(values - values[mode])[-c(mode, which(koopman$position == 0L))], Inf)
  }, 0)
  1 + pmin(8 * resampled_errors(draws, values[modes])^2 / gaps^2, 1, na.rm = TRUE)
}

resampled_errors <- function(draws, values) {
  sqrt(colMeans(Mod(shift_columns(draws, -values))^2))
}

# Few blocks understate the spread, as a normal quantile does Student's.
few_blocks_inflation <- function(count, level) {
  sqrt(count / (count - 1)) * stats::qt((1 + level) / 2, count - 1) / stats::qnorm((1 + level) / 2)
}

# Over irregular times, the resamples are carried to even steps along the tangent of that map.
mode_intervals <- function(values, draws, level, fit) {
  intervals <- eigenvalue_intervals(values, draws, level, step_time(fit))
  if (is.null(series_grid(fit$series)$gaps)) {
    return(intervals)
  }
  even <- even_eigenvalues(values, fit)
  slopes <- (even_eigenvalues(values + 1e-6, fit) - even) / 1e-6
  draws[] <- shift_columns(scale_columns(shift_columns(draws, -values), slopes), even)
  carried <- function(own) even + slopes * (own - values)
  attr(draws, "others") <- lapply(attr(draws, "others"), carried)
  cbind(intervals[1:2], eigenvalue_intervals(even, draws, level, step_time(fit))[-(1:2)])
}

eigenvalue_intervals <- function(values, draws, level, step) {
  inflation <- attr(draws, "eigengap_factor") * few_blocks_inflation(attr(draws, "blocks"), level)
  changes <- scale_columns(shift_columns(draws, -values), inflation)
  # An interval reaches round the eigenvalue and the others that it might have been.
  ends <- function(part) {
    around <- function(centre) {
      column_quantiles(part(shift_columns(changes, centre)), c(1 - level, 1 + level) / 2)
    }
    all <- lapply(c(list(values), attr(draws, "others")), around)
    extreme <- function(pick, end) {
      do.call(pick, c(lapply(all, function(ends) ends[end, ]), na.rm = TRUE))
    }
    rbind(extreme(pmin, 1L), extreme(pmax, 2L))
  }
  corners <- ends(Re) + 1i * ends(Im)
  turn <- function(draws) scale_columns(draws, exp(-1i * Arg(values)))
  # Along the eigenvalue's own direction, a resample can pass through zero.
  moduli <- ends(function(draws) Mod(draws) * (Re(turn(draws)) > 0))
  angles <- ends(function(draws) scale_columns(Arg(turn(draws)), Im(values) > 0))
  angles <- pmin(pmax(shift_columns(angles, Arg(values)), 0), pi)
  list2DF(list(
    eigenvalue_lwr = corners[1L, ], eigenvalue_upr = corners[2L, ],
    period_lwr = 2 * pi * step / angles[2L, ], period_upr = 2 * pi * step / angles[1L, ],
    timescale_lwr = decay_times(moduli[1L, ], step), timescale_upr = decay_times(moduli[2L, ], step)
  ))
}
