test_that("trajectories that never meet have an infinite timescale, and no equilibrium", {
  withr::local_seed(1)
  fit <- kedmd(list(ar_series(300L, 0.7), 10 + ar_series(900L, 0.7)))
  table <- modes(fit)
  expect_identical(which(is.infinite(table$timescale)), which(table$index == 2L))
  expect_identical(timescales(fit, 1:2, 1L)$timescale, c(Inf, Inf))
  expect_output(print(fit), "never meet")
  expect_refused(stationary_law(fit), "never meet")
  sets <- metastable_sets(fit, 2L)
  expect_identical(c(sets$share, sets$lifetime), c(NA, NA, Inf, Inf))
})

test_that("one crossing connects them, and so does a decay that is seen", {
  withr::local_seed(1)
  apart <- list(ar_series(300L, 0.7), 10 + ar_series(900L, 0.7))
  expect_length(kedmd(c(apart, list(c(0, 10))), delays = 1)$invariant, 0L)
  starts <- rep(c(-1, 1), 50L) + rnorm(100L, sd = 0.1)
  expect_close(mode_table(kedmd(starts, 0.9 * starts), 1L)$timescale, -1 / log(0.9), 0.01)
})
