test_that("values match kernlab, eummd and energy", {
  x <- c(0, 1, 3, 7)
  y <- c(0.5, 2, 4, 9)
  expect_close(mmd(x, y, kernel_gaussian(1)), 0.4021409738974, 1e-12)
  expect_close(mmd2(x, y, kernel_gaussian(1)), -0.28763724604, 1e-10)
  # energy's statistic, 1.125, is n m / (n + m) = 2 times the energy distance.
  expect_close(mmd(x, y, kernel_energy())^2, 1.125 / 2 / 2, 1e-14)
})

test_that("both match their definitions on every vector path", {
  withr::local_seed(1)
  x <- normal_matrix(203L, 8L)
  y <- normal_matrix(130L, 8L) + 0.3
  kxx <- plain_gaussian(x, h = 3)
  kyy <- plain_gaussian(y, h = 3)
  kxy <- plain_gaussian(x, y, 3)
  on_each_path(function() {
    expect_close(mmd2(x, y, kernel_gaussian(3)), plain_mmd2(kxx, kyy, kxy), 1e-14)
    expect_close(mmd(x, y, kernel_gaussian(3))^2, mean(kxx) + mean(kyy) - 2 * mean(kxy), 1e-14)
  })
})

test_that("large samples neither overflow nor need a matrix", {
  skip_on_cran()
  withr::local_seed(1)
  x <- rnorm(70000L)
  # With the linear kernel the unbiased estimate has a closed form.
  for (y in list(rnorm(5L), rnorm(50000L, 0.1))) {
    exact <- (mean(x) - mean(y))^2 - var(x) / length(x) - var(y) / length(y)
    before <- gc(reset = TRUE)["Vcells", "max used"]
    value <- mmd2(y, x, kernel_linear())
    expect_lt(8 * (gc()["Vcells", "max used"] - before), 50e6)
    expect_close(value, exact, 1e-12)
  }
})

test_that("linear and energy kernels lose nothing on timestamps", {
  x <- c(0, 1, 3, 7)
  y <- c(0.5, 2, 4, 9.25)
  for (k in list(kernel_linear(), kernel_energy(), 2 * kernel_energy() + kernel_linear())) {
    expect_close(mmd(x + 1.7e9, y + 1.7e9, k), mmd(x, y, k), 1e-14)
  }
  expect_close(mmd(x, y, kernel_linear()), abs(mean(x) - mean(y)), 1e-14)
  expect_close(mmd(x, y, kernel_linear() * kernel_linear()), abs(mean(x^2) - mean(y^2)), 1e-12)
})

test_that("the default kernel is resolved on the pooled sample", {
  x <- cars[1:20, ]
  y <- cars[21:50, ]
  expect_identical(mmd(x, y), mmd(x, y, resolve_kernel(kernel_gaussian(), cars)))
  expect_close(mmd(y, x), mmd(x, y), 1e-15)
  expect_close(mmd(c("a", "a", "b"), c("b", "c"))^2,
               sum((c(2, 1, 0) / 3 - c(0, 1, 1) / 2)^2), 1e-15)
})

test_that("equal samples are at distance 0", {
  expect_identical(mmd(faithful, faithful[272:1, ]), 0)
  expect_identical(mmd(rep(1, 5L), rep(1, 7L)), 0)
})

test_that("embeddings are compared in one kernel", {
  x <- cars$dist[1:20]
  y <- cars$dist[21:50]
  own <- kernel_laplace(9)
  expect_identical(mmd(kme(x, own), kme(y, own)), mmd(x, y, own))
  expect_identical(mmd(kme(x, own), y), mmd(x, y, own))
  expect_identical(mmd(kme(x, own), kme(y, own), kernel_imq(3)), mmd(x, y, kernel_imq(3)))
  expect_identical(mmd(kme(x), kme(y)), mmd(x, y))
  expect_identical(mmd(kme(x, kernel_imq()), kme(y, kernel_imq())), mmd(x, y, kernel_imq()))
  expect_identical(mmd(kme(x, own), kme(y, kernel_imq(3))), mmd(x, y))
  expect_gt(mmd(kme(c(0, 0)), kme(c(1, 1))), 0.5)
  counts <- rep(1:2, 10L)
  expect_close(mmd(kme(x, own, counts), y), mmd(rep(x, counts), y, own), 1e-14)
})

test_that("the unbiased estimate needs two rows a side", {
  expect_refused(mmd2(1:3, 1), "`y` has 1 usable row; this needs 2")
  expect_refused(mmd(1:3), "`y` is missing")
})

test_that("an embedding's kernel keeps its own columns and units, in either position", {
  embedding <- kme(faithful[101:272, 2:1], kernel_gaussian(c(10, 0.3)))
  expected <- mmd(faithful[1:100, ], faithful[101:272, ], kernel_gaussian(c(0.3, 10)))
  expect_close(c(mmd(faithful[1:100, ], embedding), mmd(embedding, faithful[1:100, ])),
               rep(expected, 2L), 1e-14)
  expect_refused(mmd(embedding, kme(faithful, kernel_gaussian(c(10, 0.3)))), "differ in order",
                 "kernel")
  minutes <- kme(as.difftime(60 * 2:9, units = "mins"))
  hours <- as.difftime(1:5, units = "hours")
  expect_identical(mmd(hours, minutes), mmd(minutes, hours))
})

test_that("one dominant weight does not cancel the unbiased estimate", {
  estimate <- function(small) mmd2(kme(1:3, kernel_gaussian(1), c(1, small, small)), 1:5)
  expect_close(estimate(1e-17), estimate(1e-10), 1e-9)
})
