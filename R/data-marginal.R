# The weighted distribution of one variable, with thresholds near `levels` at which to estimate its
# conditional distribution function:
#   levels, values  the broken line that is its quantile function
#   thresholds      observed values, short of the largest
#   shares          its distribution function at them
# With `steps` the quantile function jumps between observed values. Otherwise it joins them, stays
# flat only at ties, and has tails past them.
new_marginal <- function(values, weights, levels, steps = FALSE) {
  stairs <- staircase(values, weights)
  distinct <- stairs$distinct
  ends <- stairs$ends
  starts <- c(0, ends[-length(ends)])
  line <- list(levels = as.vector(rbind(starts, ends)), values = rep(distinct, each = 2L))
  cuts <- NULL
  if (!steps) {
    # Outliers get thresholds of their own, or every distribution with some tail would reach out to
    # them.
    cuts <- range(which(distinct == clamp(distinct, outlier_limits(values)))) - 1:0
    cuts <- cuts[cuts >= 1L & cuts < length(distinct)]
    inset <- outer(c(1, -1), pmin(ends - starts, 1 / length(values)) / 2)
    inset[c(2L * cuts, 2L * cuts + 1L)] <- 0
    line <- add_tails(cummax(line$levels + as.vector(inset)), line$values, stairs$sorted)
  }
  chosen <- choose_thresholds(stairs, levels, cuts)
  c(thin_line(line, chosen$thresholds), chosen)
}

# The values `sorted`, the `distinct` ones, and the `ends` of their steps in the distribution
# function.
staircase <- function(values, weights) {
  ranking <- order(values)
  sorted <- values[ranking]
  last <- c(diff(sorted) > 0, TRUE)
  ends <- cumsum(weights[ranking])[last]
  list(sorted = sorted, distinct = sorted[last], ends = ends / ends[length(ends)])
}

# The `thresholds` and `shares` of a marginal. The steps at the positions `also` are among them.
choose_thresholds <- function(stairs, levels, also = NULL) {
  count <- length(stairs$distinct)
  chosen <- seq_len(count)
  if (count > length(levels) + 1L) {
    # The value before a tie is a threshold too, so that the tie's own mass is estimated.
    nearest <- findInterval(levels - 1e-9, stairs$ends) + 1L
    chosen <- c(nearest, nearest[duplicated(nearest)] - 1L, also)
  }
  chosen <- sort(unique(chosen[chosen >= 1L & chosen < count]))
  list(thresholds = stairs$distinct[chosen], shares = stairs$ends[chosen])
}

# A distribution follows the marginal through at most about this many values, so its size is
# bounded.
max_knots <- 2000L

# Keeps the knots at the thresholds and the tails, at ties, and at levels that close up towards the
# ends.
thin_line <- function(line, thresholds) {
  count <- length(line$levels)
  if (count <= 2L * max_knots + 8L) {
    return(line)
  }
  levels <- (1 - cospi(seq(0, 1, length.out = max_knots))) / 2
  nearest <- line$values[pmin(findInterval(levels, line$levels) + 1L, count)]
  held <- line$values %in% c(nearest, thresholds, line$values[c(1:12, count - 0:11)])
  # With its neighbours, so that no mass is smeared into the gap beside a tie.
  tied <- which(diff(line$levels) > 2 / max_knots)
  held[pmin(pmax(outer(tied, -1:2, `+`), 1L), count)] <- TRUE
  lapply(line, `[`, held)
}

# A new value can pass the extremes of a sample. It does so exponentially, at the rate at which the
# outermost values thin out; ties at an end make that no distance at all.
add_tails <- function(levels, values, sorted) {
  n <- length(sorted)
  count <- min(ceiling(sqrt(n)), n - 1L)
  rate <- function(outer) stats::median(abs(diff(outer)) * seq_len(count)) / log(2)
  steps <- c(1, 2, 3, 5)
  shares <- c(exp(-steps[-4L]), 0)
  list(
    levels = c(levels[1L] * rev(shares), levels, 1 - (1 - levels[length(levels)]) * shares),
    values = c(sorted[1L] - rate(sorted[1L + 0:count]) * rev(steps), values,
               sorted[n] + rate(sorted[n - 0:count]) * steps)
  )
}

# Centred, so that an uncentred fit falls back on the marginal distribution. There are only so many
# distinct rows, and looking them up is several times faster than comparing.
indicators <- function(marginal, values, size = 1) {
  count <- length(marginal$thresholds)
  table <- shift_columns(outer(0:count, seq_len(count), `<`), -marginal$shares) / size
  table[findInterval(values, marginal$thresholds, left.open = TRUE) + 1L, , drop = FALSE]
}

# Evenly spaced normal scores: closer together in the tails than even levels would be.
threshold_levels <- function(count) {
  stats::pnorm(seq(-1, 1, length.out = count) * stats::qnorm(1 - 0.3 / count))
}
