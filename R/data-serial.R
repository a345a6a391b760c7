# Whether rows that nobody called a series are one.

is_series <- function(x) {
  inherits(x, c("ts", "zoo")) || is.data.frame(x) && any(vapply(x, inherits, NA, c("ts", "zoo")))
}

# So seldom are independent rows taken for a series, which costs them some power.
serial_level <- 0.005
min_serial_rows <- 12L

# Do neighbouring rows resemble each other, within their `groups`? Rows that are merely sorted do
# too, so this looks past any column of the sample or its `context` that they are sorted by.
is_serial <- function(sample, groups = rep(1L, nrow(sample$values)), context = NULL) {
  if (min(tabulate(groups)) < min_serial_rows) {
    return(FALSE)
  }
  rows <- unlist(lapply(split(seq_along(groups), groups), utils::head, 5000L), use.names = FALSE)
  sample <- select_columns(rows_of(sample, rows), seq_len(min(ncol(sample$values), 100L)))
  keys <- cbind(sample$values, context[rows, , drop = FALSE])
  # A second key may break the ties of the first.
  runs <- sorted_runs(sorted_runs(groups[rows], keys), keys)
  values <- one_hot(sample)
  ranks <- apply(values[, seq_len(min(ncol(values), 100L)), drop = FALSE], 2L, rank)
  centred <- function(columns) {
    columns - (rowsum(columns, runs) / tabulate(runs))[runs, , drop = FALSE]
  }
  ranks <- centred(ranks)
  scores <- serial_scores(cbind(ranks, centred(abs(ranks))), runs)
  isTRUE(max(scores, -Inf) >
           stats::qnorm(serial_level / max(length(scores), 1), lower.tail = FALSE))
}

# Splits each of these `runs` of rows wherever a column changes that is sorted within it. Without
# ties, that leaves each row alone. Six rows fall in order by chance once in 360 times.
sorted_runs <- function(runs, values) {
  is_inside <- diff(runs) == 0L
  steps <- rbind(0, sign(diff(values)) * is_inside)
  runs <- cumsum(c(TRUE, !is_inside))
  is_sorted <- abs(rowsum(steps, runs)) == rowsum(abs(steps), runs) & tabulate(runs) >= 6L
  cumsum(c(TRUE, !is_inside) | rowSums(steps != 0 & is_sorted[runs, , drop = FALSE]) > 0)
}

# For each column that varies, the standard scores of its products at lag 1 and, for a slow part
# under much noise, at lags 1 to 8. The columns have mean zero in each of the `runs`.
serial_scores <- function(columns, runs) {
  n <- length(runs)
  sizes <- tabulate(runs)[runs]
  variances <- (rowsum(columns^2, runs) / pmax(tabulate(runs) - 1, 1))[runs, , drop = FALSE]
  sums <- lapply(1:8, function(lag) {
    later <- which(runs[-seq_len(lag)] == runs[seq_len(n - lag)]) + lag
    own <- variances[later, , drop = FALSE]
    products <- columns[later, , drop = FALSE] * columns[later - lag, , drop = FALSE]
    list(colSums(products + own / sizes[later]), colSums(own^2))
  })
  score <- function(total) total[[1L]] / sqrt(total[[2L]])
  # The sum over lags is as skewed as a chi-squared on n / 16 degrees of freedom, which Wilson and
  # Hilferty's cube root takes out.
  third <- sqrt(2 / (n / 16)) / 3
  slow <- (pmax(1 + 3 * third * score(Reduce(add_lists, sums)), 0)^(1 / 3) - 1) / third + third
  scores <- c(score(sums[[1L]]), slow)
  scores[is.finite(scores)]
}

# The columns of a table that its rows may be sorted by: not those that count time.
sort_keys <- function(table) {
  keys <- Filter(function(column) {
    is.atomic(column) && is.null(dim(column)) && !anyNA(core_data(column)) &&
      !is_date_column(column)
  }, as.list(table))
  keys <- keys[!grepl(time_names, names(keys), TRUE, useBytes = TRUE)]
  do.call(cbind, lapply(keys, function(column) {
    values <- if (is.numeric(column)) as.double(core_data(column)) else match(column, column)
    steps <- diff(utils::head(values, 100L))
    if (!isTRUE(mean(steps == stats::median(steps) & steps > 0) > 0.5)) values
  }))
}
