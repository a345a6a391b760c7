# With a linear kernel and no penalty, the centred fit is least squares with an intercept.
expect_as_lm <- function(formula, data, new = data[c(9L, 2L, 20L), ]) {
  fit <- cme(formula, data, kernel_x = kernel_linear(), lambda = 0)
  expect_close(unname(predict(fit, new)), unname(suppressWarnings(predict(lm(formula, data), new))),
               1e-7)
}

test_that("formulas mean what they mean to lm()", {
  data <- data.frame(y = mtcars$mpg, x = mtcars$wt, `my z` = mtcars$qsec, gear = mtcars$gear,
                     kind = c("auto", "manual")[mtcars$am + 1], check.names = FALSE)
  power <- 3
  expect_as_lm(log(y) ~ poly(x, 2) + ., data)
  expect_as_lm(y ~ . - gear, data)
  expect_as_lm(y ~ `my z` + factor(gear) + I(x^power), data, data[5L, ])
  expect_as_lm(cbind(y, x) ~ scale(`my z`) + kind, data)
  expect_as_lm(y ~ x * kind + x:gear, data)
  expect_as_lm(y ~ x:gear, data)
})

test_that("the formula and default methods agree", {
  expected <- predict(cme(trees[1:2], trees$Volume))
  expect_identical(predict(cme(Volume ~ ., trees)), expected)
  expect_identical(predict(cme(Volume ~ ., as.matrix(trees)), as.matrix(trees)), expected)
  expect_identical(predict(with(trees, cme(Volume ~ Girth + Height)), trees), expected)
  expect_identical(predict(cme(data = trees, formula = Volume ~ .)), expected)
  expect_identical(predict(trees |> cme(formula = Volume ~ .)), expected)
  fit <- cme(dist ~ speed, cars)
  expect_identical(predict(fit, c(10, 20)), predict(fit, data.frame(speed = c(10, 20))))
})

test_that("subset and weights are evaluated in the data", {
  fit <- cme(mpg ~ wt, mtcars, subset = cyl > 4, weights = carb, lambda = 0.01)
  rows <- mtcars[mtcars$cyl > 4, ]
  expect_identical(predict(fit),
                   predict(cme(rows$wt, rows$mpg, weights = rows$carb, lambda = 0.01)))
})

test_that("missing values go to na.action, and their count is printed", {
  fit <- cme(Ozone ~ Solar.R + Wind, airquality)
  expect_identical(nobs(fit), 111L)
  expect_output(print(fit), "111 \\(42 dropped for missing values\\)")
  padded <- predict(cme(Ozone ~ Solar.R + Wind, airquality, na.action = na.exclude))
  expect_identical(padded[complete.cases(airquality)], predict(fit))
  expect_length(padded, 153L)
  expect_refused(cme(Ozone ~ Wind, airquality, na.action = na.fail), "missing values")
  expect_refused(mmd_test(Ozone ~ Month, airquality, na.action = na.pass), "has a missing value")
})

test_that("a column missing from new data is not taken from the workspace", {
  speed <- c(4, 5)
  fit <- cme(dist ~ log(speed), cars)
  expect_refused(predict(fit, data.frame(pace = speed)), "`newdata` lacks the column speed")
})

test_that("formulas that describe no conditional distribution are refused", {
  expect_refused(cme(~speed, cars), "needs a response")
  expect_refused(cme(dist ~ 1, cars), "has no inputs")
  expect_refused(cme_test(dist ~ speed + offset(speed), cars, speed > 15), "offset")
  expect_refused(cme(dist ~ weight, cars), "Cannot evaluate `formula`.*weight")
  expect_refused(cme(dist ~ speed, cars, subset = speed < 0), "no rows")
})

test_that("a level that only rows of zero weight have is unseen", {
  fit <- cme(Sepal.Width ~ Species, iris, weights = Species != "setosa")
  expect_identical(predict(fit, iris[51:150, ]), predict(fit))
  expect_refused(predict(fit, iris), "lack: setosa")
})

test_that("a fit made in a function keeps what its formula names, and nothing else", {
  make <- function() {
    ballast <- runif(1e6)
    power <- 2
    w <- rep(1:2, 25L)
    fit <- cme(dist ~ I(speed^power), cars, weights = w)
    list(fit, update(fit, . ~ . + speed), cme(cars$speed, cars$dist), kedmd(cars), kme(cars),
         witness(cars, cars + 1), gram_factor(cars), mmd_test(dist ~ I(speed > 15), cars),
         cme_test(len ~ dose, ToothGrowth, "supp"), length(ballast))
  }
  fits <- make()
  expect_lt(length(serialize(fits, NULL)), 1e6)
  power <- w <- NULL
  expect_close(fitted(update(fits[[1L]], . ~ . + speed)), fitted(fits[[2L]]), 1e-12)
})
