# The local part of a regression: kriging of its residuals from each row's nearest neighbours
# (src/local.h). Rows with equal inputs are one point.
#   program, noise  the fine kernel, and the noise of one observation beside it
#   points, counts  the distinct inputs in the order of a k-d tree, and their observations
#   count           the number of observations that a weight of 1 stands for
#   point           for each row, its point; copies go with the first of them
new_local <- function(kernel, x, rows, ranking) {
  fine <- local_kernel(kernel)
  program <- compile_kernel(fine, x$columns)
  labels <- row_labels(x$values[, seen_columns(fine, x$columns), drop = FALSE])[rows$group]
  firsts <- unique(labels[ranking])
  firsts <- firsts[tree_order(program, rows_of(x, firsts))]
  point <- match(labels, firsts)
  count <- effective_count(rows)
  list(program = program, noise = kernel$local$noise, points = x$values[firsts, , drop = FALSE],
       counts = count * drop(rowsum(rows$weights, point)), count = count, point = point)
}

# Levels are split in the order of their labels, so that their own does not matter.
tree_order <- function(program, x) {
  for (j in which(is_factor_column(x$columns))) {
    x$values[, j] <- label_ranks(x$columns$levels[[j]])[x$values[, j]]
  }
  .Call(C_tree_order, program, x$values)
}

# The weights that rows give their neighbours, as in src/local.h. A training row takes the weight
# `left_out` from its own point. With `labels`, a row does not see the points that have its own.
local_neighbours <- function(local, values, left_out = NULL, labels = NULL) {
  counts <- local$count * (left_out %||% numeric(nrow(values)))
  near <- .Call(C_local_weights, local,
                c(list(x = values, left_out = counts), if (!is.null(labels)) list(labels = labels)))
  near$own_weights <- near$own_weights * counts
  near
}

some_neighbours <- function(near, rows) {
  lapply(near, function(field) if (is.matrix(field)) field[, rows, drop = FALSE] else field[rows])
}

# The sums of the training rows' `values` over the observations at each point, a column for each.
point_sums <- function(local, weights, values) {
  unname(t(rowsum(local$count * weights * values, local$point)))
}

# Kriging of such `sums`, without the share that a row's `own` values have in them.
krige <- function(near, sums, own = 0) {
  .Call(C_neighbour_sums, near$neighbours, near$weights, sums) - near$own_weights * own
}
