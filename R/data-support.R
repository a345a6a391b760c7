# Where a response can lie:
#   range         that of the data
#   bounds        what it cannot pass: a point mass at either end, zero, or one for a proportion
#   values        the only ones it takes, or NULL
#   origin, step  the lattice that it lies on, as whole numbers do; `step` is 0 if there is none
new_support <- function(y) {
  runs <- rle(sort(as.vector(y), method = "radix"))
  distinct <- runs$values
  counts <- runs$lengths
  range <- range(distinct)
  # The share of values seen once estimates the chance that the next one is new (Good, 1953).
  is_few <- length(distinct) <= 50L && sum(counts == 1L) <= 0.05 * length(y)
  step <- lattice_step(distinct, is_few)
  closed <- c(is_piled_up(counts, step), is_piled_up(rev(counts), step))
  # A lattice may have further points, unless both ends and every value are well established.
  is_listed <- length(distinct) == 1L || is_few && (length(distinct) == 2L ||
    if (step > 0) all(closed) && min(counts) >= 5L else min(counts) > 1L)
  # Data that are merely small do not crowd towards 1.
  is_proportion <- range[1L] >= 0 && range[2L] <= 1 && sum(counts[distinct > 0.8]) >= 3L
  bounds <- c(if (range[1L] >= 0) 0 else -Inf,
              if (range[2L] <= 0) 0 else if (is_proportion) 1 else Inf)
  support <- list(range = range, bounds = ifelse(closed | is_listed, range, bounds),
                  values = if (is_listed) distinct, origin = distinct[which.min(abs(distinct))],
                  step = step)
  if (step > 0) {
    steps <- (support$bounds - support$origin) / step
    support$bounds <- lattice_points(support, c(ceiling(steps[1L] - 1e-6), floor(steps[2L] + 1e-6)))
  }
  support
}

# Past this, the probability of one whole number is lost in rounding.
max_whole <- 1e11

lattice_step <- function(distinct, is_few) {
  gaps <- diff(distinct)
  if (is_few && length(gaps) > 1L) {
    steps <- gaps / min(gaps)
    if (all(abs(steps - round(steps)) < 1e-7) && stats::median(steps) < 1.5) {
      return(signif(sum(gaps) / sum(round(steps)), 10L))
    }
  }
  as.double(all(distinct == round(distinct) & abs(distinct) < max_whole))
}

# Is the first of these counts of successive values a floor or ceiling? On a lattice it is if a tail
# that thinned out twice as fast as they do would still have held 10 rows, whose absence has a
# chance of exp(-10). Elsewhere a tie must stand out from its neighbours.
is_piled_up <- function(counts, step) {
  inner <- max(counts[-1L][seq_len(min(5L, length(counts) - 1L))], 1)
  if (counts[1L] >= max(5, 0.01 * sum(counts)) && counts[1L] > 3 * inner) {
    return(TRUE)
  }
  step > 0 && counts[1L] * min(counts[1L] / inner, 1) / 2 >= 10
}

is_continuous <- function(support) {
  is.null(support$values) && support$step == 0
}

lattice_points <- function(support, steps) {
  points <- support$origin + support$step * steps
  if (support$step == 1) points else signif(points, 14L)
}

# The support's nearest point to each value.
snap_to_support <- function(support, values) {
  if (!is.null(support$values)) {
    values[] <- support$values[findInterval(values, support_cuts(support), left.open = TRUE) + 1L]
  } else if (support$step > 0) {
    values <- lattice_points(support, ceiling((values - support$origin) / support$step - 0.5))
  }
  # Quantiles seldom pass a bound, and a look is cheaper than a copy.
  is_inside <- min(values, Inf) >= support$bounds[1L] && max(values, -Inf) <= support$bounds[2L]
  if (isTRUE(is_inside)) values else clamp(values, support$bounds)
}

support_cuts <- function(support) {
  support$values[-1L] - diff(support$values) / 2
}

# The point c for which snap(q) <= value, or with `strictly` snap(q) < value, when q <= c.
unsnap <- function(support, values, strictly) {
  bounds <- support$bounds
  cuts <- values
  if (!is.null(support$values)) {
    before <- findInterval(values, support$values, left.open = strictly)
    cuts[] <- c(-Inf, support_cuts(support), Inf)[before + 1L]
    return(cuts)
  }
  if (support$step > 0) {
    steps <- (values - support$origin) / support$step
    steps <- if (strictly) ceiling(steps - 1e-6) - 0.5 else floor(steps + 1e-6) + 0.5
    cuts <- support$origin + support$step * steps
    bounds <- bounds + (1 - 2 * !strictly) * 1e-6 * support$step
  }
  cuts[if (strictly) values <= bounds[1L] else values < bounds[1L]] <- -Inf
  cuts[if (strictly) values > bounds[2L] else values >= bounds[2L]] <- Inf
  cuts
}

# The ends of the stretches that these points of a support stand for, as two columns.
support_cells <- function(support, points) {
  cells <- outer(points, c(-0.5, 0.5) * support$step, `+`)
  values <- support$values
  if (!is.null(values)) {
    gaps <- if (length(values) > 1L) diff(values) else 1
    edges <- c(values - c(gaps[1L], gaps)[seq_along(values)] / 2,
               max(values) + gaps[length(gaps)] / 2)
    cells[] <- edges[outer(findInterval(points, values), 0:1, `+`)]
  }
  cells
}
