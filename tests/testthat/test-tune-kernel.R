# The error of a default fit, and of one that may only choose bandwidths, in spreads of the truth.
beside_bandwidths <- function(x, truth, rows, noise = 0.1) {
  y <- truth + rnorm(length(truth), sd = noise * sd(truth))
  vapply(list(NULL, kernel_matern()), function(kernel) {
    fit <- cme(x[rows, ], y[rows], kernel)
    sd(suppressWarnings(predict(fit, x[-rows, ])) - truth[-rows]) / sd(truth)
  }, 0)
}

test_that("directions find a signal that no column shows, and are not made up", {
  skip_on_cran()
  withr::local_seed(1)
  x <- normal_matrix(3000L, 12L)
  u <- x %*% qr.Q(qr(normal_matrix(12L, 2L)))
  errors <- beside_bandwidths(x, sin(1.5 * u[, 1L]) * cos(1.5 * u[, 2L]), 1:1500)
  expect_lt(errors[1L], errors[2L] / 4)
  expect_null(kernels(cme(x[1:1000, ], sin(2 * x[1:1000, 1L]) + rnorm(1000L)))$x$map)
})

test_that("warps undo skew, and the rough part follows steps", {
  withr::local_seed(1)
  u <- normal_matrix(1500L, 3L)
  errors <- beside_bandwidths(exp(2.5 * u), sin(2 * u[, 1L]) + u[, 2L], 1:400)
  expect_lt(errors[1L], errors[2L] / 2)
  steps <- floor(2 * u[, 1L]) %% 2 + (u[, 2L] > 0.3) + (u[, 3L] < -0.5)
  errors <- beside_bandwidths(u, steps, 1:400)
  expect_lt(errors[1L], 0.7 * errors[2L])
})

test_that("a warp keeps a column's spread, and gives a long gap ten spreads at most", {
  withr::local_seed(1)
  x <- data.frame(a = rlnorm(2000L), code = replace(runif(2000L), 1:200, -9999))
  warps <- kernels(cme(x, log(x$a) + pmax(x$code, 0) + rnorm(2000L, sd = 0.1)))$x$warp
  warped <- approx(warps$a$from, warps$a$to, x$a)$y
  expect_close(mean(dist(warped)) / mean(dist(x$a)), 1, 0.15)
  expect_gt(cor(warped, log(x$a)), 0.97)
  expect_lt(diff(range(warps$code$to)), 10)
})

test_that("the fit is the same in any unit, however large", {
  withr::local_seed(1)
  x <- normal_matrix(100L, 2L)
  y <- sin(2 * x[, 1L]) + rnorm(100L, sd = 0.05)
  expect_close(predict(cme(1e180 * x, y)), predict(cme(x, y)), 1e-6)
})

test_that("useless columns get wide bandwidths, and the fit gains", {
  withr::local_seed(1)
  x <- matrix(runif(1400L * 6L), ncol = 6L)
  truth <- sin(6 * x[, 1L]) * x[, 2L]
  y <- truth + rnorm(1400L, sd = 0.1)
  tuned <- cme(x[1:400, ], y[1:400])
  bandwidths <- kernels(tuned)$x$bandwidth
  expect_gt(min(bandwidths[3:6]), 3 * bandwidths[1L])
  fixed <- cme(x[1:400, ], y[1:400], resolve_kernel(kernel_matern(), x[1:400, ]))
  error <- function(fit) mean((predict(fit, x[-(1:400), ]) - truth[-(1:400)])^2)
  expect_lt(error(tuned), error(fixed) / 2)
})

test_that("given bandwidths and lambda are left as given", {
  kernel <- kernel_gaussian(3, "Girth") * kernel_matern(columns = "Height")
  fit <- cme(Volume ~ ., trees, kernel_x = kernel, lambda = 0.02)
  expect_identical(kernels(fit)$x$parts[[1L]], kernel$parts[[1L]])
  expect_identical(fit$lambda, 0.02)
  expect_identical(predict(fit), predict(update(fit, kernel_x = kernels(fit)$x)))
})

test_that("a large sample finds structure that is too fine for a subsample", {
  skip_on_cran()
  withr::local_seed(1)
  x <- runif(30000L)
  y <- sin(120 * x) + rnorm(30000L, sd = 3)
  fit <- cme(x, y, kernel_gaussian())
  expect_lt(mean((predict(fit) - sin(120 * x))^2), 0.05)
})
