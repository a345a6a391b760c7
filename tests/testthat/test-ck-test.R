test_that("the curves are the autocorrelations of the mode", {
  withr::local_seed(1)
  x <- ar_series(500L, 0.8)
  test <- ck_test(kedmd(x, kernel = kernel_linear(), lambda = 0, center = FALSE), steps = 3)
  correlations <- vapply(1:3, function(s) sum(x[1:497] * x[1:497 + s]) / sum(x[1:497]^2), 0)
  expect_close(test$curves$observed, correlations, 1e-12)
  expect_close(test$curves$predicted, correlations[1L]^(1:3), 1e-12)
  expect_s3_class(test, "htest")
})

test_that("Markov states pass, and hidden ones fail", {
  withr::local_seed(1)
  p_value <- function(noise) {
    ck_test(kedmd(ar_series(1000L, 0.9) + rnorm(1000L, sd = noise)))$p.value
  }
  expect_lte(sum(replicate(20L, p_value(0)) <= 0.05), 4L)
  expect_identical(p_value(0.7), 0.001)
  wave <- kedmd(cos(0.3 * 1:200), delays = 2, kernel = kernel_linear(), lambda = 1e-14)
  expect_identical(ck_test(wave)$p.value, 1)
})

test_that("the test needs trajectories that are long enough", {
  expect_refused(ck_test(kedmd(1:9, 2:10)), "not to pairs")
  expect_refused(ck_test(kedmd(split(sin(1:90), rep(1:30, each = 3L)))), "No trajectory")
})
