# The autocorrelation time, in rows: the mean lag of its autocorrelations, 2 sum(k rho_k) over
# 1 + 2 sum(rho_k). A block of length L misses the share (this time) / L of a mean's variance. It is
# the largest over the first hundred columns and their absolute deviations, which carry a changing
# spread.
autocorrelation_time <- function(sample) {
  leading <- function(count, most) seq_len(min(count, most))
  sample <- varying_columns(rows_of(sample, leading(nrow(sample$values), 20000L)))
  values <- one_hot(select_columns(sample, leading(ncol(sample$values), 100L)))
  max(apply(values[, leading(ncol(values), 100L), drop = FALSE], 2L, function(column) {
    # Ranks, because a bounded kernel takes little notice of outliers.
    ranks <- rank(column)
    max(column_time(ranks), column_time(abs(ranks - mean(ranks))))
  }))
}

# A slow component under much noise shows only in the means of stretches.
column_time <- function(values) {
  means <- colMeans(matrix(utils::head(values, length(values) %/% 8L * 8L), 8L))
  max(autoregressive_time(values), 8 * autoregressive_time(means))
}

# From a Yule-Walker fit, whose order may reach a year of weeks.
autoregressive_time <- function(values) {
  n <- length(values)
  if (n < 8L || all(values == values[1L])) {
    return(0)
  }
  correlations <- as.vector(stats::acf(values, min(n %/% 4L, 60L), plot = FALSE)$acf)
  fits <- stats::acf2AR(correlations)
  order <- which.min(c(0, cumsum(n * log(pmax(1 - diag(fits)^2, 1e-12)) + 4))) - 1L
  if (order == 0L) {
    return(0)
  }
  known <- correlations[1L + seq_len(order)]
  correlations <- c(known, stats::filter(numeric(n - order), fits[order, seq_len(order)],
                                         "recursive", init = rev(known)))
  min(abs(2 * sum(seq_len(n) * correlations) / (1 + 2 * sum(correlations))), n, na.rm = TRUE)
}
