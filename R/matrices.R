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
