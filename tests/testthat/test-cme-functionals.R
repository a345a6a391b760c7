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

test_that("an embedding carries the raw weights and the output kernel", {
  for (center in c(TRUE, FALSE)) {
    fit <- cme(dist ~ speed, cars, kernel_y = kernel_energy(), lambda = 1e-3, center = center)
    distributions <- embedding(fit, c(8, 20))
    w <- predict(fit, c(8, 20), "weights")
    expect_close(expected_value(distributions[[2L]], sqrt), expected_value(fit, sqrt, 20), 1e-10)
    gap <- w[1L, ] - w[2L, ]
    expect_close(mmd(distributions[[1L]], distributions[[2L]])^2,
                 drop(gap %*% outer(cars$dist, cars$dist, pmin) %*% gap), 1e-9)
  }
  expect_s3_class(embedding(fit, 8), "kembed_kme")
  expect_refused(mmd2(distributions[[1L]], cars$dist), "signed weights")
  expect_refused(embedding(fit, c(8, NA)), "missing value")
})
