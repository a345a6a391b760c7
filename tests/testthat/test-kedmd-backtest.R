test_that("errors are those of models that saw only the past", {
  z <- as.numeric(log(lynx))
  fit_to <- function(x) kedmd(x, lag = 2, delays = 3)
  table <- backtest(fit_to(z), 2, origins = 4, refits = 2)
  origins <- attr(table, "origins")
  expect_identical(range(origins), c(69L, 110L))
  errors <- vapply(1:4, function(i) {
    training <- z[seq_len(origins[c(1, 1, 3, 3)[i]])]
    known <- z[seq_len(origins[i])]
    cbind(predict(fit_to(training), known, 2, paths = 400),
          predict(ar(training), known, 4)$pred[c(2, 4)], z[origins[i]]) - z[origins[i] + c(2, 4)]
  }, matrix(0, 2L, 3L))
  expect_close(unname(as.matrix(table[c("kedmd", "ar", "naive")])),
               sqrt(apply(errors^2, 1:2, mean)), 1e-10)
})

test_that("Lorenz-63 is forecast ten times better than by ar()", {
  withr::local_seed(1)
  table <- backtest(kedmd(sim_lorenz(2500L)), 50, origins = 8, refits = 1)
  expect_lt(sqrt(mean(table$kedmd^2)), sqrt(mean(table$ar^2)) / 10)
})

test_that("several trajectories and gaps are handled", {
  withr::local_seed(1)
  runs <- replicate(6L, replace(ar_series(100L, 0.8), 50L, NA), simplify = FALSE)
  table <- backtest(kedmd(runs), 2, origins = 100, refits = 1, level = 0.8)
  expect_true(all(attr(table, "origins") %% 100L %in% setdiff(1:98, 48:50)))
  expect_equal(table$kedmd, table$ar, tolerance = 0.1)
  expect_close(table$coverage, c(0.8, 0.8), 0.16)
  expect_refused(backtest(kedmd(runs), 99), "No origin")
  expect_refused(backtest(kedmd(sim_chain(50L))), "numeric series")
})

test_that("the seasonal naive forecast repeats the last season", {
  errors <- backtest(kedmd(nottem, delays = 2, lambda = 0.01), 14, origins = 3, refits = 1)
  ahead <- outer(attr(errors, "origins"), 1:14, `+`)
  repeated <- ahead - rep(12 * ceiling(1:14 / 12), each = 3L)
  expect_close(errors$snaive, sqrt(colMeans(matrix(nottem[ahead] - nottem[repeated], 3L)^2)), 1e-12)
})
