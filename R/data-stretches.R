# The stretches of a long series on which its states and forecasts are chosen.

max_stretch_rows <- 4096L

# Eight such stretches, or as many as take 32 MB.
tuning_states <- function(width) {
  as.integer(clamp(4e6 / width, c(max_stretch_rows / 4, 8 * max_stretch_rows)))
}

# The first and last rows, as two columns, of stretches that hold about so many of the `rows` of
# some trajectories. They are spread over them and include their end. No cut parts a given pair.
stretch_rows <- function(total, longest, rows) {
  size <- 2 * (clamp(longest, c(max_stretch_rows / 32, min(rows, max_stretch_rows))) %/% 2)
  count <- if (total <= rows) 1 else ceiling(total / size)
  back <- c(0, spread_rows(count, ceiling(rows / size))[-1L] - 1)
  ends <- rev(total - size * back)
  cbind(if (count == 1) 1 else pmax(ends - size + 1, 1), ends)
}

# Those stretches as a series, which has the length of the `longest` trajectory that there was.
series_stretches <- function(series, rows = tuning_states(ncol(series$values))) {
  if (nrow(series$values) <= rows) {
    return(series)
  }
  longest <- max(series$lengths)
  parts <- lapply(asplit(stretch_rows(nrow(series$values), longest, rows), 1L), series_between,
                  series = series)
  joined_stretches(parts, longest, series$form)
}

series_between <- function(ends, series) {
  rows <- seq(ends[1L], ends[2L])
  runs <- overlaps(cumsum(series$lengths), ends)
  c(rows_of(series, rows), list(lengths = as.integer(runs$last - runs$first + 1),
                                paired = series$paired, weights = series$weights[rows]))
}

joined_stretches <- function(parts, longest, form) {
  field <- function(name) unlist(lapply(parts, `[[`, name))
  c(pool_samples(parts), list(lengths = field("lengths"), weights = field("weights"),
                              paired = parts[[1L]]$paired, longest = longest, form = form))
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

# Of stretches with these `ends`, the `index` of those that meet a range of rows, and the `first`
# and `last` of their own rows in it.
overlaps <- function(ends, rows) {
  index <- seq(findInterval(rows[1L] - 1, ends), findInterval(rows[2L] - 1, ends)) + 1L
  before <- ifelse(index > 1L, ends[pmax(index - 1L, 1L)], 0)
  held <- ends[index] > before
  list(index = index[held], first = pmax(rows[1L] - before, 1)[held],
       last = (pmin(rows[2L], ends[index]) - before)[held])
}
