# The cycles of a series, and the seasonal pattern of a trajectory.

# The longest trajectory's first column, with its gaps bridged by lines.
longest_stretch <- function(series, column = 1L) {
  runs <- whole_trajectories(series)
  longest <- which.max(runs$lengths)
  values <- bridge_gaps(series$values[seq(runs$first[longest], length.out = runs$lengths[longest]),
                                      column])
  values[!is.na(values)]
}

# Missing values at either end stay so.
bridge_gaps <- function(values) {
  seen <- which(!is.na(values))
  if (length(seen) %in% c(0:1, length(values))) {
    return(values)
  }
  stats::approx(seen, values[seen], seq_along(values))$y
}

# The periods, in observations, at which a pattern may repeat exactly: that of the series' times,
# and the one that its values show.
series_seasons <- function(series) {
  stretches <- lapply(seq_len(min(ncol(series$values), kernel_components)), longest_stretch,
                      series = series)
  declared <- round(series_grid(series)$season %||% series$form$tsp[3L] %||% 1)
  as.integer(union(declared[declared > 1 & 2 * declared <= min(lengths(stretches))],
                   shown_season(stretches)))
}

# The period whose phases' means explain the increments of these `stretches` best, by Schwarz's
# criterion; none if the evidence for that is not strong. It takes three cycles.
shown_season <- function(stretches) {
  periods <- seq_len(min(lengths(stretches) %/% 3L, max_stretch_rows %/% 4L))[-1L]
  gains <- Reduce(`+`, lapply(stretches, function(values) {
    steps <- diff(values) - mean(diff(values))
    n <- length(steps)
    explained <- vapply(periods, function(period) {
      sums <- .rowSums(c(steps, numeric(-n %% period)), period, ceiling(n / period))
      sum(sums^2 / (n %/% period + (seq_len(period) <= n %% period)))
    }, 0) / (sum(steps^2) + n * tolerance_floor)
    pmax(-n * log(pmax(1 - explained, determined_share)) - (periods - 1) * log(n), 0) / 2
  }))
  periods[which.max(gains)][max(gains, 0) > strong_evidence]
}

# The periods that a window may need to hold: the peak of the first column's autoregressive
# spectrum, if that is twice the height at frequency 0, and any season that it shows.
series_cycles <- function(series) {
  values <- longest_stretch(series)
  if (length(values) < 2L * fold_count) {
    return(NULL)
  }
  values <- stats::.lm.fit(cbind(1, seq_along(values)), values)$residuals
  if (stats::sd(values) < sqrt(tolerance_floor)) {
    return(NULL)
  }
  spectrum <- stats::spec.ar(values, n.freq = max_stretch_rows, plot = FALSE)
  peak <- round(1 / spectrum$freq[which.max(spectrum$spec)])[max(spectrum$spec) > 2 *
                                                               spectrum$spec[1L]]
  cycles <- union(peak, shown_season(list(values)))
  cycles[cycles < min(nrow(series$values) / 4, length(values) / 2, max_lags)]
}

# The part of `values` that repeats with this period, for them and for so many steps `ahead`. Each
# observation's comes from the other cycles, which lose the share `1 - memory` of their weight with
# each cycle between; so errors about it are held out. It is shrunk by as much as they bear out.
seasonal_pattern <- function(values, period, memory, ahead = 0L) {
  n <- length(values)
  values <- bridge_gaps(values)
  seen <- which(!is.na(values))
  if (length(seen) < 2L * period) {
    return(numeric(n + ahead))
  }
  deviations <- replace(numeric(n), seen, detrended(values[seen], period))
  cycles <- ceiling(n / period) + 1L
  from_others <- function(terms) {
    terms <- matrix(c(terms, numeric(cycles * period - n)), cycles, byrow = TRUE)
    before <- function(terms) matrix(stats::filter(terms, memory, "recursive"), cycles) - terms
    as.vector(t(before(terms) + before(terms[cycles:1L, , drop = FALSE])[cycles:1L, ]))
  }
  pattern <- from_others(deviations) / from_others(!is.na(values))
  own <- pattern[seq_len(n)]
  share <- clamp(sum(own * deviations) / max(sum(own[seen]^2), .Machine$double.xmin), 0:1)
  coming <- pattern[n + seq_len(period)]
  c(share * own, rep_len(sqrt(share) * (coming - mean(coming)), ahead))
}

# Less a moving average over one period. At the ends that is of the adjusted values, continued along
# their overall slope.
detrended <- function(values, period) {
  n <- length(values)
  half <- period %/% 2L
  average <- function(values) {
    sums <- diff(c(0, cumsum(values)), period) / period
    if (period %% 2L == 0L) (sums[-1L] + sums[-length(sums)]) / 2 else sums
  }
  inner <- seq(half + 1L, n - half)
  trend <- average(values)
  means <- drop(rowsum(values[inner] - trend, (inner - 1L) %% period)) /
    tabulate((inner - 1L) %% period + 1L, period)
  adjusted <- values - rep_len(means - mean(means), n)
  steps <- (trend[length(trend)] - trend[1L]) / max(length(trend) - 1L, 1L) *
    (seq_len(half) + (half - 1) / 2)
  values - average(c(mean(utils::head(adjusted, half)) - rev(steps), adjusted,
                     mean(utils::tail(adjusted, half)) + steps))
}
