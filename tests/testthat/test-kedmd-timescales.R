test_that("each lag is the fit at that lag, from one factor", {
  withr::local_seed(1)
  runs <- list(ar_series(150L, 0.9), replace(ar_series(90L, 0.9), 40L, NA), ar_series(4L, 0.9))
  weights <- runif(244L)
  for (settings in list(list(reversible = TRUE), list(delays = 2, differences = 1),
                        list(weights = weights))) {
    fit <- function(lag) {
      do.call(kedmd, c(list(runs, lag = lag, dt = 0.5, kernel = kernel_gaussian(2), lambda = 1e-3),
                       settings))
    }
    table <- timescales(fit(2), c(5, 1, 2), k = 1)
    direct <- vapply(c(1, 2, 5), function(lag) eigenvalues(fit(lag), 2)[2L], 0i)
    expect_close(table$eigenvalue, direct, 1e-6)
    expect_close(table$timescale, -0.5 * c(1, 2, 5) / log(Mod(direct)), 1e-3)
  }
})

test_that("the kernel is evaluated about once a state for all the lags' moments", {
  withr::local_seed(1)
  entries <- 0
  counting <- kernel_custom(function(x, y) {
    entries <<- entries + nrow(x) * nrow(y)
    plain_gaussian(x, y, 2)
  })
  fit <- kedmd(ar_series(3000L, 0.9), kernel = counting, lambda = 1e-3)
  entries <- 0
  lagged_moments(fit, lagged_designs(fit, 1:10))
  # A custom kernel's diagonal takes 16 entries a state.
  expect_lt(entries, 1.1 * 3000 * (fit$solver$rank + 16))
})

test_that("a Markov process has level timescales", {
  withr::local_seed(1)
  table <- timescales(kedmd(sim_ou(20000L), delays = 1), c(1, 3, 9), k = 2)
  expect_close(table$timescale * table$mode, rep(1, 6L), 0.25)
  expect_true(all(table$lwr < table$timescale & table$timescale < table$upr))
})

test_that("lags must fit the data", {
  expect_refused(timescales(kedmd(1:9, 2:10)), "not to pairs")
  fit <- kedmd(as.numeric(lynx))
  expect_refused(timescales(fit, 200), "`lags` holds 200")
  expect_refused(timescales(fit, c(1, 1.5)), "`lags`")
})
