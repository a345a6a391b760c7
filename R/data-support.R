# Where a response can lie:
#   range   that of the data
#   natural what it cannot pass: a tie at either end, zero, or one for a proportion
#   limits  what may not be passed: as those, but short of a zero or one that was never seen
#   values  the only ones it takes, or NULL
#   whole   are they all whole numbers?
new_support <- function(y, only_observed = FALSE) {
  runs <- rle(sort(as.vector(y), method = "radix"))
  distinct <- runs$values
  counts <- runs$lengths
  range <- range(distinct)
  # The share of values seen once estimates the chance that the next one is new.
  discrete <- if (only_observed) {
    length(distinct) <= max_knots
  } else {
    length(distinct) <= 50L && sum(counts == 1L) <= 0.05 * length(y)
  }
  whole <- all(distinct == round(distinct))
  natural <- c(if (range[1L] >= 0) 0 else -Inf,
               if (range[2L] <= 0) 0 else if (range[1L] >= 0 && range[2L] <= 1) 1 else Inf)
  limits <- (range + natural) / 2
  if (whole) limits <- c(ceiling(limits[1L]), floor(limits[2L]))
  closed <- only_observed | discrete | counts[c(1L, length(counts))] >= max(3, 0.01 * length(y))
  list(range = range, limits = ifelse(closed, range, limits), values = if (discrete) distinct,
       whole = whole, natural = ifelse(closed & !discrete & !only_observed, range, natural))
}

# The support's nearest point to each value.
snap_to_support <- function(support, values) {
  if (!is.null(support$values)) {
    values[] <- support$values[findInterval(values, support_cuts(support), left.open = TRUE) + 1L]
    return(values)
  }
  if (support$whole) ceiling(values - 0.5) else values
}

support_cuts <- function(support) {
  support$values[-1L] - diff(support$values) / 2
}

is_continuous <- function(support) {
  is.null(support$values) && !support$whole
}

# The point c for which snap(q) <= value, or with `strictly` snap(q) < value, when q <= c.
unsnap <- function(support, values, strictly) {
  if (!is.null(support$values)) {
    before <- findInterval(values, support$values, left.open = strictly)
    values[] <- c(-Inf, support_cuts(support), Inf)[before + 1L]
    return(values)
  }
  if (strictly) ceiling(values) - 0.5 else floor(values) + 0.5
}
