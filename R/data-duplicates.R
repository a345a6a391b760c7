# Finds the duplicates that leave a fit together, for leave-one-group-out.
#
# Copies of one observation must leave together, or each predicts the other and leave-one-out
# chooses to interpolate. But rows of discrete data are equal by chance, and taking them all out
# would hide a real outcome. We take equal pairs for copies if they are a small part of the data and
# no other pair has their numeric input, or none has their numeric output. For the same reason, a
# row of a table of `counts` loses only one of them.
#
# Returns rows, as from new_rows().
find_duplicates <- function(x, y, weights, counts = NULL) {
  n <- length(weights)
  x_labels <- row_labels(x$values)
  if (all(is_first(x_labels))) {
    return(new_rows(weights))
  }
  y_labels <- row_labels(y$values)
  pairs <- refine_labels(x_labels, y_labels)
  sizes <- tabulate(pairs, n)[pairs]
  is_alone <- function(labels) tabulate(labels, n)[labels] == sizes
  own_x <- is_alone(x_labels) & !all(is_factor_column(x$columns))
  own_y <- is_alone(y_labels) & !all(is_factor_column(y$columns))
  stacked <- sum(is_first(pairs)) >= if (all(own_x & own_y)) 6L else 20L
  copied <- which(sizes <= n / 10 & (own_x | own_y))
  # In data that are k stacked copies, each k equal rows are one observation.
  k <- if (stacked) common_divisor(sizes) else 1L
  sorted <- order(pairs)
  group <- replace(pairs, sorted, rep(sorted[seq(1L, n, by = k)], each = k))
  group[copied] <- pairs[copied]
  weight <- weights
  if (!all(is_first(group))) weight <- rowsum(weights, group)[cumsum(is_first(group))[group]]

  cells <- !own_x & !own_y
  is_table <- mean(cells & !is_alone(x_labels)) > 0.5 && length(unique(counts)) > 1L &&
    all(counts == round(counts))
  if (is_table) weight[cells] <- (weight * common_divisor(counts) / counts)[cells]
  new_rows(weights, group = group, left_out = weight, is_table = is_table)
}

# The same for pairs that rounding or a repeated measurement has made a little different.
find_near_duplicates <- function(x, y, weights, counts = NULL) {
  pairs <- bind_samples(x, y)
  radius <- near_radius(pairs)
  if (radius > 0) {
    first <- near_labels(pairs, radius)
    if (has_sparse_values(rows_of(x, is_first(first)))) {
      return(find_duplicates(rows_of(x, first), rows_of(y, first), weights, counts))
    }
  }
  find_duplicates(x, y, weights, counts)
}

common_divisor <- function(counts) {
  euclid <- function(a, b) if (b == 0) a else euclid(b, a %% b)
  Reduce(euclid, unique(counts))
}

# For each row, the position of the first one equal to it.
row_labels <- function(values) {
  labels <- match(values[, 1L], values[, 1L])
  for (j in seq_len(ncol(values))[-1L]) {
    if (all(is_first(labels))) break
    labels <- refine_labels(labels, values[, j])
  }
  labels
}

is_first <- function(labels) {
  labels == seq_along(labels)
}

refine_labels <- function(labels, by) {
  key <- labels + length(labels) * (match(by, by) - 1)
  match(key, key)
}
