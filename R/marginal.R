# The weighted law of one variable, with thresholds near `levels` at which to estimate its
# conditional distribution function:
#   levels, values  the broken line that is its quantile function
#   thresholds      observed values, short of the largest
#   shares          its distribution function at them
# With `steps` the quantile function jumps between observed values. Otherwise it joins them, and
# stays flat only at ties.
new_marginal <- function(values, weights, levels, steps = FALSE) {
  sorted <- order(values)
  last <- c(diff(values[sorted]) > 0, TRUE)
  distinct <- values[sorted][last]
  ends <- cumsum(weights[sorted])[last]
  ends <- ends / ends[length(ends)]
  starts <- c(0, ends[-length(ends)])
  inset <- if (steps) 0 else pmin(ends - starts, 1 / length(values)) / 2

  chosen <- seq_along(distinct)
  if (length(distinct) > length(levels) + 1L) {
    # The value before a tie is a threshold too, so that the tie's own mass is estimated.
    nearest <- findInterval(levels - 1e-9, ends) + 1L
    chosen <- sort(unique(c(nearest, nearest[duplicated(nearest)] - 1L)))
  }
  chosen <- chosen[chosen >= 1L & chosen < length(distinct)]
  list(
    levels = cummax(as.vector(rbind(starts + inset, ends - inset))),
    values = rep(distinct, each = 2L),
    thresholds = distinct[chosen],
    shares = ends[chosen]
  )
}

# Evenly spaced normal scores: closer together in the tails than even levels would be.
threshold_levels <- function(count) {
  stats::pnorm(seq(-1, 1, length.out = count) * stats::qnorm(1 - 0.3 / count))
}

# Centred, so that an uncentred fit falls back on the marginal law.
indicators <- function(marginal, values) {
  shift_columns(outer(values, marginal$thresholds, `<=`), -marginal$shares)
}

# Values within six robust standard deviations of their median, so that no outlier rules a loss.
clip_outliers <- function(values) {
  reach <- 6 * .Call(C_column_spreads, values, 1L)$spreads
  centre <- stats::median(values)
  pmin(pmax(values, centre - reach), centre + reach)
}
