# The stretches of a long series on which its states and forecasts are chosen.

max_stretch_rows <- 4096L

# Eight such stretches, or as many as take 32 MB.
tuning_states <- function(width) {
  as.integer(clamp(4e6 / width, c(max_stretch_rows / 4, 8 * max_stretch_rows)))
}

# A series of about so many `rows`, in stretches that are spread over this one and include its end.
# If it has been cut, it has the length of the `longest` trajectory that there was.
series_stretches <- function(series, rows = tuning_states(ncol(series$values))) {
  total <- nrow(series$values)
  if (total <= rows) {
    return(series)
  }
  longest <- max(series$lengths)
  counts <- ceiling(series$lengths / min(rows, max_stretch_rows))
  ends <- rep(whole_trajectories(series)$first - 1L, counts) +
    round(sequence(counts) * rep(series$lengths / counts, counts))
  lengths <- diff(c(0, ends))
  taken <- spread_with_last(length(ends), ceiling(length(ends) * (rows / total)))
  kept <- sequence(lengths[taken], from = (ends - lengths + 1)[taken])
  series[c("values", "lengths")] <- list(series$values[kept, , drop = FALSE],
                                         as.integer(lengths[taken]))
  series$weights <- series$weights[kept]
  series$longest <- longest
  series
}

spread_with_last <- function(n, size) {
  c(utils::head(spread_rows(n, size), -1L), n)
}

# The same series with other columns, which are numbers.
with_values <- function(series, values) {
  replace(series, c("values", "columns"), numeric_sample(unname(values)))
}

# For each observation, the number of complete ones in a row that end with it.
run_depths <- function(series) {
  runs <- complete_runs(series)
  replace(integer(nrow(series$values)), sequence(runs$lengths, from = runs$first),
          sequence(runs$lengths))
}

single_row <- list(delays = 1L, differences = 0L)

# Where pairs start, without the copies of earlier pairs, which would predict each other.
distinct_starts <- function(series, row_lag, most) {
  starts <- pair_starts(series, single_row, row_lag)
  if (length(starts) == 0L) {
    return(starts)
  }
  group <- find_duplicates(rows_of(series, starts), rows_of(series, starts + row_lag),
                           as_weights(NULL, length(starts)))$group
  if (!all(group == 1L)) starts <- starts[is_first(group)]
  starts[spread_rows(length(starts), most)]
}
