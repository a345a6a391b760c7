# A geometry says how near inputs are: a compiled kernel `program`, the `points` that it was fitted
# on, and its `size` there, the largest k(x, x).
new_geometry <- function(kernel, sample, center = FALSE) {
  program <- compile_kernel(kernel, sample$columns, if (center) origin_in(kernel, sample$values))
  structure(class = "kembed_geometry", list(program = program, points = sample$values,
                                            size = largest_diagonal(program, sample$values)))
}

# The range of each column, and the limits past which a value is far outside it. The margin is the
# spread of the ten most extreme values, so a long tail earns a wide one; but 5% to 50% of the
# range. Columns that the kernel ignores, wraps round or reads as levels are left out.
training_range <- function(sample, kernel) {
  watched <- setdiff(seen_columns(kernel, sample$columns), which(is_factor_column(sample$columns)))
  n <- nrow(sample$values)
  ranks <- c(1L, min(10L, n), max(n - 9L, 1L), n)
  ends <- vapply(watched, function(j) sort(sample$values[, j], partial = unique(ranks))[ranks],
                 numeric(4L))
  extent <- ends[4L, ] - ends[1L, ]
  margin <- function(spread) pmin(pmax(spread, extent / 20), extent / 2)
  list(columns = watched, min = ends[1L, ], max = ends[4L, ],
       lower = ends[1L, ] - margin(ends[2L, ] - ends[1L, ]),
       upper = ends[4L, ] + margin(ends[4L, ] - ends[3L, ]))
}

# The columns that a kernel neither ignores nor wraps round.
seen_columns <- function(kernel, columns) {
  leaves <- Filter(function(leaf) leaf$family != "periodic", kernel_leaves(kernel))
  unique(as.integer(unlist(lapply(leaves, function(leaf) {
    positions <- leaf_positions(leaf, columns)
    bandwidths <- per_column(leaf[["bandwidth"]] %||% 1, columns_at(columns, positions),
                             "bandwidth")
    positions[is.finite(bandwidths)]
  }))))
}

clamp_to_range <- function(values, range) {
  clamp_columns(values, range$columns, range$min, range$max)
}

warn_outside <- function(values, range, labels = seq_len(nrow(values))) {
  watched <- t(values[, range$columns, drop = FALSE])
  rows <- labels[colSums(watched < range$lower | watched > range$upper, na.rm = TRUE) > 0]
  if (length(rows) > 0L) {
    warn("{.arg newdata} lies far outside the training inputs in row {first_few(rows)}. The data",
         "say little about the result there.", kind = "extrapolation")
  }
}

# For each column, the period at which a kernel wraps it round, or NA.
column_periods <- function(kernel, columns) {
  periods <- rep(NA_real_, length(columns$units))
  for (leaf in Filter(function(leaf) leaf$family == "periodic", optional(kernel_leaves, kernel))) {
    positions <- leaf_positions(leaf, columns)
    periods[positions] <- per_column(leaf$period, columns_at(columns, positions), "period")
  }
  # A column that another leaf sees whole is a line with a season, and no circle.
  replace(periods, optional(seen_columns, kernel, columns), NA)
}
