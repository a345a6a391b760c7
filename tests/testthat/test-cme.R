test_that("the mean on mcycle matches scikit-learn's kernel ridge regression", {
  skip_if_not_installed("MASS")
  for (control in c(solvers, list(fit_control()))) {
    fit <- cme(accel ~ times, MASS::mcycle, kernel_x = kernel_gaussian(5), lambda = 1e-3,
               center = FALSE, control = control)
    expect_close(predict(fit, data.frame(times = c(10, 20, 30, 40))),
                 c(1.26746193, -116.05775674, 31.94520142, 3.42797849), 1e-8)
  }
})

test_that("whole weights are repeated rows, and zero drops a row", {
  counts <- rep(0:4, 10L)
  for (control in solvers) {
    fit <- function(rows, ...) {
      cme(cars$speed[rows], cars$dist[rows], kernel_matern(5), lambda = 0.1, control = control, ...)
    }
    expect_close(predict(fit(1:50, weights = counts / 7), 4:25),
                 predict(fit(rep(1:50, counts)), 4:25), 1e-9)
  }
  expect_identical(predict(cme(iris[1:4], iris$Species, weights = rep(0:1, c(50L, 100L)))),
                   predict(cme(iris[51:150, 1:4], iris$Species[51:150])))
})

test_that("on a product design the centred fit is the marginal, and the uncentred shrinks it", {
  design <- expand.grid(x = c(0, 1, 2.5), y = c(1, 4, 9, 10))
  fit <- function(center) cme(y ~ x, design, lambda = 0.1, center = center)
  new <- c(0.3, 2)
  expect_close(expected_value(fit(TRUE), sqrt, new), rep(mean(sqrt(design$y)), 2L), 1e-13)
  totals <- rowSums(predict(fit(FALSE), new, "weights"))
  expect_true(all(totals < 0.95))
  expect_close(predict(fit(FALSE), new), 6 * totals, 1e-13)
})

test_that("a constant response is that constant, and a constant input gives the mean", {
  for (control in solvers) {
    expect_identical(predict(cme(cars$speed, rep(0.1, 50L), control = control), 9), 0.1)
    expect_equal(predict(cme(rep(1, 50L), cars$dist, control = control), 1, raw = TRUE),
                 mean(cars$dist))
  }
})

test_that("a fit survives saveRDS()", {
  file <- withr::local_tempfile()
  fit <- cme(mpg ~ poly(wt, 2) + factor(cyl), mtcars)
  saveRDS(fit, file)
  expect_identical(predict(readRDS(file), mtcars), predict(fit, mtcars))
  expect_identical(fit$format, 2L)
})

test_that("bad arguments are refused by name", {
  expect_refused(cme(1:5, 1:4), "`x` has 5 rows and `y` has 4")
  expect_refused(cme(1:5), "`y` is missing")
  expect_refused(cme(1:2, 1:2), "`x` has 2 usable rows; this needs 3")
  expect_refused(cme(1, 1, lambda = 1), "needs 2")
  expect_refused(cme(1:5, 1:5, lambda = -1), "`lambda` must be one non-negative number, not -1")
  expect_refused(cme(1:5, 1:5, center = NA), "`center`")
  expect_refused(cme(1:5, 1:5, regularizer = "lasso"), "`regularizer`")
  expect_refused(cme(1:5, 1:5, control = list()), "`control`")
  expect_refused(cme(1:5, 1:5, kernel_y = 3), "`kernel_y`")
  expect_refused(cme(1:5, 1:5, kernel_y = kernel_imq(1:2), lambda = 1), "2 values", "kernel")
  expect_refused(cme(dist ~ speed, cars, kernel = kernel_imq()), "`kernel_x` or `kernel_y`")
  expect_refused(cme(1:5, 1:5, lamda = 1), "Unknown argument: `lamda`")
  expect_refused(cme(dist ~ speed, cars, centre = FALSE), "Unknown argument: `centre`")
})

test_that("an uncentred fit is tuned for its own, uncentred, mean", {
  withr::local_seed(1)
  x <- runif(300L)
  expect_close(fitted(cme(x, 100 + rnorm(300L), center = FALSE)), rep(100, 300L), 1)
  expect_close(fitted(cme(x, rep(5, 300L), center = FALSE)), rep(5, 300L), 1e-3)
})

test_that("a row may hold half of the weight", {
  fit <- cme(cars$speed, cars$dist, weights = c(49, rep(1, 49L)))
  expect_close(fitted(fit, raw = TRUE)[1L], cars$dist[1L], 2)
})
