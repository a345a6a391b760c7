test_that("only operations that keep a kernel positive definite are allowed", {
  k <- kernel_gaussian(1)
  expect_refused(k - k, "combine only")
  expect_refused(-k, "combine only")
  expect_refused(-2 * k, "positive number")
  expect_refused(k + 1, "must be a kernel")
})

test_that("a kernel prints as the expression that makes it", {
  k <- 2 * (kernel_gaussian(c(a = 1, b = 2)) + kernel_linear()) * kernel_delta("c")
  expect_output(print(k), "2 * (gaussian(bandwidth = [a 1, b 2]) + linear()) * delta(columns = c)",
                fixed = TRUE)
})
