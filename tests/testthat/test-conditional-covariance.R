test_that("both versions match their dual forms", {
  withr::local_seed(1)
  x <- rnorm(30L)
  y <- cbind(a = x + rnorm(30L), b = rnorm(30L))
  p <- as_weights(runif(30L), 30L)
  for (control in solvers) {
    for (center in c(TRUE, FALSE)) {
      root <- sqrt(p) * (diag(30L) - center * outer(rep(1, 30L), p))
      left <- 0.01 * solve(root %*% plain_gaussian(x) %*% t(root) + diag(0.01, 30L))
      fit <- cme(x, y, kernel_gaussian(1), lambda = 0.01, center = center, weights = p,
                 control = control)
      expect_close(conditional_covariance(fit), t(root %*% y) %*% left %*% root %*% y, 1e-10)
      expect_close(conditional_covariance(fit, function(y) y[, 1L]^2, "residual"),
                   sum((left %*% root %*% y[, 1L]^2)^2), 1e-10)
    }
  }
})

test_that("it estimates the mean of the conditional variance", {
  withr::local_seed(1)
  x <- runif(5000L)
  fit <- cme(x, 3 * x + x * rnorm(5000L), kernel_gaussian(0.5), lambda = 1e-6)
  expect_equal(conditional_covariance(fit), 1 / 3, tolerance = 0.1)
})
