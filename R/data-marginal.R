# The weighted distribution of one variable, with thresholds near `levels` at which to estimate its
# conditional distribution function:
#   levels, values  the broken line that is its quantile function
#   thresholds      observed values, short of the largest
#   shares          its distribution function at them
#   limits          where its tails have thinned to a hundredth of a row
# The line joins the observed values, and has tails past them. It crosses the stretch that each
# point of a discrete `support` stands for, and is otherwise flat only at point masses.
new_marginal <- function(values, weights, levels, support = NULL) {
  values <- clamp(values, tame_limits(values))
  stairs <- staircase(values, weights)
  distinct <- stairs$distinct
  ends <- stairs$ends
  starts <- c(0, ends[-length(ends)])
  # Outliers get thresholds of their own, or every row with some tail would reach out to them.
  cuts <- range(which(distinct == clamp(distinct, outlier_limits(values)))) - 1:0
  cuts <- cuts[cuts >= 1L & cuts < length(distinct)]
  cells <- cbind(distinct, distinct)
  inset <- pmin(ends - starts, 1 / length(values))
  if (is.null(support) || is_continuous(support)) {
    # Rounding makes small ties.
    is_mass <- distinct %in% support$bounds | stairs$counts >= max(5, 0.05 * length(values))
    inset[!is_mass] <- (ends - starts)[!is_mass]
  } else {
    cells <- support_cells(support, distinct)
    inset <- inset * 0.2
  }
  inset <- outer(c(1, -1), inset / 2)
  inset[c(2L * cuts, 2L * cuts + 1L)] <- 0
  line <- add_tails(cummax(as.vector(rbind(starts, ends) + inset)), cummax(as.vector(t(cells))),
                    stairs$sorted)
  chosen <- choose_thresholds(stairs, levels, cuts)
  c(thin_line(line[c("levels", "values")], chosen$thresholds), chosen, line["limits"])
}

# The range without wild values: up to three at each end, too few to show a tail, that lie over four
# times as far from the median as any other.
tame_limits <- function(values) {
  n <- length(values)
  if (n < 20L) {
    return(range(values))
  }
  ranks <- c(1:4, (n + 1L) %/% 2L, n - 3:0)
  sorted <- sort(values, partial = ranks)[ranks]
  vapply(list(sorted[1:4], sorted[9:6]), function(outer) {
    distances <- abs(outer - sorted[5L])
    outer[max(0L, which(distances[-4L] > 4 * distances[-1L] & distances[-1L] > 0)) + 1L]
  }, 0)
}

# The values `sorted`, the `distinct` ones with their `counts`, and the `ends` of their steps in the
# distribution function.
staircase <- function(values, weights) {
  ranking <- order(values)
  sorted <- values[ranking]
  last <- c(diff(sorted) > 0, TRUE)
  ends <- cumsum(weights[ranking])[last]
  list(sorted = sorted, distinct = sorted[last], ends = ends / ends[length(ends)],
       counts = diff(c(0L, which(last))))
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
  held <- line$values %in% c(nearest, thresholds, line$values[c(1:20, count - 0:19)])
  # With its neighbours, so that no mass is smeared into the gap beside a tie or a threshold.
  tied <- c(which(diff(line$levels) > 2 / max_knots), findInterval(thresholds, line$values))
  held[pmin(pmax(outer(tied, -1:3, `+`), 1L), count)] <- TRUE
  lapply(line, `[`, held)
}

# A new value can pass the extremes of a sample. It does so exponentially, at the rate at which the
# outermost values thin out; ties at an end make that no distance at all.
add_tails <- function(levels, values, sorted) {
  n <- length(sorted)
  count <- min(ceiling(sqrt(n)), n - 1L)
  rates <- vapply(list(sorted[1L + 0:count], sorted[n - 0:count]), function(outer) {
    max(stats::median(abs(diff(outer)) * seq_len(count)) / log(2), 0, na.rm = TRUE)
  }, 0)
  shares <- c(exp(-tail_steps[-length(tail_steps)]), 0)
  ends <- range(values)
  list(
    levels = c(levels[1L] * rev(shares), levels, 1 - (1 - levels[length(levels)]) * shares),
    values = c(ends[1L] - rates[1L] * rev(tail_steps), values, ends[2L] + rates[2L] * tail_steps),
    limits = ends + c(-5, 5) * rates
  )
}

tail_steps <- 1:12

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
