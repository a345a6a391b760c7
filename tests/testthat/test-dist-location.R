test_that("the response's scale is found, printed, and can be given", {
  withr::local_seed(1)
  x <- runif(500L, 0, 4)
  noise <- rnorm(500L, sd = 0.2)
  expect_output(print(cme(x, 2 + 3 * x + noise)), "on its own scale")
  expect_output(print(cme(x, (1 + 3 * x + noise)^2)), "on the sqrt scale")
  expect_output(print(cme(x, exp(x + noise))), "on the log scale")
  expect_output(print(cme(x, exp(x + noise), scale = "identity")), "on its own scale")
  expect_close(predict(cme(x, exp(x + noise)), 1:3) / exp(1:3 + 0.02), rep(1, 3L), 0.06)
  expect_refused(cme(x, noise, scale = "log"), "never negative")
})

test_that("intervals allow for a trend that goes on past the data", {
  months <- data.frame(y = as.vector(AirPassengers), t = 1:144,
                       month = factor(cycle(AirPassengers)))
  for (end in c(96L, 120L)) {
    expect_gt(coverage(cme(y ~ t + month, months[1:end, ]), months[end + 1:24, ]), 0.75)
  }
})

test_that("a wild value changes nothing far from it, and keeps some density", {
  withr::local_seed(2)
  x <- runif(500L, -3, 3)
  y <- sin(2 * x) + rnorm(500L, sd = 0.2)
  for (wild in c(-999, 1e300)) {
    fit <- cme(c(x, 2.5), c(y, wild))
    expect_close(predict(fit, c(-2.5, 0), "variance"), c(0.04, 0.04), 0.02)
    expect_gt(predict(fit, 2.5, "density", at = wild), 0)
  }
  expect_close(predict(cme(c(x, 1e300), c(y, 0)), c(-2.5, 0)), sin(c(-5, 0)), 0.15)
})

test_that("a size that is extrapolated below zero leaves an uncertain row its spread", {
  withr::local_seed(1)
  x <- runif(3000L)
  model <- predictive(cme(x, sin(6 * x) + (0.1 + x) * rnorm(3000L)))
  part <- model$distributions[[1L]]$model
  site <- new_site(model$path, cbind(c(0.5, 0.5)))
  placed <- locate(part, site)
  part$size$fitted <- cbind(c(1, -5))
  placed$variance[2L] <- 1e3
  noise <- with(with_spread(part, site, placed), spread / sqrt(1 + variance))
  expect_gt(noise[2L], noise[1L] / 10)
})
