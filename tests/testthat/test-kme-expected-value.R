test_that("f receives the outputs as the user gave them", {
  fit <- cme(mtcars$wt, mtcars[c("mpg", "hp")])
  weights <- predict(fit, 2:3, "weights")
  expect_close(expected_value(fit, function(y) y$hp / y$mpg, 2:3, raw = TRUE),
               drop(weights %*% (mtcars$hp / mtcars$mpg)), 1e-10)
  expect_close(expected_value(fit, identity, 2:3, raw = TRUE), predict(fit, 2:3, raw = TRUE), 1e-12)
  expect_identical(colnames(expected_value(fit, identity, 2:3)), c("mpg", "hp"))
})

test_that("an unsuitable f is refused", {
  fit <- cme(dist ~ speed, cars)
  expect_refused(expected_value(fit, mean), "all 50 rows")
  expect_refused(expected_value(fit, as.character), "must return a number")
  expect_refused(expected_value(fit, function(y) 1 / (y - 2)), "infinite value in row 1")
  expect_refused(expected_value(fit, function(y) stop("oh")), "`f` failed: oh")
  expect_refused(expected_value(fit, 3), "`f` must be a function")
  expect_refused(expected_value(cars, sqrt), "`object` must be a fit")
})
