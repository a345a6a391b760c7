test_that("autocorrelated series hold the level, where permuting their rows does not", {
  withr::local_seed(1)
  p_values <- replicate(150L, {
    series <- list(ts(ar_series(200L, 0.8)), ts(ar_series(200L, 0.8)))
    c(mmd_test(series, n_resamples = 99)$p.value,
      mmd_test(series, n_resamples = 19, dependent = FALSE)$p.value)
  })
  expect_close(sum(p_values[1L, ] <= 0.1), 15L, 11L)
  expect_gt(mean(p_values[2L, ] <= 0.1), 0.4)
})

test_that("a difference between series is found, with blocks that suit their dependence", {
  withr::local_seed(1)
  test <- function(slope, ...) {
    mmd_test(ts(ar_series(2000L, slope)), ts(1.6 * ar_series(2000L, slope)), ...)
  }
  slow <- test(0.9)
  expect_lt(slow$p.value, 0.01)
  expect_close(unname(slow$parameter["block length"]), 4 * 2 * 0.9 / (1 - 0.81), 12)
  expect_lt(test(0)$parameter[["block length"]], 17)
  expect_identical(test(0, block_length = 100)$parameter[["block length"]], 100)
  expect_refused(test(0, block_length = 900), "4 blocks or more")
  expect_refused(mmd_test(ts(1:9), ts(1:30)), "needs 12 rows")
  expect_match(mmd_test(Nile ~ I(time(Nile) > 1920))$method, "wild bootstrap")
})

test_that("the statistic estimates the squared MMD, on either side of the limit on all pairs", {
  withr::local_seed(1)
  for (n in c(3000L, 9000L)) {
    x <- ar_series(n, 0.5)
    y <- ar_series(n, 0.5) + 1
    expect_close(unname(mmd_test(ts(x), ts(y), kernel_gaussian(1), 9)$statistic),
                 mmd2(x, y, kernel_gaussian(1)), 2e-3)
  }
})

test_that("autocorrelation is found at a season's lag, in a late column and without noise", {
  withr::local_seed(1)
  memory <- function(x) autocorrelation_time(as_sample(x, "x"))
  expect_gt(memory(arima.sim(list(ar = c(numeric(11L), 0.8)), 2000L)), 25)
  expect_gt(memory(cbind(normal_matrix(500L, 9L), ar_series(500L, 0.95))), 8)
  for (series in list(1:100, rep(0:1, 50L), rep(1:4, 25L))) expect_true(is.finite(memory(series)))
})

test_that("resamples are widened for the centring, and for what neighbouring blocks share", {
  # The resamples' spread over that of random signs on the blocks' centred mean kernel values.
  widening <- function(x, y, count) {
    size <- length(x) / count
    test <- mmd_test(x, y, kernel_gaussian(1), 100000, block_length = size)
    blocks <- rep(seq_len(2L * count), each = size)
    means <- rowsum(t(rowsum(plain_gaussian(c(x, y)), blocks)), blocks) / size^2
    pairs <- which(upper.tri(means), arr.ind = TRUE)
    within <- (pairs[, 1L] > count) == (pairs[, 2L] > count)
    far <- !within | pairs[, 2L] - pairs[, 1L] > 1L
    effects <- diag(2L * count)[pairs[far, 1L], ] + diag(2L * count)[pairs[far, 2L], ]
    centring <- lm(means[pairs[far, ]] ~ 0 + effects)
    weights <- ifelse(within[far], 2 / sum(within & far), -2 / sum(!within))
    sd(test$null) / sqrt(sum((weights * residuals(centring))^2))
  }
  # Of the pairs of blocks that are not neighbours, the centring uses up one for each block.
  freedom <- function(count) {
    pairs <- choose(2 * count, 2) - 2 * (count - 1)
    sqrt(pairs / (pairs - 2 * count))
  }
  withr::local_seed(1)
  # Most series of independent rows show no memory.
  expect_close(median(replicate(7L, widening(rnorm(40L), rnorm(40L), 4L))), freedom(4L), 0.03)
  # Blocks that are shorter than the memory miss half of the spread.
  expect_close(widening(ar_series(60L, 0.95), ar_series(60L, 0.95), 30L), 2 * freedom(30L), 0.06)
})
