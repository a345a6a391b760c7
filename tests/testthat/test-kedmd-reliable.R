test_that("a map that preserves area has no reliable mode that clearly decays", {
  withr::local_seed(1)
  radius <- sqrt(runif(500L))
  angle <- runif(500L, 0, 2 * pi)
  on_disc <- function(angle) radius * cbind(cos(angle), sin(angle))
  table <- modes(kedmd(on_disc(angle), on_disc(angle + 2 - radius^2 / 2)))
  expect_gt(sum(Mod(table$eigenvalue) < 0.9), 5L)
  expect_true(all(table$timescale_upr[table$reliable] == Inf))
})

test_that("a deterministic decay is reliable", {
  withr::local_seed(1)
  starts <- runif(300L, -1, 1)
  mode <- modes(kedmd(starts, 0.8 * starts), 1L)
  expect_close(mode$eigenvalue, 0.8 + 0i, 1e-3)
  expect_true(mode$reliable)
})

test_that("a timescale that grows with the lag is not reliable", {
  withr::local_seed(1)
  hidden <- ar_series(3000L, 0.95)
  expect_true(modes(kedmd(hidden, delays = 1), 1L)$reliable)
  expect_false(modes(kedmd(hidden + rnorm(3000L, sd = 0.4), delays = 1), 1L)$reliable)
  expect_false(modes(kedmd(hidden, lambda = 0.1), 1L)$reliable)
})
