# What the figures of samples share.

max_plotted_rows <- 5000L

# Each level of a factor, or evenly spaced values over a numeric column and a margin around it.
column_grid <- function(sample, j, size, margin = 0) {
  levels <- sample$columns$levels[[j]]
  if (!is.null(levels)) {
    return(as.double(seq_along(levels)))
  }
  limits <- range(sample$values[, j])
  limits <- limits + c(-1, 1) * if (diff(limits) > 0) margin * diff(limits) else 1
  seq(limits[1L], limits[2L], length.out = size)
}

# Each column's median, or its most common level.
typical_row <- function(sample) {
  is_factor <- is_factor_column(sample$columns)
  vapply(seq_along(is_factor), function(j) {
    values <- sample$values[, j]
    if (is_factor[j]) which.max(tabulate(values)) else stats::median(values)
  }, 0)
}
