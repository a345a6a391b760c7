test_that("leave-one-out scores foretell those on new data", {
  withr::local_seed(1)
  x <- runif(1500L, 0, 6)
  y <- sin(x) + rnorm(1500L, sd = 0.5)
  for (fit in list(cme(x, y), cme(x, y, kernel_gaussian(1), lambda = 1e-3))) {
    scores <- summary(fit)$scores
    expect_equal(scores$crps, 0.5 / sqrt(pi), tolerance = 0.06)
    expect_close(scores$coverage_90, 0.9, 0.03)
  }
})

test_that("the effective degrees of freedom are the trace of the weights", {
  for (control in solvers) {
    for (lambda in list(NULL, 0.01)) {
      fit <- cme(dist ~ speed, cars, lambda = lambda, control = control)
      expect_close(summary(fit)$df, sum(diag(predict(fit, type = "weights"))), 1e-8)
    }
  }
})

test_that("print() and summary() say what was fitted, chosen and scored", {
  fit <- cme(Ozone ~ Wind + Temp, airquality)
  expect_output(print(fit), paste0(
    "embedding, centred.*Ozone given Wind, Temp.*116 \\(37 dropped.*matern\\(bandwidth = \\[Wind.*",
    "by leave-one-out.*dense.*Effective df.*CRPS.*90% intervals cover"
  ))
  expect_output(print(summary(fit)), "data's units:.*matern +Wind.*new data:.*coverage_95")
  expect_identical(summary(fit)$bandwidths$bandwidth, unname(kernels(fit)$x$bandwidth))
  expect_output(print(cme(Species ~ ., iris)), "Brier score.*accuracy 9")
  expect_null(summary(cme(iris[1:2], iris[4:5]))$scores)
})
