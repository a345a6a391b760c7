test_that("counts have no holes, and a tail past the data", {
  withr::local_seed(2)
  x <- runif(400L)
  y <- rnbinom(400L, mu = exp(x), size = 1)
  fit <- cme(x, y)
  masses <- drop(predict(fit, 0.9, "prob", at = 0:400))
  expect_true(all(masses > 0))
  expect_close(sum(masses), 1, 1e-9)
  expect_close(log(masses[1:16]), dnbinom(0:15, 1, mu = exp(0.9), log = TRUE), 1)
  expect_close(predict(fit, 0.9), sum(0:400 * masses), 0.005)
})

test_that("slow sellers keep their own mean and variance", {
  withr::local_seed(3)
  draw <- function(n, effects) {
    data <- data.frame(item = factor(sample(30L, n, TRUE)), price = runif(n, 1, 3))
    data$mean <- exp(effects[data$item]) * (2 / data$price)^2
    transform(data, y = rnbinom(n, mu = mean, size = 3))
  }
  effects <- seq(-3, 3, length.out = 30L)
  fit <- cme(y ~ item + price, draw(1000L, effects))
  new <- draw(4000L, effects)
  slow <- new[new$mean < 0.2, ]
  expect_close(log(c(mean(predict(fit, slow)), mean(predict(fit, slow, "variance")))),
               rep(log(mean(slow$mean)), 2L), 0.6)
  expect_close(score_predictions(fit, new)$log_score,
               -mean(dnbinom(new$y, 3, mu = new$mean, log = TRUE)), 0.04)
})

test_that("an offset is the log of exposure", {
  withr::local_seed(1)
  data <- data.frame(x = runif(800L), time = rexp(800L))
  data$y <- rpois(800L, data$time * exp(1 + data$x))
  fit <- cme(y ~ x + offset(log(time)), data)
  new <- data.frame(x = 0.5, time = c(0.1, 1, 10, NA))
  truth <- predict(glm(y ~ x + offset(log(time)), poisson, data), new, "response")
  for (raw in c(FALSE, TRUE)) {
    expect_equal(predict(fit, new, raw = raw), unname(truth), tolerance = 0.1)
  }
  expect_close(drop(predict(fit, new[2L, ], "prob", at = 0:12)), dpois(0:12, truth[2L]), 0.02)
  expect_close(mean(residuals(fit)), 0, 0.1)
  expect_close(sd(residuals(fit, "pit")), sqrt(1 / 12), 0.04)

  data$cost <- data$time * rgamma(800L, 4, 4 / (1 + data$x))
  costs <- predict(cme(cost ~ x + offset(log(time)), data), new[1:3, ])
  expect_close(costs / new$time[1:3], rep(1.5, 3L), 0.1)
  expect_refused(cme(y - 1 ~ x + offset(log(time)), data), "never negative")
  expect_refused(cme(y ~ x + offset(log(y)), data), "positive, finite exposure")
  expect_refused(predict(fit, new["x"]), "time")
  expect_refused(embedding(fit, new[1L, ]), "without an offset")
  expect_refused(cme(y ~ x + offset(log(time)), shards(list(data), identity)), "shards", "shard")
})

test_that("counts that vary less than a Poisson's are not made to", {
  withr::local_seed(1)
  x <- runif(500L)
  fit <- cme(x, round(20 + 10 * x + rnorm(500L)))
  expect_close(predict(fit, 0.5, "variance"), 1 + 1 / 12, 0.3)
})
