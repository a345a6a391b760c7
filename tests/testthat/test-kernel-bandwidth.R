bandwidths <- function(x, kernel = kernel_gaussian()) resolve_kernel(kernel, x)$bandwidth

test_that("on clean data the default is the median distance of the standardised columns", {
  spreads <- vapply(trees, sd, 0)
  positive_median <- function(d) median(d[d > 0])
  expect_equal(bandwidths(trees), spreads * positive_median(dist(scale(trees))))
  expect_equal(bandwidths(trees, kernel_laplace(distance = "manhattan")),
               spreads * positive_median(dist(scale(trees), "manhattan")))
  expect_equal(bandwidths(quakes$depth), positive_median(dist(quakes$depth)), tolerance = 0.02)
})

test_that("defaults do not depend on the order of rows or columns, past the subsample too", {
  withr::local_seed(1)
  x <- data.frame(a = rnorm(3000L), b = rexp(3000L), c = sample(letters[1:4], 3000L, TRUE))
  expect_equal(bandwidths(x[sample(3000L), 3:1])[names(x)], bandwidths(x), tolerance = 1e-12)
})

test_that("constant data give a constant kernel", {
  expect_identical(gram(rep(2, 3L)), matrix(1, 3L, 3L))
})

test_that("heavy ties leave a positive bandwidth and a sound fit", {
  x <- c(rep(0, 98L), 1, 2)
  expect_true(bandwidths(x) >= 1 && bandwidths(x) <= 2)

  withr::local_seed(1)
  x <- rep(c(1, 2, 5), length.out = 100L)
  for (noise in c(0, 0.1)) {
    y <- c(3, -1, 0, 0, 4)[x] + noise * rnorm(100L)
    expect_close(predict(cme(x, y), c(1, 2, 5), raw = TRUE), as.vector(tapply(y, x, mean)), 0.02)
  }
})

test_that("one wild outlier leaves the bulk resolved", {
  withr::local_seed(1)
  for (n in c(20L, 2000L)) {
    x <- normal_matrix(n, 2L)
    ratios <- bandwidths(rbind(x, c(1e6, 0))) / bandwidths(x)
    expect_true(all(ratios > 2 / 3 & ratios < 3 / 2))
  }
})

test_that("a periodic bandwidth follows the unit and ignores whole periods", {
  withr::local_seed(1)
  hours <- runif(200L, 0, 24)
  h <- bandwidths(hours, kernel_periodic(24))
  expect_equal(h, median(abs(24 / pi * sin(pi * dist(hours) / 24))))
  expect_equal(bandwidths(60 * (hours + 24 * 1:200 + 5), kernel_periodic(1440)), 60 * h)
})

test_that("given bandwidths are kept, and fits report theirs", {
  kernel <- resolve_kernel(kernel_gaussian(3, "Girth") * kernel_matern(columns = 2:3), trees)
  expect_identical(kernel$parts[[1L]]$bandwidth, 3)
  expect_identical(kernel$parts[[2L]]$bandwidth, bandwidths(trees[2:3]))
  expect_identical(kernels(cme(dist ~ speed, cars))$y, resolve_kernel(kernel_gaussian(), cars$dist))
  expect_identical(kernels(kme(cars))$x, resolve_kernel(kernel_gaussian(), cars))
  expect_refused(kernels(lm(dist ~ speed, cars)), "`object` must be a fit")
})

test_that("ties that arithmetic has split are still ties", {
  withr::local_seed(1)
  gaps <- sample(c(0.1, 0.2, 0.5), 3000L, TRUE, c(0.96, 0.02, 0.02))
  recovered <- diff(c(0, cumsum(gaps)))
  expect_equal(bandwidths(recovered), bandwidths(gaps))
  expect_equal(bandwidths(recovered - 0.1), bandwidths(gaps))
  expect_identical(bandwidths(diff(seq(0, 20, by = 0.1))), Inf)
  expect_lt(bandwidths(c(rnorm(200L), 1e20)), 2)
})

test_that("a code such as -9999 does not erase its column", {
  withr::local_seed(1)
  data <- data.frame(x = runif(500L), z = rnorm(500L))
  data$y <- 10 * data$x + data$z + rnorm(500L)
  for (coded in list(1:60, 1:300)) {
    spoilt <- replace(data, cbind(coded, 1L), -9999)
    expect_close(bandwidths(spoilt[1:2]) / bandwidths(data[1:2]), c(1, 1), 0.1)
    expect_close(predict(cme(y ~ ., spoilt), data.frame(x = c(0.1, 0.5, 0.9), z = 0)), c(1, 5, 9),
                 0.5)
  }
})
