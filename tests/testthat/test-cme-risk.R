train <- mtcars[1:22, ]
test <- mtcars[23:32, ]

test_that("the risk is the squared distance in the output kernel", {
  for (control in solvers) {
    for (center in c(TRUE, FALSE)) {
      fit <- cme(log(mpg) ~ wt, train, kernel_y = kernel_gaussian(0.2), center = center,
                 control = control)
      w <- predict(fit, test, "weights")
      g <- plain_gaussian(log(train$mpg), h = 0.2)
      cross <- plain_gaussian(log(test$mpg), log(train$mpg), 0.2)
      expect_close(risk(fit, test), mean(1 - 2 * rowSums(w * cross) + rowSums(w %*% g * w)), 1e-9)
    }
  }
})

test_that("with the energy kernel it is the CRPS, even far from the origin", {
  fit <- cme(train["wt"], train["hp"] + 1.7e9, kernel_y = kernel_energy())
  w <- predict(fit, test, "weights")
  crps <- rowSums(w * plain_distances(test$hp, train$hp)) -
    rowSums(w %*% plain_distances(train$hp) * w) / 2
  expect_close(risk(fit, transform(test, hp = hp + 1.7e9)), mean(crps), 1e-8)
})

test_that("the response comes from the new data, or from y", {
  fit <- cme(train$wt, train$mpg, kernel_y = kernel_linear())
  expect_close(risk(fit, c(test$wt, NA), c(test$mpg, 1)),
               mean((predict(fit, test$wt, raw = TRUE) - test$mpg)^2), 1e-9)
  expect_close(risk(fit), mean(residuals(fit, raw = TRUE)^2), 1e-9)
  expect_refused(risk(fit, test$wt), "Give it as `y`")
  expect_refused(risk(cme(mpg ~ wt, train), test["wt"]), "lacks the column mpg")
})
