# The block bootstrap of ratios of sums over pairs.

bootstrap_draws <- 999L

# Each pair's block. An eigenfunction's residuals are nearly martingale differences, so blocks need
# only be long beside the `reach` over which pairs share observations.
bootstrap_blocks <- function(n, reach) {
  equal_blocks(n, min(max(n %/% max(n^(1 / 3), 4 * reach), 8), 200))
}

# How often each resample (row) draws each block, less 1.
block_excess <- function(count) {
  drawn <- ceiling(count * uniforms(bootstrap_draws * count, 1L))
  cells <- seq_len(bootstrap_draws) + bootstrap_draws * (drawn - 1)
  matrix(tabulate(cells, bootstrap_draws * count) - 1, bootstrap_draws)
}

# The complex expansion at each column of positions among the design's states, as a list. A state
# that several columns hold is evaluated once.
evaluate_at_states <- function(expansion, design, positions) {
  distinct <- unique(as.vector(positions))
  values <- evaluate_complex(expansion, design$points[distinct, , drop = FALSE])
  lapply(seq_len(ncol(positions)), function(j) values[match(positions[, j], distinct), , drop = FALSE])
}

# For each column of `later` states, the sums by block of weight times eta(start) times xi(later).
mode_covariances <- function(model, design, modes, later, blocks) {
  right <- modes_expansion(koopman_modes(model, modes))
  left <- modes_expansion(density_modes(model, modes))
  sums <- by_batches(length(design$from), function(rows) {
    densities <- design$weights[rows] * evaluate_complex(left, design_points(design, rows))
    values <- evaluate_at_states(right, design, later[rows, , drop = FALSE])
    products <- do.call(cbind, lapply(values, `*`, densities))
    rowsum(cbind(Re(products), Im(products)), blocks[rows])
  })
  sums <- as_complex(rowsum(sums, as.integer(rownames(sums))))
  lapply(seq_len(ncol(later)) - 1L, function(j) {
    sums[, j * length(modes) + seq_along(modes), drop = FALSE]
  })
}

# Resamples by modes, with the number of `blocks` as an attribute. With eta and xi held fixed, an
# eigenvalue is the ratio of the covariances one step apart and at one time, the second with the
# ridge's share; for dual eigenfunctions that denominator is 1.
bootstrap_eigenvalues <- function(model, design, modes, reach) {
  blocks <- bootstrap_blocks(length(design$from), reach)
  sums <- mode_covariances(model, design, modes, cbind(design$from, design$to), blocks)
  excess <- block_excess(max(blocks))
  draws <- shift_columns(excess %*% sums[[2L]], model$koopman$values[modes]) /
    (1 + excess %*% sums[[1L]])
  structure(draws, blocks = max(blocks))
}

# Few blocks understate the spread, as a normal quantile does Student's.
block_widening <- function(count, level) {
  sqrt(count / (count - 1)) * stats::qt((1 + level) / 2, count - 1) / stats::qnorm((1 + level) / 2)
}

eigenvalue_intervals <- function(values, draws, level, step) {
  changes <- shift_columns(draws, -values) * block_widening(attr(draws, "blocks"), level)
  draws <- shift_columns(changes, values)
  ends <- function(draws) column_quantiles(draws, c(1 - level, 1 + level) / 2)
  corners <- ends(Re(draws)) + 1i * ends(Im(draws))
  # Along the eigenvalue's own direction, a resample can pass through zero.
  turned <- scale_columns(draws, exp(-1i * Arg(values)))
  moduli <- ends(Mod(turned) * (Re(turned) > 0))
  angles <- pmin(pmax(shift_columns(ends(scale_columns(Arg(turned), Im(values) > 0)), Arg(values)), 0), pi)
  list2DF(list(
    eigenvalue_lwr = corners[1L, ], eigenvalue_upr = corners[2L, ],
    period_lwr = 2 * pi * step / angles[2L, ], period_upr = 2 * pi * step / angles[1L, ],
    timescale_lwr = decay_times(moduli[1L, ], step), timescale_upr = decay_times(moduli[2L, ], step)
  ))
}

# One row for each of `probs`.
column_quantiles <- function(values, probs) {
  quantiles <- vapply(seq_len(ncol(values)), function(j) {
    stats::quantile(values[, j], probs, names = FALSE, na.rm = TRUE)
  }, probs)
  matrix(quantiles, length(probs))
}
