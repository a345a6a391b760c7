# Where the columns of a series can lie:
#   lower, upper   their bounds
#   lattices       for those that take only some values, a support as from new_support(); else NULL
#   periods, from  for those on a circle, its length and where the data cut it; else NA

# A differenced series may leave its range but keeps its sign, and a kernel that was chosen to
# extrapolate is left to do so.
series_supports <- function(fit) {
  values <- fit$series$values[fit$rows[spread_rows(length(fit$rows),
                                                   4 * tuning_states(length(fit$labels)))], ,
                              drop = FALSE]
  extrapolates <- has_inner_product(fit$design$program)
  keeps_sign <- function(side) !extrapolates & colSums(side * values < 0) == 0
  supports <- c(list(lower = ifelse(keeps_sign(1), 0, -Inf), upper = ifelse(keeps_sign(-1), 0, Inf),
                     lattices = list()), series_circles(fit))
  is_line <- is.na(supports$periods) & !is_factor_column(fit$series$columns)
  for (j in which(is_line & length(is_line) <= max_plain_columns)) {
    support <- new_support(values[, j])
    if (extrapolates || fit$differences > 0L) {
      support[c("bounds", "values")] <- list(c(supports$lower[j], supports$upper[j]), NULL)
    }
    supports[c("lower", "upper")] <- Map(replace, supports[c("lower", "upper")], j, support$bounds)
    if (!is_continuous(support)) supports$lattices[[j]] <- support
  }
  supports$lower[!is_line] <- -Inf
  supports$upper[!is_line] <- Inf
  supports
}

# Angles are usually held about zero or from it. If they have not been wrapped, any period will do.
series_circles <- function(fit) {
  periods <- column_periods(fit$kernels$x, fit$state_columns)[seq_along(fit$labels)]
  from <- periods
  for (j in which(!is.na(periods))) {
    ends <- range(fit$series$values[, j], na.rm = TRUE)
    starts <- c(c(0, -0.5) * periods[j], mean(ends) - periods[j] / 2)
    from[j] <- starts[c(which(starts <= ends[1L] & ends[2L] <= starts + periods[j]), 3L)[1L]]
  }
  list(periods = periods, from = from)
}

# Keeps the newest observation, which is in the first columns, within its bounds. With `snap` it is
# also on the values that it can take.
confine <- function(observations, supports, snap) {
  bounded <- which(is.finite(supports$lower) | is.finite(supports$upper))
  observations <- clamp_columns(observations, bounded, supports$lower[bounded],
                                supports$upper[bounded])
  for (j in which(snap & lengths(supports$lattices) > 0L)) {
    observations[, j] <- snap_to_support(supports$lattices[[j]], observations[, j])
  }
  for (j in which(!is.na(supports$periods))) {
    observations[, j] <- wrap(observations[, j], supports$periods[j], supports$from[j])
  }
  observations
}
