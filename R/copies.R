# Rows that are copies of one observation must leave a fit together, or each predicts its twin and
# leave-one-out chooses to interpolate. But rows of discrete data are equal by chance, and taking
# them all out would hide a real outcome. We take equal pairs for copies if they are a small part of
# the data and no other pair has their numeric input, or none has their numeric output.
#
# Returns a group label for each row, or NULL if no rows are copies.
copy_groups <- function(x, y) {
  x_labels <- row_labels(x$values)
  if (!anyDuplicated(x_labels)) {
    return(NULL)
  }
  y_labels <- row_labels(y$values)
  pairs <- refine_labels(x_labels, y_labels)
  n <- length(pairs)
  sizes <- tabulate(pairs, n)[pairs]
  is_own <- function(labels, sample) {
    !all(is_factor_column(sample$columns)) & tabulate(labels, n)[labels] == sizes
  }
  copies <- sizes <= n / 10 & (is_own(x_labels, x) | is_own(y_labels, y))
  ifelse(copies, pairs, stack_labels(pairs, sizes))
}

# If many distinct pairs all occur a multiple of k times, the data are k stacked copies, and each k
# equal rows are one observation.
stack_labels <- function(pairs, sizes) {
  counts <- unique(sizes)
  divisors <- if (sum(!duplicated(pairs)) >= 20L) seq_len(min(counts)) else 1L
  k <- max(Filter(function(divisor) all(counts %% divisor == 0L), divisors))
  sorted <- order(pairs)
  replace(pairs, sorted, rep(sorted[seq(1L, length(sorted), by = k)], each = k))
}

# For each row, the position of the first one equal to it.
row_labels <- function(values) {
  labels <- match(values[, 1L], values[, 1L])
  for (j in seq_len(ncol(values))[-1L]) {
    if (!anyDuplicated(labels)) break
    labels <- refine_labels(labels, values[, j])
  }
  labels
}

refine_labels <- function(labels, by) {
  key <- labels + length(labels) * (match(by, by) - 1)
  match(key, key)
}
