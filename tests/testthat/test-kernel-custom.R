test_that("the solvers catch a fault on a row that the first look missed", {
  x <- seq(0, 1, length.out = 400L)
  hidden <- x[setdiff(seq_along(x), spread_rows(400L, 70L))[200L]]
  k <- kernel_custom(function(a, b) plain_gaussian(a, b) - 5 * tcrossprod(a == hidden, b == hidden))
  for (control in solvers) {
    expect_refused(cme(x, x, k, lambda = 1e-4, control = control), "not positive def", "kernel")
    expect_refused(kedmd(x, kernel = k, control = control), "not positive def", "kernel")
  }
})

test_that("a custom kernel is called in bounded blocks, and may call the package", {
  withr::local_seed(1)
  x <- normal_matrix(1500L, 2L)
  largest <- 0
  k <- kernel_custom(function(a, b) {
    largest <<- max(largest, nrow(a) * nrow(b))
    gram(a, b, kernel_gaussian(1))
  })
  expect_close(gram(x, kernel = k), plain_gaussian(x), 1e-15)
  expect_close(gram_product(x, v = x, kernel = k), plain_gaussian(x) %*% x, 1e-11)
  expect_lte(largest, 2^20)
})

test_that("a fault at short range is caught", {
  boxcar <- kernel_custom(function(x, y) plain_distances(x, y) < 1.5)
  expect_refused(gram(1:1000, kernel = boxcar), "not positive definite", "kernel")
})
