test_that("defaults do not depend on units or origin", {
  withr::local_seed(1)
  x <- unclass(sim_ou(300L, dt = 0.3, theta = c(1, 2)))[, ]
  moved <- cbind(1e8 * x[, 2L], x[, 1L] + 1e6)
  expect_close(eigenvalues(kedmd(moved), 3), eigenvalues(kedmd(x), 3), 1e-6)
})

test_that("a trajectory given twice is not interpolated", {
  withr::local_seed(1)
  x <- ar_series(150L, 0.7)
  expect_close(eigenvalues(kedmd(list(x, x)), 3), eigenvalues(kedmd(x), 3), 0.05)
})

test_that("the bandwidth resolves the Prinz potential, and lambda leaves its rates alone", {
  withr::local_seed(1)
  x <- sim_langevin(50000L, potential = "prinz")
  fit <- kedmd(x, delays = 1)
  rates <- function(fit) -log(Re(eigenvalues(fit, 4)[-1L])) / 0.01
  truth <- c(1.19899385, 7.88850209, 15.36139282)
  errors <- sqrt(2 * truth / 500)
  expect_close(rates(fit) / errors, truth / errors, 4)
  unridged <- kedmd(x, delays = 1, kernel = kernels(fit)$x, lambda = fit$lambda / 100)
  expect_close(rates(fit) / errors, rates(unridged) / errors, 0.5)
})

test_that("the noisy logistic map gives its second eigenvalue", {
  withr::local_seed(1)
  # It is ill-conditioned: each part has a standard error of about 0.03 at 100,000 states.
  expect_close(eigenvalues(kedmd(sim_logistic(200000L), delays = 1), 2)[2L],
               -0.19333806 + 0.190943i, 0.1)
})

test_that("a far pair does not make a leading eigenvalue of its own", {
  withr::local_seed(1)
  x <- rnorm(900L)
  y <- 0.7 * x + rnorm(900L, sd = sqrt(0.51))
  pairs <- list(c(x, 4.6), c(y, 5.3))
  overfitted <- kedmd(pairs[[1L]], pairs[[2L]], kernel = kernel_gaussian(2), lambda = 1e-9)
  expect_true(follows_outliers(overfitted, overfitted$design, 1L, fit_control()))
  expect_close(eigenvalues(do.call(kedmd, pairs), 2), c(1, 0.7) + 0i, 0.1)
})
