test_that("class probabilities are positive, sum to 1 and are near the truth", {
  withr::local_seed(1)
  x <- runif(900L, -3, 3)
  chances <- function(x) prop.table(exp(cbind(a = 2 * x, b = 1, c = -2 * x)), 1L)
  y <- apply(chances(x), 1L, function(p) sample(names(p), 1L, prob = p))
  new <- seq(-2.8, 2.8, by = 0.2)
  for (center in c(TRUE, FALSE)) {
    fit <- cme(x, y, center = center)
    probabilities <- predict(fit, new, "prob")
    expect_gt(min(probabilities), 0)
    expect_close(rowSums(probabilities), rep(1, 29L), 1e-12)
    expect_lt(mean(abs(probabilities - chances(new))), 0.03)
    expect_identical(as.integer(predict(fit, new)), max.col(probabilities, "first"))
  }
  draws <- unlist(simulate(fit, 5000L, newdata = 0.4))
  expect_close(as.vector(table(draws)) / 5000, as.vector(predict(fit, 0.4, "prob")), 0.03)
  expect_refused(predict(fit, 0, "quantile"), "needs a numeric response")
})

test_that("the repair is the nearest point of the simplex", {
  expect_close(project_to_simplex(rbind(c(0.2, 0.3, 0.5), c(0.7, 0.5, -0.2), c(1.5, 0.05, -0.55))),
               rbind(c(0.2, 0.3, 0.5), c(0.6, 0.4, 0), c(1, 0, 0)), 1e-15)
})

test_that("rare events have no floor", {
  withr::local_seed(2)
  data <- data.frame(x = rnorm(2000L), z = rnorm(2000L))
  truth <- plogis(-3 + 1.5 * data$x + data$z)
  data$y <- factor(runif(2000L) < truth)
  chances <- predict(cme(y ~ x + z, data), type = "response")[, "TRUE"]
  safest <- truth < quantile(truth, 0.1)
  expect_close(median(log(chances / truth)[safest]), 0, 1)
  expect_gt(cor(log(chances), log(truth)), 0.97)
})

test_that("an ordered factor has the quantiles of its probabilities", {
  fit <- cme(ordered(cyl) ~ wt, mtcars)
  new <- c(2, 3.2, 5, NA)
  quantiles <- predict(fit, new, "quantile", probs = c(0.1, 0.8))
  below <- predict(fit, new, "prob") %*% upper.tri(diag(3L), diag = TRUE)
  expect_identical(quantiles[["80%"]], ordered(c(4, 6, 8)[rowSums(below < 0.8) + 1L], c(4, 6, 8)))
  expect_named(quantiles, c("10%", "80%"))
})
