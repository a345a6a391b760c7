# What the inputs alone suggest about how rows belong together.

# Fewer groups cannot be told from the levels of a design.
min_groups <- 8L

# Ways of grouping the rows by inputs that they share, as pupils share their school's size. Each is
# a list of those `columns`, and the `radius` within which values count as shared. Where inputs are
# too crowded to show that, rows that are near in `y` as well may be groups; those are `joint`.
candidate_groups <- function(x, y, most = 3L) {
  n <- nrow(x$values)
  is_numeric <- !is_factor_column(x$columns)
  labels <- lapply(seq_along(is_numeric), function(j) match(x$values[, j], x$values[, j]))
  counts <- vapply(labels, function(own) sum(is_first(own)), 0L)
  tied <- which(counts > 1L & counts <= 0.75 * n)
  tied <- tied[order(counts[tied], decreasing = TRUE)]
  seeds <- tied[is_numeric[tied] & counts[tied] >= min_groups]
  candidates <- list()
  for (trial in seq_len(most)) {
    if (length(seeds) == 0L) break
    shared <- shared_columns(labels, seeds[1L], tied)
    # Where every value of a grid occurs, a new row is not going to bring a new one.
    is_sparse <- has_sparse_values(rows_of(x, is_first(shared$labels)), shared$columns) ||
      sum(is_first(shared$labels)) > counts[seeds[1L]] && sum(is_numeric[shared$columns]) > 1L
    if (is_sparse && sum(tabulate(shared$labels) > 1L) >= min_groups) {
      candidates <- c(candidates, list(list(columns = sort(shared$columns), radius = 0)))
    }
    seeds <- setdiff(seeds, shared$columns)
  }
  # Classes and counts are equal by chance, and groups made of that would give each other away.
  radii <- c(near_radius(x),
             if (has_sparse_values(y)) near_radius(bind_samples(x, y), wider = 2, most = 3))
  c(unique(candidates), lapply(which(radii > 0), function(k) {
    list(columns = seq_along(is_numeric), radius = radii[k], joint = k == 2L)
  }))
}

# The `columns` that rows tend to share when they share the `seed`, and the `labels` of their joint
# values. Cohen's kappa measures that, and 0.2 is where agreement is usually called more than
# slight.
shared_columns <- function(labels, seed, others) {
  pairs <- function(own) sum(choose(tabulate(own), 2))
  shared <- list(columns = seed, labels = labels[[seed]])
  for (j in setdiff(others, seed)) {
    joint <- refine_labels(shared$labels, labels[[j]])
    chance <- pairs(labels[[j]]) / choose(length(joint), 2)
    if (isTRUE((pairs(joint) / pairs(shared$labels) - chance) / (1 - chance) > 0.2)) {
      shared <- list(columns = c(shared$columns, j), labels = joint)
    }
  }
  shared
}

# Does one of these columns leave room between most of its values?
has_sparse_values <- function(x, columns = seq_len(ncol(x$values))) {
  for (j in columns[!is_factor_column(x$columns)[columns]]) {
    gaps <- diff(sort(unique(x$values[, j])))
    if (length(gaps) >= min_groups - 1L && stats::median(gaps) > 1.5 * min(gaps)) {
      return(TRUE)
    }
  }
  FALSE
}

group_labels <- function(part, groups) {
  x <- select_columns(part$x, groups$columns)
  if (isTRUE(groups$joint)) x <- bind_samples(x, part$y)
  if (groups$radius > 0) near_labels(x, groups$radius) else row_labels(x$values)
}

# Numeric columns in units of their spread, beside the codes of factors.
standardised <- function(sample) {
  spreads <- replace(column_spreads(sample)$spreads, is_factor_column(sample$columns), 1)
  values <- scale_columns(sample$values, ifelse(spreads > 0, 1 / spreads, 0))
  clamp(shift_columns(values, -apply(values, 2L, stats::median)), c(-1e4, 1e4))
}

near_probes <- 64L
max_near_copies <- 32L
# In spreads, and falling. No copy is further from its original than the first.
near_radii <- 2^-(4:12)

# The radius within which rows are nearly equal, or 0. One that is so many times `wider`
# holds at least that many times the pairs of independent rows; around copies, under `most` times.
near_radius <- function(sample, wider = 4, most = 2) {
  n <- nrow(sample$values)
  if (n < 2L * min_groups) {
    return(0)
  }
  values <- standardised(sample)
  probes <- rows_by_size(rowSums(values^2), near_probes)
  squared <- function(points) rowSums(points^2)
  ends <- cbind(-2 * values[probes, , drop = FALSE], 1, squared(values[probes, , drop = FALSE]))
  close <- unlist(lapply(row_batches(n), function(rows) {
    points <- values[rows, , drop = FALSE]
    squares <- tcrossprod(cbind(points, squared(points), 1), ends)
    squares[squares < (wider * near_radii[1L])^2]
  }))
  # Equal rows, such as a probe and itself, say nothing here.
  labels <- row_labels(values)
  equal <- sum(tabulate(labels)[labels[probes]])
  pairs <- function(radii) vapply(radii, function(radius) sum(close <= radius^2), 0L) - equal
  inside <- pairs(near_radii)
  is_clump <- inside >= min_groups & inside <= max_near_copies * length(probes) &
    pairs(wider * near_radii) < most * inside
  if (any(is_clump) && has_sparse_values(sample)) near_radii[is_clump][1L] else 0
}

# For each row, the first of those that a chain of steps within the `radius` links to it.
near_labels <- function(sample, radius) {
  values <- standardised(sample)
  # Near rows are near along any line, so only neighbours on one need be compared, and of those
  # only the few that are also near on another.
  line <- function(direction) drop(values %*% direction) / sqrt(sum(direction^2))
  along <- line(sqrt(seq_len(ncol(values)) + 1))
  sorted <- order(along)
  across <- line(cos(2 * seq_len(ncol(values))))[sorted]
  leader <- later <- seq_along(sorted)
  reach <- later - findInterval(along[sorted] - radius, along[sorted], left.open = TRUE) - 1L
  for (lag in seq_len(min(max(reach), 8L * max_near_copies))) {
    later <- later[reach[later] >= lag]
    near <- later[abs(across[later] - across[later - lag]) <= radius]
    steps <- values[sorted[near], , drop = FALSE] - values[sorted[near - lag], , drop = FALSE]
    near <- near[rowSums(steps^2) <= radius^2]
    leader[near] <- near - lag
  }
  while (any(leader[leader] != leader)) leader <- leader[leader]
  labels <- leader[order(sorted)]
  match(labels, labels)
}

# Could this column count time? It does if it holds dates, or fills a grid about evenly.
is_time_like <- function(x, column) {
  values <- sort(x$values[, column])
  distinct <- unique(values)
  if (is_factor_column(x$columns)[column] || length(distinct) < min_groups) {
    return(FALSE)
  }
  positions <- (values - values[1L]) / diff(range(values))
  x$columns$units[column] %in% c("Date", "POSIXct") ||
    lattice_step(distinct, TRUE) > 0 && max(abs(positions - stats::ppoints(values))) < 0.25
}

# The columns whose ranks follow those of `time`, as its year's or its logarithm's do; or NULL.
clock_columns <- function(time, x) {
  rows <- spread_rows(length(time), 10000L)
  numeric <- which(column_spreads(rows_of(x, rows))$spreads > 0 & !is_factor_column(x$columns))
  clocks <- Filter(function(j) {
    abs(stats::cor(x$values[rows, j], time[rows], method = "spearman")) > 0.9
  }, numeric)
  if (length(clocks) > 0L) clocks
}
