# A design is a space with the rows that enter the covariance operator:
#   from     increasing rows of `points`
#   to       their successors, for a transition operator; else NULL
#   weights  one for each of `from`, summing to 1
#   center   logical
new_design <- function(kernel, sample, weights, center, from = seq_along(weights), to = NULL) {
  c(new_space(kernel, sample, center),
    list(from = from, to = to, weights = weights, center = center))
}

design_points <- function(design, rows) {
  design$points[design$from[rows], , drop = FALSE]
}

# The weighted sums of src/moments.h, over all rows.
feature_moments <- function(basis, design, control) {
  fold_chunks(length(design$from), function(rows) {
    .Call(C_moments, basis, design$points, design$from[rows], design$to[rows], design$weights[rows])
  }, add_moments, "Summing moments", control)
}

add_moments <- function(a, b) {
  total <- Map(`+`, a, b)
  total$residual_range <- range(a$residual_range, b$residual_range)
  total
}

# Weighted sums of `targets(rows)`, and of its products with the kernel at the pivots. Features are
# linear in those kernel values, so this pass costs n r and not n r^2.
target_moments <- function(pivots, design, targets, control) {
  fold_chunks(length(design$from), function(rows) {
    weighted <- design$weights[rows] * targets(rows)
    list(
      sum = colSums(weighted),
      cross = kernel_product(design$program, pivots, design_points(design, rows), weighted)
    )
  }, function(a, b) Map(`+`, a, b), "Summing outputs", control)
}
