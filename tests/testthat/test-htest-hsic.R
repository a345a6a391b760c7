test_that("the statistic is dHSIC's, and the resamples those of all permutations", {
  x <- c(0, 1, 3, 7)
  y <- c(0.5, 2, 4, 9)
  withr::local_seed(1)
  test <- hsic_test(x, y, kernel_x = kernel_gaussian(1), kernel_y = kernel_gaussian(1),
                    n_resamples = 9999)
  expect_close(unname(test$statistic), 0.164259203629, 1e-12)
  centring <- diag(4L) - 1 / 4
  orders <- as.matrix(expand.grid(1:4, 1:4, 1:4, 1:4))
  all <- apply(orders[apply(orders, 1L, anyDuplicated) == 0L, ], 1L, function(order) {
    sum(centring %*% plain_gaussian(x) %*% centring * plain_gaussian(y[order])) / 16
  })
  expect_setequal(round(test$null, 11L), round(all, 11L))
  expect_close(test$p.value, mean(all >= test$statistic - 1e-12), 0.008)
})

test_that("dependence without correlation is found, by either route", {
  withr::local_seed(1)
  x <- rnorm(3104L)
  y <- x^2 + rnorm(3104L)
  expect_identical(hsic_test(x[1:100], y[1:100], n_resamples = 99)$p.value, 0.01)
  large <- hsic_test(x, y, kernel_x = kernel_gaussian(1), kernel_y = kernel_gaussian(2),
                     n_resamples = 99)
  expect_match(large$method, "near-linear")
  expect_identical(large$p.value, 0.01)
  centred <- scale(t(scale(gram(x, kernel = kernel_gaussian(1)), scale = FALSE)), scale = FALSE)
  expect_close(unname(large$statistic), mean(centred * gram(y, kernel = kernel_gaussian(2))), 1e-6)
  expect_identical(hsic_test(x[1:50], rep(1, 50L))$p.value, 1)
  expect_identical(hsic_test(x, rep(1, 3104L))$p.value, 1)
  null <- function() withr::with_seed(2, hsic_test(x[1:300], y[1:300])$null)
  expect_identical(with_threads(1L, null()), with_threads(2L, null()))
})

test_that("independent series hold the level", {
  withr::local_seed(1)
  p_values <- replicate(150L, hsic_test(ts(ar_series(150L, 0.9)), ar_series(150L, 0.9),
                                        n_resamples = 59)$p.value)
  expect_close(sum(p_values <= 0.1), 15L, 11L)
})

test_that("a common cause is explained away, and a direct link is not", {
  withr::local_seed(1)
  p_value <- function(link, inputs = 1L) {
    z <- normal_matrix(200L, inputs)
    x <- sin(2 * z[, 1L]) + rnorm(200L) / 2
    hsic_test(x, abs(z[, 1L]) + link * x + rnorm(200L) / 2, z, n_resamples = 99)$p.value
  }
  expect_close(sum(replicate(60L, p_value(0)) <= 0.2), 12L, 9L)
  expect_lte(sum(replicate(8L, p_value(0, 4L)) <= 0.05), 2L)
  expect_identical(p_value(0.8), 0.01)
})

test_that("slow series hold the level given a third variable", {
  withr::local_seed(1)
  p_values <- replicate(80L, hsic_test(ts(ar_series(120L, 0.95)), ar_series(120L, 0.95),
                                       rnorm(120L), n_resamples = 99)$p.value)
  # Blocks this short beside the memory miss much of the variance, which the resamples must add.
  expect_lte(sum(p_values <= 0.2), qbinom(0.999, 80L, 0.2))
  expect_lt(mean(p_values), 0.7)
})

test_that("bad input is refused by name", {
  expect_refused(hsic_test(1:5, 1:4), "`x` has 5 rows and `y` has 4")
  expect_refused(hsic_test(1:20, 1:20, 1:19), "`given` has 19 rows")
  expect_refused(hsic_test(1:5, 1:5, kernel_y = 2), "`kernel_y`")
})
