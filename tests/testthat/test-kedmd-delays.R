test_that("a univariate ts gets a window that holds its cycle, after a trend is removed", {
  withr::local_seed(1)
  wave <- sin(2 * pi * 1:300 / 17) + rnorm(300L, sd = 0.2)
  for (slope in c(0, 0.1)) {
    fit <- kedmd(ts(wave + slope * 1:300, deltat = 0.5))
    expect_identical(fit$differences, as.integer(slope > 0))
    expect_gte(fit$delays, 17L)
    expect_equal(mode_table(fit)$period[1L], 8.5, tolerance = 0.02)
  }
  expect_gte(kedmd(ts(replace(wave, 60L * 1:4, NA)))$delays, 17L)
  expect_identical(kedmd(ts(1e200 * wave))$delays, kedmd(ts(wave + 1.7e9))$delays)
})

test_that("real series give their known periods", {
  leading <- function(series) modes(kedmd(series), 1)
  found <- rbind(leading(lynx), leading(nottem), leading(co2))
  expect_true(all(found$reliable))
  expect_close(found$period[1L], 9.65, 0.65)
  expect_close(found$period[-1L], c(1, 1), 0.01)
  skip_on_cran()
  expect_close(leading(sunspot.month)$period, 10.9, 0.6)
})

test_that("a Markov ts is its own state, however slow", {
  withr::local_seed(1)
  for (series in list(sim_ou(1500L), sim_langevin(3000L, dt = 0.02), sim_logistic(1500L))) {
    expect_identical(unlist(kedmd(series)[c("delays", "differences")]),
                     c(delays = 1L, differences = 0L))
  }
})

test_that("one coordinate of a deterministic system gets a few delays", {
  withr::local_seed(1)
  expect_gt(kedmd(sim_lorenz(600L, dt = 0.05)[, "x"])$delays, 1L)
})

test_that("a bandwidth or lambda keeps rows as they are, and each NULL is chosen by itself", {
  window <- function(...) with(kedmd(..., lambda = 0.1), c(delays, differences))
  expect_identical(window(as.numeric(co2)), c(1L, 0L))
  expect_identical(window(cbind(mdeaths, fdeaths)), c(1L, 0L))
  expect_identical(kedmd(as.numeric(lynx), kernel = kernel_gaussian(2000))$delays, 1L)
  expect_identical(window(nottem, reversible = TRUE), c(1L, 0L))
  expect_identical(window(co2, delays = 12), c(12L, 1L))
  expect_identical(window(co2, delays = 2, differences = 0), c(2L, 0L))
})

test_that("a series' class and columns do not decide its window", {
  withr::local_seed(1)
  window <- function(x) with(kedmd(x), c(delays, differences))
  expect_identical(window(as.numeric(lynx)), window(lynx))
  standing <- outer(sin(2 * pi * 1:200 / 17), sin(1:6)) + rnorm(1200L, sd = 0.1)
  expect_close(mode_table(kedmd(standing))$period[1L], 17, 0.1)
})

test_that("a chain that remembers two steps gets two delays", {
  withr::local_seed(1)
  bits <- c(0, 1, numeric(998L))
  for (t in 3:1000) bits[t] <- (bits[t - 1L] + bits[t - 2L] + (runif(1L) < 0.1)) %% 2
  expect_identical(kedmd(factor(bits))$delays, 2L)
  expect_identical(kedmd(sim_chain(1000L))$delays, 1L)
})

test_that("a season is found despite an outlier, a straight trend, or short runs", {
  withr::local_seed(1)
  season <- function(n, phase = 0) sin(2 * pi * seq_len(n) / 6 + phase) + rnorm(n, sd = 0.2)
  period <- function(x) mode_table(kedmd(x))$period[1L]
  expect_close(period(ts(replace(season(150L), 70L, 50))), 6, 0.1)
  expect_close(replicate(3L, period(ts(season(150L) + 1:150 / 20))), rep(6, 3L), 0.1)
  expect_close(period(lapply(runif(30L, 0, 7), function(phase) ts(season(15L, phase)))), 6, 0.1)
})

test_that("many short runs of a slow process are not differenced", {
  withr::local_seed(1)
  expect_identical(kedmd(lapply(1:60, function(i) sim_ou(25L, dt = 0.03)))$differences, 0L)
})
