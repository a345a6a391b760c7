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
  fit <- cme(cbind(mpg, hp) ~ wt, mtcars, lambda = 0.01)
  one <- predict(fit, data.frame(wt = 3))
  expect_identical(dimnames(one), list(NULL, c("mpg", "hp")))
  expect_close(one[[2L]], predict(cme(hp ~ wt, mtcars, lambda = 0.01), 3), 1e-11)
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
