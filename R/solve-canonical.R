# Canonical correlation analysis of a state's features and its successor's, from their moments under
# weights that sum to 1. Returns the leading `values`, and the `left` and `right` coefficients of
# functions that have unit variance about the features' `mean` and `next_mean`.
canonical_pairs <- function(moments, ridge, count) {
  means <- lapply(moments[c("sum", "next_sum")], as.vector)
  roots <- Map(function(square, mean) {
    chol(square - tcrossprod(mean) + diag(ridge + tolerance_floor * sum(diag(square)),
                                          length(mean)))
  }, moments[c("square", "next_square")], means)
  half <- backsolve(roots[[1L]], moments$cross - tcrossprod(means[[1L]], means[[2L]]),
                    transpose = TRUE)
  count <- min(count, nrow(half))
  parts <- svd(t(backsolve(roots[[2L]], t(half), transpose = TRUE)), count, count)
  list(values = parts$d[seq_len(count)], left = backsolve(roots[[1L]], parts$u),
       right = backsolve(roots[[2L]], parts$v), mean = means[[1L]], next_mean = means[[2L]])
}

# Over the rows of other `moments`, which have a total `weight`: for each pair, the sums of the
# `squares` of the right function, of its `errors` when the left one predicts it, and of its
# `steps`.
canonical_errors <- function(pairs, moments) {
  products <- function(a, square, b, sums, means) {
    at <- function(vectors, values) drop(crossprod(vectors, values))
    colSums(a * (square %*% b)) - at(a, sums[[1L]]) * at(b, means[[2L]]) +
      at(a, means[[1L]]) * (moments$weight * at(b, means[[2L]]) - at(b, sums[[2L]]))
  }
  sums <- moments[c("sum", "next_sum")]
  means <- pairs[c("mean", "next_mean")]
  left <- products(pairs$left, moments$square, pairs$left, sums[c(1L, 1L)], means[c(1L, 1L)])
  right <- products(pairs$right, moments$next_square, pairs$right, sums[c(2L, 2L)],
                    means[c(2L, 2L)])
  cross <- products(pairs$left, moments$cross, pairs$right, sums, means)
  before <- products(pairs$right, moments$square, pairs$right, sums[c(1L, 1L)], means[c(2L, 2L)])
  along <- products(pairs$right, moments$cross, pairs$right, sums, means[c(2L, 2L)])
  cbind(squares = right, errors = right - 2 * pairs$values * cross + pairs$values^2 * left,
        steps = right - 2 * along + before)
}
