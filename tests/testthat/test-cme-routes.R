test_that("a time-like input does not make forecasts worse than leaving it out", {
  withr::local_seed(1)
  weeks <- function(week, shocks) {
    price <- runif(length(week))
    data.frame(week, price, y = -2 * price + shocks + rnorm(length(week), sd = 0.2))
  }
  week <- rep(1:100, each = 6L)
  train <- weeks(week, rnorm(100L)[week])
  new <- weeks(rep(101:110, 200L), rnorm(2000L))
  without <- on_new_rows(cme(y ~ price, train), new)$rmse
  dated <- function(data) transform(data, week = .Date(7 * week))
  fits <- list(cme(y ~ ., train), cme(y ~ ., train, time = week))
  by_date <- on_new_rows(cme(y ~ ., dated(train)), dated(new))
  for (held in c(lapply(fits, on_new_rows, new), list(by_date))) {
    expect_lt(held$rmse, 1.03 * without)
    expect_close(held$coverage, 0.9, 0.07)
  }
  expect_gt(on_new_rows(cme(y ~ ., train, time = FALSE), new)$rmse, 1.1 * without)
  expect_output(print(fits[[1L]]), "Forecasts: +past the end of week")
  expect_output(print(fits[[2L]]), "Times: +100.*At later times")
  expect_close(score_predictions(fits[[2L]])$rmse / without, 1, 0.2)
  expect_identical(is.na(residuals(fits[[2L]], "pit")), week <= 50L)

  expect_close(predict(fits[[2L]], train[1:9, ]), predict(fits[[1L]], train[1:9, ]), 0.01)

  rising <- function(data) transform(data, y = y + week / 10)
  trend <- cme(y ~ ., rising(train), time = week)
  expect_lt(on_new_rows(trend, rising(new))$rmse, 1.4 * without)
})

test_that("a new level is an error, or a new member of the population", {
  withr::local_seed(1)
  train <- transform(schools(80L, 6L), school = factor(school))
  new <- transform(schools(2000L, 1L), school = paste("new", school))
  fit <- cme(y ~ x + school, train)
  expect_refused(predict(fit, new), "lack: new 1.*new_levels")
  held <- on_new_rows(fit, new, new_levels = "population")
  expect_close(held$rmse, sqrt(1 + 1 / 12 + 0.09), 0.06)
  expect_close(held$coverage, 0.9, 0.06)
  both <- predict(fit, rbind(train[1:3, ], new[1:3, ]), "quantile", new_levels = "population")
  expect_close(both[1:3, ], predict(fit, train[1:3, ], "quantile"), 1e-10)
  expect_close(expected_value(fit, identity, new[1:3, ], new_levels = "population"),
               predict(fit, new[1:3, ], new_levels = "population"), 1e-8)
  expect_close(score_predictions(fit, new, new_levels = "population")$rmse, held$rmse, 1e-8)

  crossed <- cme(y ~ x * school, train[1:180, ])
  expect_lt(on_new_rows(crossed, new, new_levels = "population")$rmse, 1.2)
  # Told the clusters, a fit still knows those that an input names.
  told <- cme(y ~ x + school, train, cluster = school)
  expect_close(predict(told, train[1:9, ]), predict(fit, train[1:9, ]), 0.01)

  classes <- cme(train[c("x", "school")], factor(train$y > 1))
  expect_close(predict(classes, data.frame(x = 0.5, school = "new"), "prob",
                       new_levels = "population"),
               matrix(0.5, 1L, 2L), 0.12)
})
