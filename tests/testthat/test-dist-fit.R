noisy_wave <- function(n) {
  x <- runif(n, 0, 6)
  data.frame(x, y = 2 * sin(x) + (0.1 + x / 6) * rnorm(n))
}

test_that("quantiles, distribution function, variance and draws describe one distribution", {
  withr::local_seed(1)
  data <- noisy_wave(400L)
  new <- c(0.5, 3, 5.5)
  for (fit in list(cme(y ~ x, data), cme(y ~ x, data, center = FALSE),
                   cme(y ~ x, data, kernel_x = kernel_gaussian(1), lambda = 1e-4))) {
    levels <- (1:4000 - 0.5) / 4000
    quantiles <- predict(fit, new, "quantile", probs = levels)
    expect_true(all(diff(t(quantiles)) >= 0))
    draws <- as.matrix(simulate(fit, 20000L, newdata = new))
    for (i in seq_along(new)) {
      at <- quantiles[i, c(200L, 1000L, 2000L, 3900L)] + 1e-9
      cdf <- drop(predict(fit, new[i], "cdf", at = at))
      expect_close(cdf, ecdf(quantiles[i, ])(at), 1 / 4000)
      expect_close(cdf, ecdf(draws[i, ])(at), 0.015)
      expect_equal(predict(fit, new[i], "variance"), var(quantiles[i, ]), tolerance = 0.02)
    }
    expect_close(predict(fit, new, "cdf", at = c(-Inf, Inf)), cbind(numeric(3L), 1), 0)
  }
})

test_that("distributions follow quiet and noisy regions, and are calibrated in each", {
  withr::local_seed(1)
  fit <- cme(y ~ x, noisy_wave(2500L))
  new <- noisy_wave(40000L)
  for (region in split(new, new$x %/% 2)) expect_close(coverage(fit, region), 0.9, 0.04)
  at <- c(0.3, 3, 5.5)
  expect_close(sqrt(predict(fit, at, "variance")) / (0.1 + at / 6), rep(1, 3L), 0.25)
})

test_that("the quiet phase of mcycle gets a narrow interval", {
  skip_if_not_installed("MASS")
  quiet <- subset(MASS::mcycle, times < 12)
  ends <- predict(cme(accel ~ times, MASS::mcycle), quiet, interval = "prediction", level = 0.9)
  expect_lt(median(ends[, "upr"] - ends[, "lwr"]), 2 * 2 * qnorm(0.95) * sd(quiet$accel))
})

test_that("two modes stay apart", {
  withr::local_seed(1)
  x <- runif(600L)
  y <- ifelse(runif(600L) < x, 3, -3) + rnorm(600L, sd = 0.4)
  fit <- cme(x, y)
  cdf <- predict(fit, c(0.25, 0.5), "cdf", at = c(-1.5, 1.5))
  expect_lt(max(cdf[, 2L] - cdf[, 1L]), 0.03)
  expect_close(cdf[, 1L], c(0.75, 0.5), 0.1)
  density <- predict(fit, 0.5, "density", at = c(-3, 0, 3))
  expect_lt(density[2L], min(density[-2L]) / 20)
})

test_that("densities integrate to 1, inside any natural limits, and are near the truth", {
  withr::local_seed(1)
  x <- runif(1500L)
  at <- seq(-12, 30, by = 0.0005) + 0.00025
  cases <- list(rnorm(1500L, x, 0.2 + x), rexp(1500L, 1 / (0.5 + x)), rbeta(1500L, 1 + 3 * x, 1))
  densities <- lapply(cases, function(y) predict(cme(x, y), c(0.2, 0.8), "density", at = at))
  for (density in densities) {
    expect_true(all(density >= 0))
    expect_close(0.0005 * rowSums(density), c(1, 1), 1e-3)
  }
  expect_lt(0.0005 * sum(abs(densities[[1L]][1L, ] - dnorm(at, 0.2, 0.4))), 0.2)
  expect_identical(max(densities[[2L]][, at < 0], densities[[3L]][, at < 0 | at > 1]), 0)
})

test_that("quantiles and draws stay in the support", {
  withr::local_seed(1)
  x <- runif(400L, 0, 4)
  outcomes <- function(y) {
    fit <- cme(x, y)
    new <- c(x, -1, 5)
    suppressWarnings(classes = "kembed_warning_extrapolation", c(
      predict(fit, new, "quantile", probs = c(0, 0.001, 0.3, 0.999, 1)),
      unlist(simulate(fit, 20L, newdata = new))
    ))
  }
  expect_gt(min(outcomes(exp(rnorm(400L, -x)))), 0)
  counts <- outcomes(rpois(400L, exp(1.5 * x)))
  expect_true(all(counts >= 0 & counts == round(counts)))
  expect_setequal(outcomes(c(0.5, 1.5, 7)[1L + rbinom(400L, 2L, x / 4)]), c(0.5, 1.5, 7))
  shares <- outcomes(plogis(3 * (x - 2) + rnorm(400L)))
  expect_true(all(shares > 0 & shares < 1))
})

test_that("a point mass at zero keeps its probability", {
  withr::local_seed(1)
  n <- 6000L # the bounds below are then over four standard errors
  x <- runif(n)
  at <- c(0.2, 0.5, 0.8)
  hurdle <- cme(x, ifelse(runif(n) < x, 0, 1 + rexp(n)))
  expect_close(drop(predict(hurdle, at, "prob", at = 0)), at, 0.07)
  censored <- cme(x, pmax(4 * x - 2 + rnorm(n), 0))
  expect_close(drop(predict(censored, at, "cdf", at = 0)), pnorm(2 - 4 * at), 0.07)
  expect_identical(min(unlist(simulate(censored, 5L))), 0)
  binary <- cme(x, runif(n) < x)
  expect_close(predict(binary, at, "prob"), cbind(1 - at, at), 0.07)
})

test_that("a constant response is that constant, with variance 0", {
  for (lambda in list(NULL, 0.1)) {
    fit <- cme(cars$speed, rep(0.1, 50L), lambda = lambda)
    expect_identical(predict(fit, 9, "variance"), 0)
    expect_true(all(predict(fit, 9, "quantile") == 0.1, simulate(fit, 2L) == 0.1))
    expect_close(predict(fit, 9, "cdf", at = c(0, 0.1)), cbind(0, 1), 0)
  }
})

test_that("a wild response spoils neither the bandwidths nor the bulk of the distribution", {
  withr::local_seed(1)
  data <- noisy_wave(400L)
  clean <- predict(cme(y ~ x, data), 1:5, "quantile", probs = c(0.1, 0.5, 0.9))
  wild <- cme(y ~ x, rbind(data, data.frame(x = 2.2, y = 1e6)))
  expect_close(predict(wild, 1:5, "quantile", probs = c(0.1, 0.5, 0.9)), clean, 0.25)
})

test_that("intervals widen past the data", {
  withr::local_seed(1)
  x <- runif(300L, 0, 10)
  fit <- cme(x, x + rnorm(300L, sd = 0.2))
  expect_warning(ends <- predict(fit, c(5, 11, 14), interval = "prediction"), "row 2, 3")
  expect_true(all(diff(ends[, "upr"] - ends[, "lwr"]) > 0))
  expect_true(all(ends[, "lwr"] < c(5, 11, 14) & ends[, "upr"] > c(5, 11, 14)))
})

test_that("a given lambda gets the distribution that tuning does, and the raw mean", {
  withr::local_seed(1)
  x <- runif(300L, 0, 10)
  y <- 10 * x + rnorm(300L, sd = 0.2)
  tuned <- cme(x, y)
  given <- cme(x, y, kernels(tuned)$x, lambda = tuned$lambda)
  expect_null(given[["predictive"]])
  expect_close(predict(given, 1:9, "quantile"), predict(tuned, 1:9, "quantile"), 0.005)
  ends <- predict(given, 1:9, interval = "prediction", level = 0.9)
  expect_close(mean(ends[, "upr"] - ends[, "lwr"]), 2 * qnorm(0.95) * 0.2, 0.1)
  expect_identical(predict(given, 1:9), predict(given, 1:9, raw = TRUE))
  expect_close(predict(given, 1:9), drop(predict(tuned, 1:9, "weights") %*% y), 1e-6)
  # What is remembered of one fit must not answer for another.
  expect_close(predict(cme(x, -y, kernels(tuned)$x, lambda = tuned$lambda), 5, "quantile")[3L],
               -50, 0.2)
})

test_that("intervals cover where there is no noise", {
  withr::local_seed(2)
  smooth <- function(n) transform(data.frame(matrix(runif(3L * n), n)), y = cos(3 * X1) * X2 + X3^2)
  for (n in c(280L, 600L)) {
    expect_close(coverage(cme(y ~ ., smooth(n)), smooth(3000L)), 0.915, 0.045)
  }
})

test_that("a quick slice of the calibration benchmark holds", {
  skip_on_cran()
  scores <- do.call(rbind, lapply(1:30, function(seed) {
    problem <- random_problem(seed, 400)
    if (problem$about$rows < 200L || problem$about$columns > 30L || is.factor(problem$train$y)) {
      return(NULL)
    }
    fit <- problem$fit()
    new <- suppressWarnings(score_predictions(fit, problem$test[1:1500, ]),
                            classes = "kembed_warning_extrapolation")
    cbind(new, ratio = score_predictions(fit)$crps / new$crps)
  }))
  expect_gt(nrow(scores), 10L)
  expect_gt(min(scores$coverage_90), 0.8)
  expect_close(mean(scores$coverage_90), 0.9, 0.02)
  expect_close(median(scores$ratio), 1, 0.08)
})

test_that("distributions follow the response's unit, and not the order of the rows", {
  withr::local_seed(1)
  data <- noisy_wave(200L)
  quantiles <- function(data) predict(cme(y ~ x, data), 1:5, "quantile")
  expect_close(quantiles(transform(data, y = 1e6 * y)) / 1e6, quantiles(data), 1e-6)
  expect_close(quantiles(data[200:1, ]), quantiles(data), 1e-6)
})

test_that("intervals from small samples cover", {
  withr::local_seed(1)
  line <- function(n) transform(data.frame(x = runif(n)), y = 3 * x + rnorm(n, sd = 0.3))
  covered <- replicate(60L, suppressWarnings(coverage(cme(y ~ x, line(20L)), line(200L), 0.95)))
  expect_close(mean(covered), 0.95, 0.03)
})

test_that("intervals cover new rows where tuning flatters the errors most", {
  withr::local_seed(1)
  # Few rows and many useless inputs. The response is standard normal, so coverage is exact.
  covered <- replicate(100L, {
    fit <- cme(matrix(runif(160L), 20L), rnorm(20L))
    ends <- suppressWarnings(classes = "kembed_warning_extrapolation", {
      predict(fit, matrix(runif(400L), 50L), "quantile", probs = c(0.05, 0.025, 0.95, 0.975))
    })
    colMeans(pnorm(ends[, 3:4]) - pnorm(ends[, 1:2]))
  })
  # For an exactly calibrated distribution, each bound is about four standard errors away.
  expect_close(mean(covered[1L, ]), 0.9, 0.03)
  expect_gt(mean(covered[2L, ]), 0.93)
})

test_that("a distant minority has a distribution of its own", {
  withr::local_seed(1)
  group <- factor(rep(1:2, c(570L, 30L)))
  fit <- cme(group, rnorm(600L, c(0, 100)[group]))
  expect_close(predict(fit, factor(1:2), "quantile", probs = c(0.05, 0.5, 0.95)),
               outer(c(0, 100), qnorm(c(0.05, 0.5, 0.95)), `+`), 1)
})

test_that("three rows give means within a few of their ranges", {
  withr::local_seed(1)
  distances <- replicate(30L, {
    y <- rnorm(3L)
    max(abs(predict(cme(runif(3L), y)) - mean(y))) / diff(range(y))
  })
  expect_lt(max(distances), 5)
})
