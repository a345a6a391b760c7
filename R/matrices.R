# Adds by[j] to column j; sweep() without its checks and copies.
shift_columns <- function(values, by) {
  values + rep(by, each = nrow(values))
}

scale_columns <- function(values, by) {
  values * rep(by, each = nrow(values))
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
