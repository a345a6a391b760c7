noisy_readings <- function(n, ...) {
  y <- rnorm(n, sd = 1.5)
  cme(y + rnorm(n, sd = 0.5), y, ...)
}

test_that("both rules match their dual forms", {
  withr::local_seed(1)
  prior <- kme(rnorm(30L, 0.5, 0.7), weights = runif(30L))
  new <- c(-1, 0.5, 2)
  for (control in solvers) {
    fit <- noisy_readings(60L, kernel_gaussian(1), kernel_gaussian(1), 1e-3, control = control)
    x <- fit$design$points
    y <- fit$response
    gamma <- drop(solve(plain_gaussian(y) + diag(60 * 1e-3, 60L),
                        plain_gaussian(y, prior$data) %*% prior$weights))
    scaled <- gamma * plain_gaussian(x)
    original <- scaled %*%
      solve(scaled %*% scaled + diag(1e-5, 60L), gamma * plain_gaussian(x, new))
    expect_close(predict(kernel_bayes(fit, prior, "original", 1e-3, delta = 1e-5), new, "weights"),
                 t(original), 1e-8)
    weighted <- plain_weights(plain_gaussian(x), plain_gaussian(x, new), 1e-3, TRUE, pmax(gamma, 0))
    expect_close(predict(kernel_bayes(fit, prior, epsilon = 1e-3), new), drop(weighted %*% y), 1e-8)
  }
})

test_that("the defaults approach the conjugate posterior", {
  withr::local_seed(1)
  new <- seq(-0.5, 1.5, by = 0.25)
  variance <- 1 / (1 / 0.49 + 1 / 0.25)
  exact <- variance * (0.5 / 0.49 + new / 0.25)
  runs <- replicate(5L, {
    fit <- noisy_readings(900L)
    prior <- rnorm(4000L, 0.5, 0.7)
    fits <- list(fit, kernel_bayes(fit, prior), kernel_bayes(fit, prior, "original"))
    vapply(fits, function(fit) {
      c(sqrt(mean((predict(fit, new) - exact)^2)), mean(predict(fit, new, "variance")))
    }, numeric(2L))
  })
  means <- apply(runs, 1:2, mean)
  expect_lt(max(means[1L, 2:3]), means[1L, 1L] / 2)
  expect_close(means[2L, 2:3] / variance, c(1, 1), 0.25)
})

test_that("a posterior prints, and the original rule has no leave-one-out", {
  for (method in c("weighted", "original")) {
    posterior <- kernel_bayes(cme(dist ~ speed, cars), 20:60, method)
    expect_output(print(summary(posterior)), "Posterior embedding")
  }
  expect_refused(residuals(posterior, "loo"), "no leave-one-out")
})

test_that("a prior on classes reweights them", {
  withr::local_seed(1)
  class <- rep(c("a", "b"), 400L)
  data <- data.frame(class, x = rnorm(800L, class == "b"))
  expect_close(predict(kernel_bayes(cme(class ~ x, data), "b"), 3, "prob"), cbind(0, 1), 1e-6)
  posterior <- kernel_bayes(cme(class ~ x, data), rep(c("a", "b"), c(1L, 4L)))
  expect_close(predict(posterior, data.frame(x = 0.5), "prob"), cbind(0.2, 0.8), 0.06)
})

test_that("a prior that the data do not cover is refused", {
  fit <- cme(dist ~ speed, cars)
  expect_refused(kernel_bayes(fit, 1000:1010), "lies where the training responses do not")
  expect_refused(kernel_bayes(fit, letters), "`prior` is a factor")
  expect_refused(kernel_bayes(fit, 20:50, delta = 1), "`delta` for")
})

test_that("a narrow prior is not blurred", {
  withr::local_seed(1)
  y <- runif(1000L, -5, 5)
  posterior <- kernel_bayes(cme(y + rnorm(1000L), y), rnorm(500L, 1, 0.3))
  expect_equal(sqrt(predict(posterior, 1, "variance")), sqrt(1 / (1 + 1 / 0.09)), tolerance = 0.2)
})
