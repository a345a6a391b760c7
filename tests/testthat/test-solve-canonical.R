test_that("canonical pairs are those of cancor(), and their errors those of their values", {
  withr::local_seed(1)
  x <- matrix(rnorm(150L, 2), 50L)
  y <- x %*% matrix(rnorm(9L), 3L) + rnorm(150L)
  moments <- function(rows, weight) {
    a <- x[rows, ]
    b <- y[rows, ]
    lapply(list(sum = colSums(a), next_sum = colSums(b), square = crossprod(a),
                cross = crossprod(a, b),
                next_square = crossprod(b), weight = length(rows)), `*`, weight)
  }
  pairs <- canonical_pairs(moments(1:30, 1 / 30), 0, 2L)
  expect_close(pairs$values, cancor(x[1:30, ], y[1:30, ])$cor[1:2], 1e-9)
  left <- shift_columns(x[31:50, ], -pairs$mean) %*% pairs$left
  right <- shift_columns(y[31:50, ], -pairs$next_mean) %*% pairs$right
  expect_close(unname(canonical_errors(pairs, moments(31:50, 1))), cbind(
    colSums(right^2), colSums((right - scale_columns(left, pairs$values))^2),
    colSums(((y - x)[31:50, ] %*% pairs$right)^2)
  ), 1e-9)
})
