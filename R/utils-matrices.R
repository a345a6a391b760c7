# These three run on the tile engine. It is as fast with reference BLAS, and wakes no second pool of
# threads, which would spin against ours for many milliseconds.
product <- function(a, b) {
  .Call(C_product, a, b)
}

weighted_square <- function(values, weights) {
  .Call(C_weighted_square, values, weights)
}

definite_inverse <- function(square) {
  .Call(C_definite_inverse, square)
}

# Adds by[j] to column j; sweep() without its checks and copies.
shift_columns <- function(values, by) {
  values + down_columns(by, values)
}

# As rep(by, each = nrow(values)), which is several times slower.
down_columns <- function(by, values) {
  rep.int(by, rep.int(nrow(values), length(by)))
}

scale_columns <- function(values, by) {
  values * down_columns(by, values)
}

# One of the groups of `width` columns that stand side by side in a matrix.
column_group <- function(values, position, width) {
  values[, (position - 1L) * width + seq_len(width), drop = FALSE]
}

# Each column of `b` times all those of `a`, row by row.
row_tensor <- function(a, b) {
  a[, rep(seq_len(ncol(a)), ncol(b)), drop = FALSE] *
    b[, rep(seq_len(ncol(b)), each = ncol(a)), drop = FALSE]
}

# One row for each of `probs`.
column_quantiles <- function(values, probs, type = 7L) {
  quantiles <- vapply(seq_len(ncol(values)), function(j) {
    stats::quantile(values[, j], probs, names = FALSE, na.rm = TRUE, type = type)
  }, probs)
  matrix(quantiles, length(probs))
}

# Measured from the first row, so that the mean of a constant is exactly that constant.
weighted_means <- function(values, weights) {
  values[1L, ] + colSums(weights * shift_columns(values, -values[1L, ]))
}

clamp <- function(values, limits) {
  pmin(pmax(values, limits[1L]), limits[2L])
}

# Holds each of these `columns` between its own limits.
clamp_columns <- function(values, columns, lower, upper) {
  values[, columns] <- pmin.int(pmax.int(values[, columns], down_columns(lower, values)),
                                down_columns(upper, values))
  values
}

# Moved by whole periods into the one that starts at `from`.
wrap <- function(values, period, from = -period / 2) {
  (values - from) %% period + from
}

# The weighted means of columns, each on a circle unless its period is NA. Such a mean is in the
# period that starts at `from`.
circular_means <- function(values, weights, periods, from) {
  means <- colSums(weights * values)
  for (j in which(!is.na(periods))) {
    turns <- sum(weights * exp(2i * pi * values[, j] / periods[j]))
    means[j] <- wrap(Arg(turns) * periods[j] / (2 * pi), periods[j], from[j])
  }
  means
}

# Each column's normal scores: the normal quantiles of its ranks, which ties share. One sort serves
# all columns.
normal_scores <- function(values) {
  n <- nrow(values)
  sorted <- order(col(values), values, method = "radix")
  position <- rep.int(seq_len(n), ncol(values))
  starts <- which(position == 1L | c(TRUE, diff(values[sorted]) != 0))
  sizes <- diff(c(starts, length(values) + 1L))
  half_ranks <- stats::qnorm(seq_len(2L * n) / 2 / (n + 1))
  replace(values, sorted, rep.int(half_ranks[2L * position[starts] + sizes - 1L], sizes))
}

# Lowers each row by the one amount that leaves its positive part summing to 1.
project_to_simplex <- function(values) {
  active <- array(TRUE, dim(values))
  repeat {
    lowered <- values - (rowSums(values * active) - 1) / rowSums(active)
    if (!any(active & lowered < 0)) {
      return(lowered * active)
    }
    active <- active & lowered >= 0
  }
}

# One column is a plain vector.
shape_columns <- function(values, names) {
  if (ncol(values) == 1L) {
    return(as.vector(values))
  }
  dimnames(values) <- if (!is.null(names)) list(NULL, names)
  values
}

# The slopes of the nearest linear function of `inputs` to `fitted`.
linear_slopes <- function(inputs, fitted) {
  if (ncol(inputs) == 0L) {
    return(matrix(0, 0L, NCOL(fitted)))
  }
  inputs <- shift_columns(inputs, -weighted_means(inputs, 1 / nrow(inputs)))
  sizes <- apply(abs(inputs), 2L, max)
  scale <- ifelse(sizes > 0, 1 / sizes, 0)
  inputs <- scale_columns(inputs, scale)
  if (ncol(inputs) > nrow(inputs)) {
    norms <- sqrt(colSums(inputs^2) + 1e-4)
    inputs <- scale_columns(inputs, 1 / norms)
    return(scale / norms * crossprod(inputs,
                                     solve(tcrossprod(inputs) + diag(1e-4, nrow(inputs)), fitted)))
  }
  square <- crossprod(inputs)
  scale * solve(square + diag(1e-4 * diag(square) + 1e-8, ncol(inputs)), crossprod(inputs, fitted))
}
