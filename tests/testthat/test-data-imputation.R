test_that("a missing number is filled with its regression on the others", {
  withr::local_seed(1)
  values <- normal_matrix(5000L, 3L) %*% chol(0.6 + diag(0.4, 3L))
  x <- numeric_sample(replace(values, runif(15000L) < 0.2, NA))
  new <- numeric_sample(rbind(c(NA, 1, 1), c(NA, NA, 1), NA))
  expect_close(impute(new, new_imputation(x, values[, 1L]))$values,
               rbind(c(0.75, 1, 1), c(0.6, 0.6, 1), 0), 0.06)
})

test_that("na.pass keeps rows that lack inputs, to fit and to predict", {
  withr::local_seed(1)
  draw <- function(n) {
    data <- data.frame(a = rnorm(n), b = rnorm(n), kind = sample(c("u", "v"), n, TRUE))
    data$y <- 2 * data$a + (data$kind == "u") + rnorm(n, sd = 0.3)
    data[1:3] <- lapply(data[1:3], function(column) replace(column, runif(n) < 0.2, NA))
    data
  }
  fit <- cme(y ~ ., replace(draw(800L), cbind(1:5, 4L), NA), na.action = na.pass)
  expect_identical(nobs(fit), 795L)
  new <- draw(3000L)
  new <- new[!pmax(abs(new$a), abs(new$b), 0, na.rm = TRUE) > 3, ]
  scores <- score_predictions(fit, new, by = is.na(new$a))
  expect_identical(sum(scores$n), nrow(new))
  expect_close(scores$rmse / sqrt(0.14 + c(0, 4)), c(1, 1), 0.2)
  expect_close(score_predictions(fit, new)$coverage_90, 0.9, 0.03)
  variances <- tapply(predict(fit, new, "variance"), is.na(new$a), median)
  expect_gt(variances[["TRUE"]], 9 * variances[["FALSE"]])

  complete <- cme(y ~ ., na.omit(new)[1:500, ], na.action = na.pass)
  expect_false(anyNA(predict(complete, new[1:50, ])))
  lacking <- transform(na.omit(new)[501:1000, ], a = NA_real_)
  expect_close(score_predictions(complete, lacking)$coverage_90, 0.9, 0.05)
  expect_refused(cme(y ~ ., transform(new, b = NA), na.action = na.pass), "\"b\".*every row")
})
