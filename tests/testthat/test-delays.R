leading_period <- function(fit) {
  values <- eigenvalues(fit)
  2 * pi * fit$dt / Arg(values[Im(values) > 0][1L])
}

test_that("a univariate ts gets a window of one cycle, after any strong trend is removed", {
  withr::local_seed(1)
  wave <- sin(2 * pi * 1:400 / 17) + rnorm(400L, sd = 0.2)
  for (slope in c(0, 0.1)) {
    fit <- kedmd(ts(wave + slope * 1:400, deltat = 0.5))
    expect_identical(fit$differences, as.integer(slope > 0))
    expect_equal(leading_period(fit), 8.5, tolerance = 0.02)
  }
  expect_identical(kedmd(ts(replace(wave, 60L * 1:6, NA)))$delays, 17L)
  expect_identical(kedmd(ts(1e200 * wave))$delays, 17L)
  expect_equal(leading_period(kedmd(nottem)), 1, tolerance = 0.01)
})

test_that("anything else is its own state", {
  window <- function(...) with(kedmd(..., lambda = 0.1), c(delays, differences))
  expect_identical(window(as.numeric(co2)), c(1L, 0L))
  expect_identical(window(cbind(mdeaths, fdeaths)), c(1L, 0L))
  expect_identical(window(co2, delays = 2), c(2L, 0L))
})
