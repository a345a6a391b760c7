test_that("the statistic is the unbiased squared MMD, averaged over pairs of groups", {
  expect_close(unname(mmd_test(c(0, 1, 3, 7), c(0.5, 2, 4, 9), kernel_gaussian(1))$statistic),
               -0.28763724604, 1e-10)
  withr::local_seed(1)
  groups <- lapply(c(70L, 9L, 130L), normal_matrix, cols = 2L)
  pair <- function(a, b) {
    plain_mmd2(plain_gaussian(groups[[a]]), plain_gaussian(groups[[b]]),
               plain_gaussian(groups[[a]], groups[[b]]))
  }
  statistic <- function(chosen) {
    unname(mmd_test(groups[chosen], kernel = kernel_gaussian(1))$statistic)
  }
  expect_close(c(statistic(1:2), statistic(2:3)), c(pair(1, 2), pair(2, 3)), 1e-13)
  expect_close(statistic(1:3), weighted.mean(c(pair(1, 2), pair(1, 3), pair(2, 3)),
                                             c(70 * 9, 70 * 130, 9 * 130)), 1e-13)
})

test_that("p-values count the data, and ties", {
  withr::local_seed(1)
  expect_identical(mmd_test(rep(2, 9L), rep(2, 14L))$p.value, 1)
  expect_identical(mmd_test(ts(rep(2, 30L)), ts(rep(2, 40L)))$p.value, 1)
  for (kernel in list(NULL, kernel_laplace(), kernel_energy(), kernel_linear())) {
    expect_identical(mmd_test(rnorm(20L), rnorm(25L) + 50, kernel, n_resamples = 99)$p.value, 0.01)
    # Wherever the one event falls, equal groups give the same statistic.
    expect_identical(mmd_test(c(0.1, numeric(49L)) + 1 / 3, numeric(50L) + 1 / 3, kernel)$p.value,
                     1)
  }
})

test_that("the level holds, with heavy ties too", {
  withr::local_seed(1)
  rejected <- function(draw) {
    sum(replicate(200L, mmd_test(draw(40L), draw(25L), n_resamples = 59)$p.value) <= 0.1)
  }
  # A binomial count with mean 20 leaves this range once in 300 tries.
  expect_close(rejected(rcauchy), 20L, 12L)
  expect_lte(rejected(function(n) rbinom(n, 1L, 0.02)), 32L)
})

test_that("the default finds fine structure that the median bandwidth misses", {
  withr::local_seed(1)
  x <- rnorm(300L)
  y <- round(2 * rnorm(300L)) / 2 + rnorm(300L) / 14
  test <- mmd_test(x, y)
  expect_lt(test$p.value, 0.01)
  expect_lt(kernels(test)$x$bandwidth, 0.3)
  expect_gt(test$components$p.value[1L], 0.01)
})

test_that("results depend on the seed, and not on threads, units or the interface", {
  withr::local_seed(1)
  x <- normal_matrix(400L, 2L)
  y <- normal_matrix(333L, 2L)
  null <- function(...) withr::with_seed(2, mmd_test(...)$null)
  expect_identical(with_threads(1L, null(x, y)), with_threads(2L, null(x, y)))
  expect_false(identical(mmd_test(x, y)$null, mmd_test(x, y)$null))
  moved <- function(x) cbind(x[, 1L] * 1e8, x[, 2L] + 1e6)
  expect_close(null(moved(x), moved(y)), null(x, y), 1e-6)
  frame <- data.frame(rbind(x, y), kind = rep(c("p", "q"), c(400L, 333L)))
  expect_identical(null(cbind(X1, X2) ~ kind, frame), null(x, y))
  expect_identical(null(frame[1:400, 1:2], frame[-(1:400), 3:1]), null(x, y))
})

test_that("a formula makes groups of each combination, and counts what it drops", {
  test <- mmd_test(len ~ supp + dose, ToothGrowth, subset = dose < 2)
  expect_identical(test$sizes, c(`OJ:0.5` = 10L, `OJ:1` = 10L, `VC:0.5` = 10L, `VC:1` = 10L))
  expect_output(print(mmd_test(Ozone ~ Month, airquality)),
                "5-sample.*Ozone by Month \\(37 dropped")
  expect_lt(mmd_test(rep(c("a", "b"), 20L), factor(rep(c("c", "a"), 20L)))$p.value, 0.01)
})

test_that("bad input is refused by name", {
  expect_refused(mmd_test(1:5), "Give two samples")
  expect_refused(mmd_test(1:5, 1), "`y` has 1 usable row")
  expect_refused(mmd_test(list(1:5, c(1, NA))), "`x\\[\\[2\\]\\]` has a missing value")
  expect_refused(mmd_test(1:5, 1:5, n_resamples = 0), "`n_resamples`")
  expect_refused(mmd_test(1:5, 1:5, kernal = 1), "Unknown argument")
  expect_refused(mmd_test(len ~ supp, ToothGrowth[1:9, ]), "one group")
  expect_refused(mmd_test(speed ~ dist, cars), "groups with only one row")
})
