test_that("the closed-form risk is that of refitting without each row", {
  withr::local_seed(1)
  n <- 25L
  x <- rnorm(n)
  y <- sin(2 * x) + rnorm(n, sd = 0.3)
  p <- runif(n, 0.5, 1)
  p <- p / sum(p)
  k <- plain_gaussian(x)
  g <- plain_gaussian(y, h = 0.7)
  refit_risk <- function(lambda, center) {
    sum(p * vapply(seq_len(n), function(i) {
      w <- plain_weights(k[-i, -i], k[-i, i], lambda / (1 - p[i]), center, p[-i])
      residual <- append(-drop(w), 1, i - 1L)
      drop(residual %*% g %*% residual)
    }, 0))
  }
  for (control in solvers) {
    for (center in c(TRUE, FALSE)) {
      fit <- cme(x, y, kernel_gaussian(1), kernel_gaussian(0.7), center = center, weights = p,
                 control = control)
      path <- fit$tuning[c(1L, 12L, 20L, 27L), ]
      expect_close(path$risk, vapply(path$lambda, refit_risk, 0, center), 1e-7)
      expect_identical(fit$lambda, fit$tuning$lambda[which.min(fit$tuning$risk)])
    }
  }
})

test_that("the chosen lambda is nearly the best on new data", {
  withr::local_seed(1)
  x <- runif(400L, -3, 3)
  y <- sin(2 * x) + rnorm(400L, sd = 0.3)
  grid <- seq(-2.9, 2.9, length.out = 200L)
  error <- function(lambda) mean((predict(cme(x, y, lambda = lambda), grid) - sin(2 * grid))^2)
  expect_lt(error(NULL), 1.5 * min(vapply(10^(-8:-1), error, 0)))
})

test_that("one row with all the weight cannot be left out", {
  expect_refused(cme(1:4, c(2, 1, 4, 3), weights = c(1, 1e-14, 1e-14, 1e-14)), "Give `lambda`")
})
