test_that("periods and timescales are in the series' own time", {
  spiral <- ts(0.9^(1:60) * cos(2 * pi * 1:60 / 8), deltat = 0.25)
  fit <- kedmd(spiral, lag = 2, delays = 2, kernel = kernel_linear(), lambda = 1e-14)
  expect_output(print(fit), paste0("0.8100i +0.8100 +2 +", format(-0.25 / log(0.9), digits = 4L)))
})

test_that("print() says what was chosen, and summary() how far to trust it", {
  fit <- kedmd(lynx)
  expect_output(print(fit),
                "delays and differences chosen.*bandwidth chosen.*blocked cross-validation")
  given <- kedmd(lynx, delays = 2, differences = 0, kernel = kernel_gaussian(3000), lambda = 0.01)
  expect_no_match(capture_output(print(given)), "chosen|blocked")
  expect_output(print(summary(fit, level = 0.9)), "90% interval.*reliable\n.* to .*yes")
})

test_that("timescales are never negative, and instability is reported", {
  expect_identical(decay_times(c(1 + 4e-16, 1.2, -1, 0), 1), c(Inf, Inf, Inf, 0))
  report <- function(x) capture_output(print(kedmd(x, kernel = kernel_linear(), lambda = 0)))
  expect_match(report(1.1^(1:20)), "unstable")
  expect_no_match(report(rep(c(1, -1), 10L)), "unstable")
})

test_that("the slowest mode is shown, however little it explains", {
  withr::local_seed(1)
  well <- cumsum(runif(5000L) < 0.01) %% 2
  fit <- kedmd(factor(25 * well + sample(25L, 5000L, TRUE)))
  expect_false(2L %in% modes(fit, 6L)$index)
  expect_output(print(fit), "\\n2 +0.9[78]")
  table <- summary(fit)$modes
  expect_identical(table$index[table$reliable], 2L)
})
