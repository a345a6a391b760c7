error_of <- function(forecast, truth) sqrt(mean((forecast - truth)^2))

test_that("a growing season is forecast far better than by repeating it, in any class", {
  past <- window(AirPassengers, end = c(1959, 12))
  forecast <- predict(kedmd(past), n.ahead = 12)
  expect_lt(error_of(forecast, AirPassengers[133:144]),
            error_of(AirPassengers[121:132], AirPassengers[133:144]) / 2)
  expect_close(predict(kedmd(as.vector(past)), n.ahead = 12), as.vector(forecast), 1e-8)
})

test_that("exact lines, waves and growth go on", {
  for (curve in list(function(t) 2 * t - 9, function(t) sin(t / 3), function(t) 1.2^t)) {
    expect_equal(predict(kedmd(curve(1:40)), n.ahead = 5), curve(41:45), tolerance = 1e-3)
  }
  expect_equal(predict(kedmd(1e200 * sin(1:60)), n.ahead = 2), 1e200 * sin(61:62), tolerance = 1e-6)
})

test_that("columns with their own trends and seasons are forecast together as well as apart", {
  withr::local_seed(1)
  truth <- function(t) cbind(t / 5 + 5 * sinpi(t / 6), 30 - t / 7 + 4 * cospi(t / 3))
  fit <- kedmd(truth(1:120) + rnorm(240L, sd = 0.5))
  expect_lt(error_of(predict(fit, n.ahead = 12), truth(121:132)), 0.5)
})

test_that("a forecast can start from fewer observations than a state takes", {
  fit <- kedmd(nottem)
  expect_gt(fit$delays, 12L)
  line <- lm(after ~ before, data.frame(before = nottem[-240L], after = nottem[-1L]))
  expect_close(predict(fit, 60), unname(predict(line, data.frame(before = 60))), 1)
  expect_refused(predict(fit, 60, raw = TRUE), "a state of this fit takes")
})

test_that("`raw` gives the operator's own forecast", {
  withr::local_seed(1)
  x <- ar_series(200L, 0.7)
  fit <- kedmd(x)
  given <- kedmd(x, kernel = kernels(fit)$x, lambda = fit$lambda)
  expect_close(predict(fit, 1, raw = TRUE), predict(given, 1), 1e-6)
  expect_close(expected_value(fit, cos, 1, 3, raw = TRUE), expected_value(given, cos, 1, 3), 1e-6)
  expect_identical(predict(given, 1, raw = FALSE), predict(fit, 1))
  expect_true(all(expected_value(fit, function(x) x > 2.5, -2, 9) >= 0))
})

test_that("one coordinate of a chaotic system is followed for several Lyapunov times", {
  skip_on_cran()
  withr::local_seed(1)
  x <- as.vector(sim_lorenz(3000L, dt = 0.05)[, "x"])
  origins <- seq(2200L, 2900L, by = 100L)
  pasts <- lapply(origins, function(end) x[end - 199:0])
  forecasts <- predict(kedmd(x[1:2000]), pasts, 44, paths = 32)
  errors <- mapply(function(forecast, end) error_of(forecast, x[end + 1:44]), forecasts, origins)
  expect_lt(median(errors), 0.05 * sd(x))
})

test_that("a short series that surges or crashes once is not forecast to explode", {
  withr::local_seed(1)
  for (ending in list(c(1.5, 2.5, 5, 9), c(1, 0.03, 0.6, 1.2))) {
    x <- c(rep(1, 10L), ending) * exp(rnorm(14L, sd = 0.1))
    # No faster than the steepest of its steps.
    expect_lt(predict(kedmd(x), n.ahead = 6)[6L], max(x) * min(max(x[-1L] / x[-14L]), 2)^6)
  }
})
