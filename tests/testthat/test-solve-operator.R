test_that("weights, means and expected values match the dual formula", {
  withr::local_seed(1)
  x <- normal_matrix(90L, 2L)
  y <- x[, 1L]^2 + rnorm(90L)
  new <- x[1:6, ] / 2
  p <- runif(90L)
  for (control in solvers) {
    for (center in c(TRUE, FALSE)) {
      fit <- cme(x, y, kernel_gaussian(1.2), lambda = 1e-3, center = center, weights = p,
                 control = control)
      weights <- plain_weights(plain_gaussian(x, h = 1.2), plain_gaussian(x, new, 1.2), 1e-3,
                               center, p)
      expect_close(predict(fit, new, "weights"), weights, 1e-9)
      expect_close(predict(fit, new), drop(weights %*% y), 1e-9)
      expect_close(expected_value(fit, cos, new), drop(weights %*% cos(y)), 1e-9)
    }
  }
})

test_that("auto takes a low rank where the spectrum decays, and matches dense", {
  withr::local_seed(1)
  x <- normal_matrix(2500L, 2L)
  y <- sin(x[, 1L]) + rnorm(2500L, sd = 0.2)
  fit <- function(kernel, ...) cme(x, y, kernel, lambda = 1e-5, ...)
  smooth <- fit(kernel_gaussian(1.5))
  expect_identical(smooth$solver$name, "low_rank")
  expect_lte(smooth$solver$error, 1e-7)
  expect_close(predict(smooth), predict(fit(kernel_gaussian(1.5), control = solvers$dense)), 1e-3)
  expect_identical(fit(kernel_laplace(1.5))$solver$name, "dense")

  capped <- fit(kernel_laplace(1.5), control = fit_control("low_rank", max_pivots = 50))
  expect_output(print(capped), "low rank 50 \\(capped by max_pivots\\), largest kernel error")
  expect_gt(capped$solver$error, capped$solver$mean_error)
})

test_that("a tuned fit is the fit at the chosen lambda", {
  withr::local_seed(1)
  x <- runif(1200L)
  y <- sin(9 * x) + rnorm(1200L, sd = 0.05)
  for (kernel in list(kernel_gaussian(0.3), kernel_laplace(1))) {
    tuned <- cme(x, y, kernel, control = fit_control(max_pivots = 300))
    exact <- cme(x, y, kernel, lambda = tuned$lambda, control = solvers$dense)
    expect_close(predict(tuned, raw = TRUE), predict(exact), 1e-4)
  }
})

test_that("lambda = 0 with repeated rows is the pseudo-inverse solution", {
  x <- c(1, 2, 2, 4, 4, 4, 6)
  y <- c(3, 1, 2, 0, 5, 1, 7)
  inverse <- with(svd(plain_gaussian(x), 4L, 4L), v %*% (t(u) / d[1:4]))
  for (control in solvers) {
    fit <- cme(x, y, kernel_gaussian(1), lambda = 0, center = FALSE, control = control)
    expect_close(predict(fit, c(1.5, 3), "weights"), plain_gaussian(c(1.5, 3), x) %*% inverse,
                 1e-12)
    expect_close(predict(cme(x, y, lambda = 0, control = control)), ave(y, x), 1e-10)
  }
})

test_that("a centred linear fit loses nothing on timestamps", {
  for (control in solvers) {
    fit <- function(shift) {
      predict(cme(cars$speed + shift, cars$dist, kernel_linear(), lambda = 1e-3, control = control))
    }
    expect_close(fit(1.7e9), fit(0), 1e-9)
  }
})

test_that("the dense solver refuses what it cannot hold", {
  x <- seq_len(2e5)
  expect_refused(cme(x, x, lambda = 1, control = solvers$dense), "320 GB.*low_rank", "memory")
  expect_refused(kedmd(x, control = solvers$dense), "TB.*low_rank", "memory")
})

test_that("fits are deterministic and leave the random seed alone", {
  withr::local_seed(1)
  x <- rnorm(12000L)
  seed <- .Random.seed
  fits <- function() {
    list(predict(cme(x, x > 0, kernel_gaussian()), 0), eigenvalues(kedmd(x)),
         predict(cme(Species ~ ., iris)))
  }
  first <- fits()
  expect_identical(.Random.seed, seed)
  runif(1L)
  expect_identical(fits(), first)
})

test_that("a linear kernel resolves columns of unlike size, or refuses them", {
  withr::local_seed(1)
  data <- data.frame(price = rlnorm(200L, 9), rate = runif(200L))
  y <- 5 * data$rate + rnorm(200L, sd = 0.1)
  expect_close(predict(cme(data, y, kernel_linear())), unname(fitted(lm(y ~ ., data))), 0.02)
  data$price <- 1000 * data$price
  expect_refused(cme(data, y, kernel_linear(), lambda = 1e-3), "column 2.*Standardise", "numerical")
})
