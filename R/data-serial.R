# Whether rows that nobody called a series are one.

is_series <- function(x) {
  inherits(x, c("ts", "zoo")) || is.data.frame(x) && any(vapply(x, inherits, NA, c("ts", "zoo")))
}

# So seldom are independent rows taken for a series, which costs them some power.
serial_level <- 0.005
min_serial_rows <- 12L
max_serial_rows <- 5000L

# Do neighbouring rows resemble each other, within their `groups`? They do too if they are merely
# sorted, by a column of the sample or of other `tables`; then only their differences can tell.
is_serial <- function(sample, groups = rep(1L, nrow(sample$values)), tables = list()) {
  if (min(tabulate(groups)) < min_serial_rows) {
    return(FALSE)
  }
  sample <- select_columns(sample, seq_len(min(ncol(sample$values), 100L)))
  series <- lapply(seq_len(max(groups)), function(group) {
    rows_of(sample, utils::head(which(groups == group), max_serial_rows))
  })
  keys <- lapply(series, function(own) is_sort_key(own$values))
  is_sorted <- any(Reduce(`|`, keys) & !sample$columns$units %in% c("Date", "POSIXct")) ||
    any(vapply(tables, has_sort_key, NA))
  columns <- Map(serial_columns, series, keys)
  scores <- if (is_sorted) difference_scores(columns) else autocorrelation_scores(columns)
  scores <- scores[is.finite(scores)]
  any(scores > stats::qnorm(serial_level / max(length(scores), 1), lower.tail = FALSE))
}

# For each column: does it nearly always move one way, or come in a few blocks?
is_sort_key <- function(values) {
  steps <- sign(diff(values))
  moves <- colSums(steps != 0, na.rm = TRUE)
  moves > 0L & (moves < 8L | abs(colSums(steps, na.rm = TRUE)) > 0.8 * moves)
}

# Rows that are sorted by time are not merely sorted.
has_sort_key <- function(table) {
  columns <- as.list(table)[!names(table) %in% c(named_as(table, "time"), named_as(table, "clock"))]
  any(vapply(columns, function(column) {
    values <- core_data(utils::head(column, max_serial_rows))
    is.atomic(values) && is.null(dim(values)) && !is_date_column(values) &&
      is_sort_key(cbind(if (is.numeric(values)) as.double(values) else match(values, values)))
  }, NA))
}

# The centred normal scores of each column, and their absolute values. Sort `keys` are all zero.
serial_columns <- function(sample, keys) {
  sample$values[, keys] <- 1
  values <- one_hot(sample)
  scores <- normal_scores(values[, seq_len(min(ncol(values), 100L)), drop = FALSE])
  scores <- cbind(scores, abs(scores))
  shift_columns(scores, -colMeans(scores))
}

# For each column, the sum of its correlations at so many `lags`, over all the `series`, and the
# `count` of rows behind it.
pooled_correlations <- function(series, lags) {
  sums <- Reduce(add_lists, lapply(series, function(columns) {
    squares <- colSums(columns^2)
    # Running sums give each value's predecessors together. The zeros keep columns apart.
    padded <- rbind(matrix(0, lags + 1L, ncol(columns)), columns)
    totals <- array(cumsum(padded), dim(padded))
    rows <- seq_len(nrow(columns))
    products <- colSums(columns *
                          (totals[rows + lags, , drop = FALSE] - totals[rows, , drop = FALSE]))
    # Centring biases a correlation by one over the rows.
    list(ifelse(squares > 1e-12, nrow(columns) * products / squares + lags, 0),
         nrow(columns) * (squares > 1e-12))
  }))
  list(values = sums[[1L]] / sums[[2L]], count = sums[[2L]])
}

# Standard scores at lag 1 and, for a slow part under much noise, over lags 1 to 8. That sum is as
# skewed as a chi-squared, which Wilson and Hilferty's cube root takes out.
autocorrelation_scores <- function(series) {
  first <- pooled_correlations(series, 1L)
  third <- sqrt(2 / (first$count / 16)) / 3
  total <- pmax(1 + 2 * pooled_correlations(series, 8L)$values, 0)
  c(first$values * sqrt(first$count), (total^(1 / 3) - 1) / third + third)
}

# Whatever the trend, successive differences of independent rows have a correlation of -1/2, with a
# variance of a half over their count. Fisher's transformation takes out its skew.
difference_scores <- function(series) {
  first <- pooled_correlations(lapply(series, function(columns) {
    shift_columns(diff(columns), -colMeans(diff(columns)))
  }), 1L)
  values <- clamp(first$values - length(series) / first$count, c(-0.99, 0.99))
  (atanh(values) - atanh(-0.5)) * 0.75 * sqrt(2 * first$count)
}
