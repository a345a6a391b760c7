# How long a series remembers, in rows: the mean lag of its autocorrelations, 2 sum(k rho_k) over
# 1 + 2 sum(rho_k). A block of length L misses the share memory / L of a mean's variance. It is the
# largest over the leading columns and their absolute deviations, which carry a changing spread.
series_memory <- function(sample) {
  rows <- seq_len(min(nrow(sample$values), 20000L))
  values <- one_hot(select_columns(list(values = sample$values[rows, , drop = FALSE],
                                        columns = sample$columns),
                                   seq_len(min(ncol(sample$values), 8L))))
  max(apply(values[, seq_len(min(ncol(values), 8L)), drop = FALSE], 2L, function(column) {
    # Ranks, because a bounded kernel takes little notice of outliers.
    ranks <- rank(column)
    max(column_memory(ranks), column_memory(abs(ranks - mean(ranks))))
  }))
}

column_memory <- function(values) {
  n <- length(values)
  if (n < 8L || all(values == values[1L])) {
    return(0)
  }
  model <- stats::ar(values, order.max = min(n %/% 8L, 8L), method = "burg")
  if (model$order == 0L) {
    return(0)
  }
  if (!all(is.finite(model$ar)) || min(Mod(polyroot(c(1, -model$ar)))) < 1 + 1e-8) {
    return(n)
  }
  correlations <- stats::ARMAacf(model$ar, lag.max = n)[-1L]
  min(abs(2 * sum(seq_len(n) * correlations) / (1 + 2 * sum(correlations))), n)
}
