# Values are held within so many robust standard deviations of their median, so that no outlier
# rules a loss.
outlier_limits <- function(values, deviations = 6) {
  stats::median(values) + c(-1, 1) * deviations * .Call(C_column_spreads, values, 1L)$spreads
}

clamp <- function(values, limits) {
  pmin(pmax(values, limits[1L]), limits[2L])
}

clip_outliers <- function(values) {
  clamp(values, outlier_limits(values))
}

# For each column its outlier_limits(), and none for a factor.
column_limits <- function(sample, ...) {
  is_factor <- is_factor_column(sample$columns)
  lapply(seq_along(is_factor), function(j) {
    if (!is_factor[j]) outlier_limits(sample$values[, j], ...)
  })
}

clip_numeric_columns <- function(sample, limits = column_limits(sample)) {
  for (j in which(lengths(limits) > 0L)) {
    sample$values[, j] <- clamp(sample$values[, j], limits[[j]])
  }
  sample
}
