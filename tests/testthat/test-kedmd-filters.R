test_that("noisy sensors give the timescale that the likeliest ARMA model has", {
  withr::local_seed(1)
  hidden <- ar_series(8000L, 0.95)
  for (sensors in 1:2) {
    x <- hidden + matrix(rnorm(8000L * sensors), 8000L)
    best <- -1 / log(coef(arima(rowMeans(x), c(1L, 0L, 1L)))[[1L]])
    fit <- kedmd(x)
    mode <- modes(fit, 1L)
    expect_close(mode$timescale / best, 1, 0.1)
    expect_true(mode$reliable)
    again <- kedmd(x, delays = fit$delays, kernel = kernels(fit)$x, lambda = fit$lambda)
    expect_close(eigenvalues(again, 2L), eigenvalues(fit, 2L), 1e-4)
  }
})

test_that("the last filter is the derivative of the exponential mean in its timescale", {
  change <- window_filters(4 + 1e-6)[1:29, 3L] - window_filters(4)[, 3L]
  expect_lt(sd(residuals(lm(change ~ 0 + window_filters(4)[, 3:4]))), 1e-4 * sd(change))
})
