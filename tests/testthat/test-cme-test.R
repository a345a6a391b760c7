shifted_groups <- function(effect = function(x) 0, n = 150L) {
  group <- rep(c("left", "right"), each = n)
  x <- rnorm(2L * n) + ifelse(group == "left", -0.5, 0.5)
  data.frame(x, y = sin(2 * x) + x / 2 + rnorm(2L * n) / 2 + (group == "left") * effect(x), group)
}

test_that("the level holds although the inputs differ", {
  withr::local_seed(1)
  p_values <- replicate(120L, cme_test(y ~ x, shifted_groups(), group, 99)$p.value)
  expect_close(sum(p_values <= 0.1), 12L, 10L)
})

test_that("a local difference is found, and placed", {
  withr::local_seed(1)
  test <- cme_test(y ~ ., shifted_groups(function(x) 1.2 * exp(-4 * (x - 1)^2), 500L), group)
  expect_identical(test$p.value, 0.001)
  expect_close(test$where$values[which.max(test$where$ratio)], 1, 0.6)
  expect_lt(max(test$where$ratio[test$where$values < -1.5]), 2.5)
})

test_that("inputs that do not overlap get a message, and no p-value", {
  withr::local_seed(1)
  apart <- data.frame(x = c(runif(60L), runif(60L) + 1.2), y = rnorm(120L),
                      side = rep(1:2, each = 60L))
  expect_message(test <- cme_test(y ~ x, apart, side), "do not overlap",
                 class = "kembed_message_overlap")
  expect_identical(test$p.value, NA_real_)
  expect_output(print(test), "p-value = NA")
  expect_refused(plot(test), "no result")
})

test_that("the group is read as lm() reads weights", {
  withr::local_seed(1)
  data <- shifted_groups(n = 30L)
  null <- function(test) withr::with_seed(2, test$null)
  expected <- null(cme_test(y ~ x, data, group))
  expect_identical(null(cme_test(y ~ ., data, "group")), expected)
  expect_identical(null(cme_test(y ~ x, data, toupper(group))), expected)
  expect_identical(null(cme_test(y ~ x, rbind(data, NA), group)), expected)
  expect_close(null(cme_test(I(1e6 * y) ~ I(x + 1e6), data, group)), expected, 1e-6 * max(expected))
  expect_refused(cme_test(y ~ x, data), "`group` is missing")
  expect_refused(cme_test(y ~ x, data, x > 9), "one group")
  expect_refused(cme_test(y ~ x, data, absent), "absent")
})

test_that("several groups, factors and a constant response work", {
  withr::local_seed(1)
  expect_identical(cme_test(Sepal.Width ~ Sepal.Length, iris, Species, 99)$p.value, 0.01)
  expect_lt(cme_test(len ~ factor(dose), ToothGrowth, supp)$p.value, 0.02)
  expect_identical(cme_test(I(0 * len) ~ dose, ToothGrowth, supp)$p.value, 1)
})
