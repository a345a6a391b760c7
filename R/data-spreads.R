# Values are held within so many robust standard deviations of their median, so that no outlier
# rules a loss.
clipped_deviations <- 6

outlier_limits <- function(values, deviations = clipped_deviations) {
  summary <- .Call(C_column_spreads, values, 1L)
  summary$medians + c(-1, 1) * deviations * summary$spreads
}

clip_outliers <- function(values) {
  clamp(values, outlier_limits(values))
}

# For each column its outlier_limits(), and none for a factor.
column_limits <- function(sample, deviations = clipped_deviations) {
  is_factor <- is_factor_column(sample$columns)
  summary <- .Call(C_column_spreads, sample$values, which(!is_factor))
  reaches <- deviations * summary$spreads
  replace(vector("list", length(is_factor)), !is_factor,
          Map(c, summary$medians - reaches, summary$medians + reaches))
}

clip_numeric_columns <- function(sample, limits = column_limits(sample)) {
  ends <- matrix(as.double(unlist(limits)), 2L)
  sample$values <- clamp_columns(sample$values, which(lengths(limits) > 0L), ends[1L, ], ends[2L, ])
  sample
}

column_spreads <- function(sample, positions = seq_len(ncol(sample$values))) {
  is_factor <- is_factor_column(sample$columns)[positions]
  summary <- .Call(C_column_spreads, sample$values, positions[!is_factor])
  spreads <- replace(numeric(length(positions)), !is_factor, summary$spreads)
  for (j in which(is_factor)) {
    codes <- sample$values[, positions[j]]
    shares <- tabulate(codes) / length(codes)
    spreads[j] <- sqrt(1 - sum(shares^2))
    # Labels break ties between equally common levels, whatever order the levels are in.
    ranks <- label_ranks(sample$columns$levels[[positions[j]]])
    summary$sizes <- summary$sizes - log(shares[codes]) + 1e-3 * sqrt(ranks[codes])
  }
  list(spreads = spreads, sizes = summary$sizes,
       medians = replace(numeric(length(positions)), !is_factor, summary$medians))
}

# Without the columns that are constant, or so but for rounding. If all are, one of zeros is left.
varying_columns <- function(sample) {
  varies <- column_spreads(sample)$spreads > 0
  if (!any(varies)) {
    return(numeric_sample(matrix(0, nrow(sample$values))))
  }
  select_columns(sample, which(varies))
}

# Choosing rows by rank, not by position, makes the result independent of their order.
rows_by_size <- function(sizes, count) {
  n <- length(sizes)
  count <- min(count, n)
  order(sizes)[ceiling((seq_len(count) - 0.5) * (n / count))]
}

# A code such as -9999 is a repeated extreme, ten times further from the other values than they
# reach. This puts values like theirs in its place, in the columns at these `positions`.
without_sentinels <- function(sample, positions) {
  positions <- positions[!is_factor_column(sample$columns)[positions]]
  few <- t(sample$values[spread_rows(nrow(sample$values), 1000L), positions, drop = FALSE])
  # Rarer ones are outliers, which the robust spreads ignore already.
  has_tie <- function(values) {
    rowMeans(values == values[cbind(seq_along(positions), max.col(values, "first"))]) > 0.05
  }
  for (j in positions[has_tie(few) | has_tie(-few)]) {
    sample$values[, j] <- Reduce(without_code, range(sample$values[, j]), sample$values[, j])
  }
  sample
}

without_code <- function(column, code) {
  is_code <- column == code
  rest <- column[!is_code]
  if (length(unique(rest)) > 2L && min(abs(rest - code)) > 10 * diff(range(rest))) {
    column[is_code] <- stats::quantile(rest, stats::ppoints(sum(is_code)))
  }
  column
}
