# A grid says how times advance:
#   calendar  "plain" for the numbers that R stores; or "days", "weekdays" or "months"
#   step      between observations, in those
#   gaps      if they are irregular, some that stand for all the gaps; else NULL
#   dt, unit  the step in the numbers that R stores, and the name of their unit
#   stored_as as from time_unit()
#   season    the steps in the usual cycle, as a ts has its frequency

# `times` is a list with those of each trajectory, in order.
new_time_grid <- function(times) {
  all <- do.call(c, unname(times))
  calendar <- find_calendar(all)
  gaps <- time_gaps(times, calendar)
  step <- if (length(gaps) > 0L) stats::quantile(gaps, 0.25, names = FALSE, type = 1L) else 1
  step <- signif(mean(gaps[abs(gaps / step - 1) < time_jitter] %else% step), 12L)
  is_regular <- !isTRUE(mean(is.na(whole_steps(gaps, step))) > 0.05)
  if (!is_regular) {
    calendar <- "plain"
    gaps <- sort(time_gaps(times, calendar))
    step <- mean(gaps)
  }
  unit <- time_unit(all)
  days <- step * switch(calendar, plain = 1 / day_length(unit), months = 365.25 / 12, 1)
  list(
    calendar = calendar, step = step,
    dt = if (calendar == "plain") step else days * day_length(unit),
    gaps = if (!is_regular) as.vector(tapply(gaps, equal_blocks(length(gaps), 64L), mean)),
    stored_as = unit,
    unit = switch(unit, Date = if (calendar == "weekdays") "weekdays" else "days",
                  POSIXct = "secs", unit),
    season = if (!unit %in% c("Date", "POSIXct")) {
      1 / step
    } else {
      (if (days < 1) 1 else if (days > 1) 365.25 else if (calendar == "weekdays") 5 else 7) / days
    }
  )
}

day_length <- function(unit) {
  if (unit == "POSIXct") 86400 else 1
}

# A logger's clock may be off by this share of a step.
time_jitter <- 0.1

# NA for a gap that is none.
whole_steps <- function(gaps, step) {
  steps <- round(gaps / step)
  replace(steps, steps == 0 | abs(gaps / step - steps) > time_jitter, NA)
}

time_gaps <- function(times, calendar) {
  gaps <- diff(calendar_values(do.call(c, unname(times)), calendar))
  gaps[sequence(lengths(times))[-1L] > 1L]
}

# Months and local days are of unequal length, and markets close at weekends.
find_calendar <- function(times) {
  if (!inherits(times, c("Date", "POSIXct")) || length(times) < 2L) {
    return("plain")
  }
  parts <- as.POSIXlt(times[spread_rows(length(times), 5000L)])
  is_fixed <- function(values) all(values == values[1L])
  if (!is_fixed(3600 * parts$hour + 60 * parts$min + parts$sec)) {
    return("plain")
  }
  if (is_fixed(parts$mday) || all(as.POSIXlt(as.Date(parts) + 1)$mday == 1L)) {
    return("months")
  }
  if (setequal(parts$wday, 1:5) && length(unique(as.Date(parts))) > 10L) "weekdays" else "days"
}

calendar_values <- function(times, calendar) {
  if (calendar == "plain") {
    return(as.double(times))
  }
  parts <- as.POSIXlt(times)
  # From a Monday.
  days <- as.double(as.Date(parts)) + 3
  switch(calendar, days = days, weekdays = days %/% 7 * 5 + days %% 7,
         months = 12 * parts$year + parts$mon)
}

# The times so many `steps` after the time `last`, in its class.
later_times <- function(grid, last, steps) {
  ahead <- grid$step * steps
  if (grid$calendar == "plain") {
    return(last + if (is.integer(last) && all(ahead == round(ahead))) as.integer(ahead) else ahead)
  }
  parts <- as.POSIXlt(rep(last, length(steps)))
  if (grid$calendar == "months") {
    is_end <- as.POSIXlt(as.Date(parts[1L]) + 1)$mday == 1L
    parts$mon <- parts$mon + as.integer(ahead) + is_end
    if (is_end) parts$mday[] <- 0L
  } else {
    weekends <- if (grid$calendar == "weekdays") (parts$wday - 1L + ahead) %/% 5 else 0
    parts$mday <- parts$mday + as.integer(ahead + 2 * weekends)
  }
  parts$isdst[] <- -1L
  if (inherits(last, "Date")) as.Date(parts) else as.POSIXct(parts)
}

# Longer gaps are cut to this many missing rows, since no state reaches across them anyway.
max_gap_rows <- 1000

# For each of a trajectory's `times`, its row among those of the grid.
grid_rows <- function(times, grid) {
  if (!is.null(grid$gaps) || length(times) < 2L) {
    return(seq_along(times))
  }
  steps <- whole_steps(diff(calendar_values(times, grid$calendar)), grid$step)
  cumsum(c(1, pmin(replace(steps, is.na(steps), 2), max_gap_rows)))
}

# An eigenvalue over irregular gaps d is the mean of exp(-rate d), for each of `lag` gaps in turn.
# This is the one that the same rate would give over gaps that all had the mean length.
on_even_steps <- function(values, gaps, lag) {
  if (is.null(gaps) || length(values) == 0L) {
    return(values)
  }
  gaps <- gaps / mean(gaps)
  target <- log(as.complex(values)) / lag
  rates <- -target
  for (newton in seq_len(40L)) {
    decays <- exp(-outer(gaps, rates))
    misses <- log(colMeans(decays)) - target
    rates <- rates + misses * colSums(decays) / colSums(gaps * decays)
  }
  # An eigenvalue that is noise may belong to no rate.
  ifelse(Mod(misses) < 1e-8 & !is.na(misses), exp(-lag * rates), values)
}
