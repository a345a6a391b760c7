test_that("draws obey set.seed(), and a seed of their own leaves the stream alone", {
  fit <- cme(dist ~ speed, cars)
  expect_identical(withr::with_seed(3, simulate(fit, 2L)), withr::with_seed(3, simulate(fit, 2L)))
  withr::local_seed(1)
  stream <- .Random.seed
  draws <- simulate(fit, 2L, seed = 9, newdata = c(10, NA))
  expect_identical(.Random.seed, stream)
  expect_identical(draws, simulate(fit, 2L, seed = 9, newdata = c(10, NA)))
  expect_named(draws, c("sim_1", "sim_2"))
  expect_identical(is.na(draws$sim_2), c(FALSE, TRUE))
  expect_refused(simulate(fit, 0), "`nsim`")
})

test_that("multivariate draws keep their marginals and their dependence", {
  withr::local_seed(1)
  x <- runif(500L)
  shared <- rnorm(500L)
  fit <- cme(x, cbind(a = 5 * x + shared, b = 5 * x - shared + rnorm(500L, sd = 0.5)))
  draws <- simulate(fit, newdata = rep(0.5, 20000L))$sim_1
  expect_close(cor(draws)[1L, 2L], -1 / sqrt(1.25), 0.05)
  quantiles <- predict(fit, 0.5, "quantile", probs = c(0.1, 0.5, 0.9))
  for (j in 1:2) expect_close(ecdf(draws[, j])(quantiles[1L, , j]), c(0.1, 0.5, 0.9), 0.015)
})
