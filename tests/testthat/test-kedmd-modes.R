test_that("modes are the real eigenvalues and pairs, by variance explained", {
  withr::local_seed(1)
  time <- 1:400
  waves <- ts(2 * cos(2 * pi * time / 10) + cos(2 * pi * time / 4) + rnorm(400L, sd = 0.01),
              deltat = 0.5)
  for (center in c(TRUE, FALSE)) {
    fit <- kedmd(waves, delays = 20, kernel = kernel_linear(), lambda = 1e-6, center = center)
    table <- modes(fit)
    expect_setequal(table$index,
                    setdiff(which(Im(eigenvalues(fit)) >= 0), which(eigenvalues(fit) == 1)))
    expect_identical(table$eigenvalue, eigenvalues(fit)[table$index])
    expect_close(table$period[1:2], c(5, 2), 1e-3)
    expect_close(table$explained[1:2], c(0.8, 0.2), 0.01)
    expect_identical(which(table$reliable), 1:2)
  }
  expect_identical(modes(fit, 2), table[1:2, ])
})

test_that("an uncentred fit's nearly constant mode is left out", {
  withr::local_seed(1)
  expect_false(1L %in% modes(kedmd(ar_series(300L, 0.7), center = FALSE))$index)
  expect_identical(nrow(modes(kedmd(rep(2, 30L)))), 0L)
})

test_that("an exact stochastic mode has the residual of its noise, and the textbook interval", {
  withr::local_seed(1)
  fit <- kedmd(ar_series(4000L, 0.8), kernel = kernel_linear(), lambda = 1e-8)
  seed <- .Random.seed
  mode <- modes(fit)
  expect_identical(.Random.seed, seed)
  slope <- Re(mode$eigenvalue)
  expect_close(mode$residual, sqrt(1 - slope^2), 0.01)
  expect_equal(Re(mode$eigenvalue_upr - mode$eigenvalue_lwr), 2 * 1.96 * sqrt((1 - slope^2) / 4000),
               tolerance = 0.2)
  expect_close(c(mode$timescale_lwr, mode$timescale_upr),
               -1 / log(Re(c(mode$eigenvalue_lwr, mode$eigenvalue_upr))), 1e-9)
  expect_true(mode$reliable)
})

test_that("intervals cover the second eigenvalue, even under a large lambda", {
  withr::local_seed(1)
  covers <- function(...) {
    mode <- modes(kedmd(ar_series(300L, 0.7), ...), 1)
    Re(mode$eigenvalue_lwr) < 0.7 && 0.7 < Re(mode$eigenvalue_upr)
  }
  # Coverage of 92% fails these once in 300 tries.
  expect_gte(sum(replicate(40L, covers())), 32L)
  expect_gte(sum(replicate(40L, covers(kernel = kernel_linear(), lambda = 0.3))), 32L)
})

test_that("white noise has no reliable mode, though delays give it large eigenvalues", {
  withr::local_seed(1)
  runs <- replicate(20L, {
    table <- modes(kedmd(rnorm(120L), delays = 8, kernel = kernel_gaussian(4), lambda = 1e-5))
    c(max(Mod(table$eigenvalue)), any(table$reliable), any(modes(kedmd(ts(rnorm(100L))))$reliable))
  })
  expect_gt(min(runs[1L, ]), 0.7)
  expect_lte(sum(runs[-1L, ]), 2L)
})

test_that("a trend is not a reliable mode", {
  table <- modes(kedmd(co2, delays = 12, differences = 0))
  expect_gt(table$period[1L], 20)
  expect_false(table$reliable[1L])
})

test_that("an outlier does not lead the modes, nor a random walk give a reliable one", {
  withr::local_seed(1)
  expect_close(modes(kedmd(replace(ar_series(1000L, 0.8), 500L, 100)), 1)$eigenvalue, 0.8 + 0i,
               0.06)
  expect_lte(sum(replicate(20L, modes(kedmd(cumsum(rnorm(200L))), 1)$reliable)), 2L)
})

test_that("trajectories too short to renew a state can still have a reliable mode", {
  withr::local_seed(1)
  runs <- lapply(1:500, function(i) as.vector(arima.sim(list(ar = c(1.6, -0.9)), 5L)))
  expect_identical(modes(kedmd(runs, delays = 3, kernel = kernel_linear()))$reliable,
                   c(TRUE, FALSE))
})
