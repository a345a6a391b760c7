test_that("a factor response gives classes, and indicator means on request", {
  fit <- cme(Species ~ ., iris[c(TRUE, FALSE), ])
  new <- iris[c(FALSE, TRUE), ]
  classes <- predict(fit, new)
  expect_identical(levels(classes), levels(iris$Species))
  expect_gt(mean(classes == new$Species), 0.9)
  means <- predict(fit, new, "mean")
  expect_identical(colnames(means), levels(iris$Species))
  expect_close(rowSums(means), rep(1, 75L), 1e-10)
  expect_close(expected_value(fit, function(y) y == "setosa", new), means[, "setosa"], 1e-10)
  new[1L, 1L] <- NA
  expect_true(is.na(predict(fit, new)[1L]))
})

test_that("several responses give named columns, even for one row", {
  fit <- cme(cbind(mpg, hp) ~ wt, mtcars, kernel_x = kernel_matern(1), lambda = 0.01)
  one <- predict(fit, data.frame(wt = 3))
  expect_identical(dimnames(one), list(NULL, c("mpg", "hp")))
  expect_close(one[[2L]], predict(update(fit, hp ~ wt), 3), 1e-11)
  expect_identical(dim(predict(fit, 3, "weights")), c(1L, 32L))
})

test_that("rows far outside the training inputs draw a warning that names them", {
  fit <- cme(dist ~ speed, cars)
  expect_warning(predict(fit, c(10, 100, NA, -50)), "row 2, 4",
                 class = "kembed_warning_extrapolation")
  expect_warning(expected_value(fit, sqrt, 100), class = "kembed_warning_extrapolation")
  expect_silent(predict(fit, c(3, 27)))
  expect_silent(predict(cme(cars$speed, cars$dist, kernel_periodic(7)), 100))
})

test_that("bad requests are refused", {
  fit <- cme(dist ~ speed, cars)
  expect_refused(predict(fit, type = "median"), "`type`")
  expect_refused(predict(fit, type = "class"), "one factor")
  expect_refused(predict(fit, new_data = cars), "Unknown argument: `new_data`")
})

test_that("answers are matrices that never drop, with a last dimension for several responses", {
  fit <- cme(mpg ~ wt, mtcars)
  expect_identical(dimnames(predict(fit, 3, "quantile", probs = 0.5)), list(NULL, "50%"))
  expect_identical(colnames(predict(fit, 3, "density", at = c(15, 20.5))), c("15", "20.5"))
  expect_length(attr(predict(fit, 3, "cdf"), "at"), 201L)
  expect_identical(dim(predict(fit, numeric(), "quantile")), c(0L, 5L))
  expect_identical(is.na(predict(fit, c(3, NA), "variance")), c(FALSE, TRUE))

  both <- cme(cbind(mpg, hp) ~ wt, mtcars)
  ends <- predict(both, 2:4, interval = "prediction", level = 0.8)
  expect_identical(dimnames(ends), list(NULL, c("fit", "lwr", "upr"), c("mpg", "hp")))
  expect_identical(ends[, "fit", ], predict(both, 2:4))
  expect_close(ends[, -1L, ], predict(both, 2:4, "quantile", probs = c(0.1, 0.9)), 1e-12)
  expect_identical(colnames(predict(both, 3, "variance")), c("mpg", "hp"))
})

test_that("a setting that the type would ignore is refused", {
  fit <- cme(dist ~ speed, cars)
  expect_refused(predict(fit, probs = 0.5), "`probs` needs")
  expect_refused(predict(fit, at = 3), "`at` needs")
  expect_refused(predict(fit, type = "cdf", interval = "prediction"), "`interval` needs")
  expect_refused(predict(fit, type = "quantile", probs = 5), "`probs` must be")
  expect_refused(predict(fit, type = "cdf", at = NA), "`at` must be")
  expect_refused(predict(fit, interval = "prediction", level = 95), "`level`")
})

test_that("confidence bands cover the true mean, and standard errors are near those of lm()", {
  withr::local_seed(1)
  new <- 1:49 / 50
  covered <- replicate(30L, {
    x <- runif(200L)
    ends <- predict(cme(x, sin(6 * x) + rnorm(200L, sd = 0.3)), new, interval = "confidence")
    mean(ends[, "lwr"] < sin(6 * new) & sin(6 * new) < ends[, "upr"])
  })
  expect_close(mean(covered), 0.95, 0.035)

  line <- transform(data.frame(x = runif(400L)), y = x + rnorm(400L, sd = 0.3))
  ours <- predict(cme(y ~ x, line, kernel_x = kernel_linear()), new, se.fit = TRUE)
  plain <- predict(lm(y ~ x, line), data.frame(x = new), se.fit = TRUE)
  expect_named(ours, names(plain))
  expect_close(median(ours$se.fit / plain$se.fit), 1, 0.2)
  expect_refused(predict(cme(Species ~ ., iris), type = "mean", se.fit = TRUE), "numeric response")
  expect_refused(predict(cme(y ~ x, line), type = "quantile", raw = TRUE), "`raw` needs")
})
