test_that("singular values and functions are those of the dual form", {
  withr::local_seed(1)
  x <- normal_matrix(80L, 2L)
  y <- x[, 2:1]^2 + normal_matrix(80L, 2L) / 2
  root <- function(points) {
    centred <- scale(t(scale(plain_gaussian(points), scale = FALSE)), scale = FALSE) / 80
    parts <- eigen(centred, symmetric = TRUE)
    t <- pmax(parts$values, 0)
    parts$vectors %*% (sqrt(t / (t + 0.01)) * t(parts$vectors))
  }
  expected <- svd(root(x) %*% root(y))$d
  fit <- kedmd(x, y, kernel = kernel_gaussian(1), lambda = 0.01)
  system <- singular_functions(fit, k = 4)
  expect_close(system$values, expected[1:4], 1e-8)
  expect_close(crossprod(system$left, system$right) / 80, diag(expected[1:4]), 1e-8)
  expect_close(singular_functions(fit, y, 4)$right, system$right, 1e-12)
  expect_close(vamp_score(fit), 1 + sum(expected^2), 1e-8)
  expect_close(vamp_score(fit, k = 2), 1 + sum(expected[1:2]^2), 1e-8)
})

test_that("the held-out score finds the truth, and punishes overfitting", {
  withr::local_seed(1)
  x <- ar_series(1000L, 0.6)
  new <- ar_series(20000L, 0.6)
  good <- kedmd(x)
  overfitted <- kedmd(x, kernel = kernel_gaussian(0.05), lambda = 1e-5)
  expect_close(vamp_score(good, new), 1 / (1 - 0.36), 0.15)
  expect_gt(vamp_score(overfitted), vamp_score(good))
  expect_lt(vamp_score(overfitted, new), 1)
  expect_close(vamp_score(good, new[-20000L], y = new[-1L]), vamp_score(good, new), 1e-10)
  expect_refused(vamp_score(kedmd(x[-1L], x[-1000L]), new), "give the successors")
})
