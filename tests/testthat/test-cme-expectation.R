test_that("expectations come from the distribution that gives the quantiles", {
  withr::local_seed(1)
  x <- runif(600L)
  fit <- cme(x, rbinom(600L, 1L, 0.5) * rlnorm(600L, 5 * x))
  new <- 1:19 / 20
  answers <- expected_value(fit, function(y) cbind(y, y^2, y > 10, pmax(y - 100, 0)), new)
  expect_true(all(answers >= 0))
  expect_close(answers[, 1L], predict(fit, new), 1e-9)
  expect_close((answers[, 2L] - answers[, 1L]^2) / predict(fit, new, "variance"), rep(1, 19L), 1e-9)
  expect_close(answers[, 3L], 1 - drop(predict(fit, new, "cdf", at = 10)), 0.01)
  expect_close(expected_value(fit, sqrt, new, raw = TRUE),
               drop(predict(fit, new, "weights") %*% sqrt(fit$response)), 1e-9)
  expect_refused(expected_value(fit, function(y) y > mean(y), new), "depends on other rows")
})

test_that("f gets values in the response's own form", {
  withr::local_seed(1)
  x <- runif(200L)
  flags <- cme(x, runif(200L) < x)
  expect_close(expected_value(flags, function(y) is.logical(y) & y, 0.3), predict(flags, 0.3), 1e-9)
  dates <- cme(x, as.Date("2020-01-01") + round(100 * x))
  expect_close(expected_value(dates, function(y) format(y, "%m") == "02", 0.45), 1, 0.01)
})

test_that("several responses keep their dependence", {
  withr::local_seed(1)
  x <- runif(800L)
  shared <- rnorm(800L)
  fit <- cme(x, data.frame(a = x + shared, b = shared + rnorm(800L, sd = 0.5)))
  answers <- expected_value(fit, function(y) cbind(y$a, y$a * y$b), 0.5)
  expect_close(answers[1L], predict(fit, 0.5)[1L], 0.005)
  expect_close(answers[2L], 1, 0.2)
})
