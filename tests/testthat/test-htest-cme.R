shifted_groups <- function(effect = function(x) 0, n = 150L) {
  group <- rep(c("left", "right"), each = n)
  x <- rnorm(2L * n) + ifelse(group == "left", -0.5, 0.5)
  data.frame(x, y = sin(2 * x) + x / 2 + rnorm(2L * n) / 2 + (group == "left") * effect(x), group)
}

test_that("the level holds although the inputs differ", {
  withr::local_seed(1)
  p_values <- replicate(120L, cme_test(y ~ x, shifted_groups(), group, 99)$p.value)
  expect_close(sum(p_values <= 0.1), 12L, 10L)
  # A count in the tail is too noisy to show a null of the wrong scale. This is 3 standard errors.
  expect_close(mean(p_values), 0.5, 3 * sqrt(1 / 12 / 120))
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

test_that("a strong signal along a combination of ten inputs is not taken for a difference", {
  withr::local_seed(1)
  group <- rep(0:1, each = 150L)
  p_values <- replicate(8L, {
    x <- normal_matrix(300L, 10L) + group / 2
    cme_test(y ~ ., data.frame(x, y = rowSums(x) + rnorm(300L), group), group, 99)$p.value
  })
  expect_lte(sum(p_values <= 0.05), 2L)
})

test_that("a rare outcome in a small group holds the level", {
  withr::local_seed(1)
  draw <- function() data.frame(x = rnorm(200L), y = rbinom(200L, 1L, 0.03), group = 1:200 > 180L)
  expect_lte(sum(replicate(30L, cme_test(y ~ x, draw(), group, 99)$p.value) <= 0.05), 4L)
})

test_that("neither sorted rows nor replicated inputs hide a difference", {
  withr::local_seed(1)
  sorted <- data.frame(x = rnorm(5015L), y = rnorm(5015L) + 3 * (1:5015 > 5000L),
                       group = 1:5015 > 5000L)
  expect_identical(cme_test(y ~ x, sorted, group, 99)$p.value, 0.01)
  replicated <- data.frame(x = rep(rnorm(40L), each = 5L), group = rep(0:1, each = 100L))
  replicated$y <- replicated$x + replicated$group + rnorm(200L) / 2
  expect_identical(cme_test(y ~ x, replicated, group, 99)$p.value, 0.01)
})
