# For each column, the limits past which a value is far outside the training inputs: half of their
# range beyond it. Columns that the kernel ignores, wraps round or reads as levels have none.
training_reach <- function(sample, kernel) {
  leaves <- Filter(function(leaf) leaf$family != "periodic", kernel_leaves(kernel))
  seen <- unlist(lapply(leaves, function(leaf) {
    positions <- leaf_positions(leaf, sample$columns)
    columns <- columns_at(sample$columns, positions)
    positions[is.finite(per_column(leaf[["bandwidth"]] %||% 1, columns, "bandwidth"))]
  }))
  watched <- setdiff(seen, which(is_factor_column(sample$columns)))
  ranges <- vapply(watched, function(j) range(sample$values[, j]), numeric(2L))
  margin <- (ranges[2L, ] - ranges[1L, ]) / 2
  list(columns = watched, lower = ranges[1L, ] - margin, upper = ranges[2L, ] + margin)
}

warn_outside <- function(values, reach) {
  watched <- t(values[, reach$columns, drop = FALSE])
  rows <- which(colSums(watched < reach$lower | watched > reach$upper, na.rm = TRUE) > 0)
  if (length(rows) > 0L) {
    warn("{.arg newdata} lies far outside the training inputs in row {first_few(rows)}. The data",
         "say little about the result there.", kind = "extrapolation")
  }
}
