test_that("a fit is tuned and calibrated for new clusters, whether or not it is told them", {
  withr::local_seed(1)
  train <- schools(100L, 8L)
  new <- schools(2000L, 1L)
  linear <- sqrt(mean((predict(lm(y ~ z + w + x, train), new) - new$y)^2))
  fits <- list(told = cme(y ~ ., train, cluster = school), untold = cme(y ~ z + w + x, train),
               shards = cme(y ~ ., shards(split(train, train$x > 0.5), identity), cluster = school),
               vectors = cme(train[1:3], train$y, cluster = paste0("s", train$school)))
  for (fit in fits) {
    held <- on_new_rows(fit, new)
    expect_lt(held$rmse, 1.05 * linear)
    expect_close(held$coverage, 0.9, 0.06)
    expect_close(score_predictions(fit)$rmse / held$rmse, 1, 0.2)
  }
  expect_close(predict(fits$vectors, new[1:9, ]), predict(fits$told, new[1:9, ]), 1e-6)
  expect_output(print(fits$told), "Clusters: +100.*In new clusters")
  expect_output(print(fits$untold), "100 found, whose rows share z, w.*In known groups")

  blind <- cme(y ~ z + w + x, train, cluster = FALSE)
  expect_gt(on_new_rows(blind, new)$rmse, 3 * score_predictions(blind)$rmse)
  # A pupil of a known school gets what is known of it.
  known <- transform(train[1:50, ], x = rev(x))
  expect_close(predict(fits$untold, known), predict(blind, known), 0.01)
  expect_close(predict(fits$untold, rbind(known, new[1:9, ]))[51:59],
               predict(fits$untold, new[1:9, ]), 1e-10)
})

test_that("classes and counts are calibrated for new clusters", {
  withr::local_seed(1)
  train <- schools(80L, 10L)
  new <- schools(2000L, 1L)
  for (response in list(function(y) factor(y > 1), function(y) rpois(length(y), exp(y)))) {
    fit <- cme(y ~ z + w + x, transform(train, y = response(y)))
    held <- transform(new, y = response(y))
    marginal <- cme(y ~ I(0 * x), transform(train, y = response(y)))
    score <- score_predictions(fit, held)$log_score
    expect_lt(score, score_predictions(marginal, held)$log_score + 0.03)
    expect_close(score_predictions(fit)$log_score / score, 1, 0.12)
  }
})

test_that("replicates and rounded copies are not interpolated", {
  withr::local_seed(1)
  x <- runif(100L, -3, 3)
  once <- data.frame(x, y = sin(x) + rnorm(100L, sd = 0.5))
  new <- data.frame(x = runif(2000L, -3, 3))
  new$y <- sin(new$x) + rnorm(2000L, sd = 0.5)
  thrice <- function(x_sd, y_sd) {
    data.frame(x = x + rnorm(300L, sd = x_sd), y = once$y + rnorm(300L, sd = y_sd))
  }
  for (data in list(rbind(once, signif(once, 4L)), thrice(0, 0.02), thrice(1e-3, 0.1),
                    thrice(0.02, 0.02))) {
    fit <- cme(y ~ x, data)
    held <- on_new_rows(fit, new, sin(new$x))
    expect_lt(max(held$rmse, on_new_rows(fit, once, sin(x))$rmse), 0.2)
    expect_gt(held$coverage, 0.84)
  }
})

test_that("independent rows and the levels of a design are not taken for groups", {
  withr::local_seed(1)
  hours <- data.frame(hour = rep(0:23, 12L), x = round(rlnorm(288L), 1L))
  hours$y <- rnorm(24L)[hours$hour + 1L] + log1p(hours$x) + rnorm(288L, sd = 0.3)
  expect_identical(predict(cme(y ~ ., hours)), predict(cme(y ~ ., hours, cluster = FALSE)))
  expect_identical(near_radius(numeric_sample(normal_matrix(2000L, 1L))), 0)
})

test_that("held-out residuals are those of refitting without the cluster", {
  withr::local_seed(1)
  data <- schools(6L, 5L)
  for (control in solvers) {
    fit_to <- function(rows, ...) {
      cme(data$x[rows], data$y[rows], kernel_gaussian(0.3), lambda = 0.3 / sum(rows),
          control = control, ...)
    }
    expected <- unlist(lapply(1:6, function(out) {
      own <- data$school == out
      data$y[own] - suppressWarnings(predict(fit_to(!own), data$x[own]))
    }))
    expect_close(residuals(fit_to(data$school > 0L, cluster = data$school), "loo"), expected, 1e-8)
  }
})

test_that("a stream's sample is held out by cluster, and all its rows are then fitted", {
  withr::local_seed(1)
  data <- schools(150L, 80L)
  fit <- cme(y ~ ., shards(split(data, rep(1:2, 6000L)), identity), cluster = "school",
             kernel_x = kernel_gaussian(1), lambda = 1e-3)
  new <- schools(2000L, 1L)
  whole <- cme(y ~ z + w + x, data, kernel_x = kernel_gaussian(1), lambda = 1e-3)
  expect_close(predict(fit, new[1:9, ]), predict(whole, new[1:9, ]), 1e-3)
  expect_close(on_new_rows(fit, new)$coverage, 0.9, 0.05)
  expect_output(print(summary(fit)), "at least 150.*in new clusters")
})

test_that("clusters and times that cannot be used are refused", {
  expect_refused(cme(cars$speed, cars$dist, cluster = 1:3),
                 "`cluster` must be a vector of length 50")
  expect_refused(cme(cars$speed, cars$dist, cluster = c(NA, 1:49)), "`cluster` is missing in row 1")
  expect_refused(cme(dist ~ speed, cars, cluster = speed > 0), "1 usable cluster")
  expect_refused(cme(dist ~ speed, cars, time = speed > 9), "2 usable times")
  expect_refused(cme(dist ~ speed, cars, time = month.name[1L + speed %% 12L]), "not text")
  expect_identical(nobs(cme(dist ~ speed, cars, cluster = replace(speed, 1:2, NA))), 48L)
})

test_that("near rows that share a class are no group", {
  withr::local_seed(1)
  for (run in 1:5) {
    x <- rnorm(800L)
    y <- factor(max.col(cbind(sin(9 * x), cos(7 * x), x / 2, 0) / 0.3 - log(rexp(3200L))))
    expect_length(candidate_groups(as_sample(x, "x"), as_sample(y, "y")), 0L)
  }
})
