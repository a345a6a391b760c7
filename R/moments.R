# A design is a space with the rows that enter the covariance operator:
#   from     rows of `points`
#   to       their successors, for a transition operator, or a column of them for each lag; else
#   NULL weights  one for each of `from`, summing to 1 center   logical
new_design <- function(kernel, sample, weights, center, from = seq_along(weights), to = NULL) {
  c(new_space(kernel, sample, center),
    list(from = from, to = to, weights = weights, center = center))
}

design_points <- function(design, rows) {
  design$points[design$from[rows], , drop = FALSE]
}

# The same design on some of its rows, whose weights then sum to less than 1.
design_rows <- function(design, rows) {
  design[c("from", "weights")] <- list(design$from[rows], design$weights[rows])
  design["to"] <- list(select_user_rows(design$to, rows))
  design
}

# The weighted sums of src/moments.h, over all rows.
feature_moments <- function(basis, design, control, both_squares = FALSE) {
  moments <- fold_chunks(length(design$from), function(rows) {
    .Call(C_moments, basis, design$points,
          c(design_rows(design, rows), list(both_squares = both_squares)))
  }, add_moments, "Summing moments", control)
  check_definite(moments$residual_range[1L], design)
  moments
}

add_moments <- function(a, b) {
  total <- Map(`+`, a, b)
  total$residual_range <- range(a$residual_range, b$residual_range)
  total
}

# Rescales the sums over rows of this total weight, as if their weights summed to 1.
normalise_moments <- function(moments, weight) {
  replace(lapply(moments, `/`, weight), "residual_range", moments["residual_range"])
}

# Weighted sums of `targets(rows)`, its squares, and its products with the kernel at the pivots.
# Features are linear in those kernel values, so this pass costs n r and not n r^2.
target_moments <- function(pivots, design, targets, control) {
  fold_chunks(length(design$from), function(rows) {
    values <- targets(rows)
    weighted <- design$weights[rows] * values
    list(
      sum = colSums(weighted),
      squares = colSums(weighted * values),
      cross = kernel_product(design$program, pivots, design_points(design, rows), weighted)
    )
  }, function(a, b) Map(`+`, a, b), "Summing outputs", control)
}
