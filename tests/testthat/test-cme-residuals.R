test_that("leave-one-out residuals are those of refitting", {
  withr::local_seed(1)
  x <- rnorm(20L)
  y <- cbind(a = sin(x) + rnorm(20L), b = rnorm(20L))
  p <- as_weights(runif(20L), 20L)
  for (control in solvers) {
    for (center in c(TRUE, FALSE)) {
      fit <- function(rows, lambda) {
        cme(x[rows], y[rows, ], kernel_matern(1), lambda = lambda, center = center,
            weights = p[rows],
            control = control)
      }
      refits <- suppressWarnings(vapply(1:20, function(i) predict(fit(-i, 0.01 / (1 - p[i])), x[i]),
                                        y[1L, ]))
      whole <- fit(1:20, 0.01)
      expect_close(residuals(whole, "loo"), y - t(refits), 1e-9)
      expect_close(fitted(whole) + residuals(whole), y, 1e-14)
    }
  }
})

test_that("PIT residuals are uniform, and follow the true ones", {
  withr::local_seed(1)
  x <- runif(700L, 0, 6)
  noise <- rnorm(700L)
  y <- sin(x) + (0.2 + x / 10) * noise
  for (fit in list(cme(x, y), cme(x, y, kernel_gaussian(1), lambda = 1e-3))) {
    pit <- residuals(fit, "pit")
    expect_close(ecdf(pit)(1:9 / 10), 1:9 / 10, 0.05)
    expect_gt(cor(pit, pnorm(noise)), 0.95)
  }
})

test_that("na.exclude pads for missing rows and for those of zero weight", {
  data <- data.frame(x = 1:12, y = replace(sqrt(1:12), 5L, NA), w = c(0, rep(1, 11L)))
  fit <- cme(y ~ x, data, weights = w, na.action = na.exclude)
  for (values in list(fitted(fit), residuals(fit), residuals(fit, "pit"))) {
    expect_identical(which(is.na(values)), c(1L, 5L))
  }
  expect_close(fitted(fit)[6:12], predict(fit, 6:12), 1e-12)
})

test_that("update() changes settings and formulas", {
  fit <- cme(mpg ~ wt, mtcars)
  expect_identical(update(fit, lambda = 0.5)$lambda, 0.5)
  expect_identical(predict(update(fit, . ~ . + hp)), predict(cme(mpg ~ wt + hp, mtcars)))
  expect_false(update(cme(cars$speed, cars$dist), center = FALSE)$center)
  expect_refused(update(cme(cars$speed, cars$dist), . ~ .), "not from a formula")
})

test_that("an interpolated row has no leave-one-out residual", {
  fit <- cme(c(1, 2, 2, 3), c(5, 1, 2, 7), kernel_matern(1), lambda = 0)
  expect_equal(residuals(fit, "loo"), c(NA, -1, 1, NA))
  # The distribution has lambdas of its own.
  expect_true(all(is.finite(c(residuals(fit, "pit"), summary(fit)$scores$crps))))
})
