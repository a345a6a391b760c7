# Forecasts of many columns are made along a view's directions. A basis has their `origin` and
# `loadings`, and the `patterns` in the columns that a constant and each coordinate stand for. If
# they are fewer than the columns, the rest decays by its `persistence` at each step.

# So many rows for each column fix the directions well enough to forecast along them.
basis_rows <- 50L

# NULL if the columns are better forecast as they are.
view_basis <- function(view, series) {
  values <- series$values
  is_wide <- ncol(values) > max_plain_columns
  if (is.null(view) || !is_wide && nrow(values) < basis_rows * ncol(values)) {
    return(NULL)
  }
  count <- if (is_wide) min(view$count, max_plain_columns) else ncol(view$loadings)
  basis <- list(origin = view$origin, loadings = view$loadings[, seq_len(count), drop = FALSE])
  known <- values[stats::complete.cases(values), , drop = FALSE]
  design <- cbind(1, to_basis(known, basis))
  basis$patterns <- solve(crossprod(design), product(t(design), shift_columns(known, -view$origin)))
  if (count < ncol(values)) {
    rows <- distinct_starts(series, 1L, pool_size)
    basis$persistence <- 0
    rests <- lapply(0:1, function(step) basis_rest(values[rows + step, , drop = FALSE], basis))
    size <- max(abs(rests[[1L]]), .Machine$double.xmin)
    basis$persistence <- clamp(sum(rests[[1L]] / size * rests[[2L]] / size) /
                                 (sum((rests[[1L]] / size)^2) + tolerance_floor), 0:1)
  }
  basis
}

to_basis <- function(values, basis) {
  if (is.null(basis)) values else shift_columns(values, -basis$origin) %*% basis$loadings
}

from_basis <- function(values, basis) {
  shift_columns(cbind(1, values) %*% basis$patterns, basis$origin)
}

basis_rest <- function(values, basis) {
  if (!is.null(basis[["persistence"]])) values - from_basis(to_basis(values, basis), basis)
}

# The observations that a forecaster's `values` stand for, so many `steps` after the observation
# `last`. `drawn` are the rows of the pool that give the noise of any rest.
as_observations <- function(forecaster, values, last, steps, drawn = NULL, snap = FALSE) {
  basis <- forecaster[["basis"]]
  if (is.null(basis)) {
    return(values)
  }
  values <- from_basis(values, basis)
  if (!is.null(basis[["persistence"]])) {
    kept <- basis$persistence^steps
    values <- shift_columns(values, kept * basis_rest(last, basis))
    if (!is.null(drawn)) {
      values <- values + sqrt(1 - kept^2) * forecaster$pool$rest[drawn, , drop = FALSE]
    }
  }
  confine(values, forecaster$supports, snap)
}
