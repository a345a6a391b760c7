test_that("a pattern is found under a trend, and each observation's is that of the other cycles", {
  pattern <- c(3, -1, 0, -2)
  values <- rep(pattern, 6L) + 1:24 / 2
  expect_close(seasonal_pattern(values, 4L, 0.5, 6L), rep_len(pattern, 30L), 1e-10)
  moved <- seasonal_pattern(replace(values, 10L, values[10L] + 0.1), 4L, 1) - rep(pattern, 6L)
  expect_lt(abs(moved[10L]), 0.005)
  expect_gt(moved[14L], 0.01)
})

test_that("a season is read from the values, and seldom from noise", {
  withr::local_seed(1)
  expect_identical(shown_season(list(rep(rnorm(7L), 12L) + cumsum(rnorm(84L, sd = 0.3)))), 7L)
  expect_lt(mean(replicate(100L, length(shown_season(list(cumsum(rnorm(84L))))))), 0.03)
})
