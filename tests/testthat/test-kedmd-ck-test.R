linear_model <- function(x) {
  kedmd(x, delays = 1, differences = 0, kernel = kernel_linear(), lambda = 0, center = FALSE)
}

test_that("the curves are the autocorrelations of the mode", {
  withr::local_seed(1)
  x <- ar_series(500L, 0.8)
  test <- ck_test(kedmd(x, kernel = kernel_linear(), lambda = 0, center = FALSE), steps = 3)
  correlations <- vapply(1:3, function(s) sum(x[1:497] * x[1:497 + s]) / sum(x[1:497]^2), 0)
  expect_close(test$curves$observed, correlations, 1e-12)
  expect_close(test$curves$predicted, (sum(x[-1L] * x[-500L]) / sum(x[-500L]^2))^(1:3), 1e-12)
  expect_s3_class(test, "htest")
})

test_that("Markov states pass, and hidden ones fail", {
  withr::local_seed(1)
  p_value <- function(noise) {
    ck_test(kedmd(ar_series(1000L, 0.9) + rnorm(1000L, sd = noise), delays = 1))$p.value
  }
  expect_lte(sum(replicate(20L, p_value(0)) <= 0.05), 4L)
  expect_identical(p_value(0.7), 0.001)
  wave <- kedmd(cos(0.3 * 1:200), delays = 2, kernel = kernel_linear(), lambda = 1e-14)
  expect_identical(ck_test(wave)$p.value, 1)
})

test_that("an eigenvalue that the ridge has shrunk fails", {
  withr::local_seed(1)
  x <- as.vector(sim_ou(5000L, dt = 0.1))
  expect_identical(ck_test(kedmd(x, lambda = 0.1), k = 1)$p.value, 0.001)
  expect_gt(ck_test(kedmd(x, lambda = 1e-6), k = 1)$p.value, 0.05)
})

test_that("a decay rate that is 1% off passes, and one that is 12% off fails", {
  withr::local_seed(1)
  # An autoregression with c(1) = 0.6, whose rate over two steps is lower by the share `error`.
  p_value <- function(error) {
    slopes <- solve(toeplitz(c(1, 0.6)), 0.6^c(1, 2 * (1 - error)))
    x <- as.vector(stats::filter(rnorm(100000L), slopes, "recursive"))
    ck_test(linear_model(x), steps = 2)$p.value
  }
  expect_gt(p_value(0.01), 0.05)
  expect_identical(p_value(0.12), 0.001)
})

test_that("the statistic is the gap, less what is tolerated, in standard errors", {
  withr::local_seed(1)
  x <- ar_series(2000L, 0.9) + rnorm(2000L)
  test <- ck_test(linear_model(x), steps = 2)
  second <- test$curves[2L, ]
  decay <- second$predicted
  # A 2% error in the rate, and the optimism of one coefficient.
  tolerated <- -0.02 * decay * log(decay) + (1 - decay^2) / 1999
  # The resamples are nearly normal, so their range gives the standard error to a few per cent.
  error <- (second$upr - second$lwr) / (2 * qnorm(0.975))
  expect_close(unname(test$statistic) * error / (second$observed - decay - tolerated), 1, 0.1)
})

test_that("the test needs trajectories that are long enough", {
  expect_refused(ck_test(kedmd(1:9, 2:10)), "not to pairs")
  expect_refused(ck_test(kedmd(split(sin(1:90), rep(1:30, each = 3L)))), "No trajectory")
})
