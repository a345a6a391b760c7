given <- function(x, ...) {
  kedmd(x, kernel = kernel_gaussian(1), lambda = 1e-4, control = fit_control(tol = 1e-5), ...)
}

test_that("shards of trajectories give what a list of them does", {
  withr::local_seed(1)
  paths <- lapply(c(9000L, 1L, 8000L, 7000L), ar_series, slope = 0.9)
  paths[[3L]][100L] <- NA
  for (settings in list(list(lag = 2), list(reversible = TRUE), list(delays = 2, center = FALSE))) {
    whole <- do.call(given, c(list(paths), settings))
    parts <- do.call(given, c(list(local_shards(paths)), settings))
    expect_true(is_streamed(parts$design))
    expect_identical(parts$nystrom$points, whole$nystrom$points)
    expect_identical(c(nobs(parts), parts$dropped), c(nobs(whole), whole$dropped))
    for (ask in list(
      function(fit) eigenvalues(fit, 3), function(fit) eigenfunctions(fit, k = 3), predict,
      function(fit) expected_value(fit, abs, n.ahead = 3), function(fit) vamp_score(fit, k = 3),
      function(fit) as.matrix(modes(fit, 1)[c("residual", "timescale_lwr", "reliable")]),
      function(fit) as.matrix(timescales(fit, c(1, 4), 1)[c("timescale", "lwr")]),
      function(fit) ck_test(fit, k = 1)$statistic, function(fit) stationary_law(fit)$weights
    )) {
      expect_close(ask(parts), ask(whole), 1e-7)
    }
  }
})

test_that("slices lose no pair and make none", {
  withr::local_seed(2)
  paths <- list(ar_series(200000L, 0.8), ar_series(2L, 0.8), ar_series(70000L, 0.8))
  paths[[1L]][c(90000L, 90001L)] <- NA
  weights <- runif(270002L)
  fit <- kedmd(paths, lag = 3, kernel = kernel_linear(), lambda = 0, center = FALSE,
               weights = weights)
  expect_true(is_streamed(fit$design))
  values <- unlist(paths)
  starts <- setdiff(c(1:199997, 200003:269999), 89997:90001)
  from <- values[starts]
  to <- values[starts + 3L]
  expect_identical(nobs(fit), length(starts))
  slope <- function(weights) sum(weights * from * to) / sum(weights * from^2)
  expect_close(Re(eigenvalues(fit)), slope(weights[starts]), 1e-12)
  expect_close(predict(fit), slope(weights[starts]) * values[270002L], 1e-12)
  paired <- kedmd(from, to, kernel = kernel_linear(), lambda = 0, center = FALSE)
  expect_close(Re(eigenvalues(paired)), slope(1), 1e-12)
  short <- kedmd(unname(split(paths[[1L]][rep(1:65000, 4L)], rep(1:2600, each = 100L))),
                 kernel = kernel_linear(), lambda = 0)
  expect_identical(nobs(short), 2600L * 99L)
})

test_that("a tuned fit of shards has the right spectrum, and forecasts without them", {
  withr::local_seed(3)
  paths <- lapply(c(150000L, 140000L), function(n) ts(ar_series(n, 0.9), frequency = 4))
  source <- local_shards(paths)
  parts <- kedmd(source)
  whole <- kedmd(paths)
  unlink(source$sources)
  expect_close(eigenvalues(parts, 3), eigenvalues(whole, 3), 1e-8)
  expect_close(Re(eigenvalues(parts, 3)), 0.9^(0:2), 0.01)
  expect_identical(c(parts$delays, parts$differences, parts$dt), c(1, 0, 0.25))
  forecast <- predict(parts, n.ahead = 2, interval = "prediction")
  expect_close(forecast, predict(whole, n.ahead = 2, interval = "prediction"), 1e-8)
  expect_identical(start(forecast), c(35001, 1))
  expect_close(forecast[1L, ], 0.9 * paths[[2L]][140000L] + c(0, -1.96, 1.96) * sqrt(0.19), 0.15)
  expect_gt(abs(cor(Re(eigenfunctions(parts, -2:2, 2)[, 2L]), -2:2)), 0.999)
  for (type in c("spectrum", "eigenfunctions", "forecast")) drawn_text(plot(parts, type))
  expect_refused(modes(parts), "Shard 1", "shard")
})

test_that("a slow stationary series is not differenced because its end drifts", {
  withr::local_seed(4)
  expect_identical(kedmd(ts(ar_series(2e6, 1 - 5e-5)), delays = 1, lambda = 1e-6)$differences, 0L)
})

test_that("differenced shards forecast the level", {
  withr::local_seed(5)
  paths <- lapply(1:2, function(i) cumsum(1 + ar_series(8000L, 0.5)))
  expect_close(predict(given(local_shards(paths), differences = 1, lag = 3)),
               predict(given(paths, differences = 1, lag = 3)), 1e-7)
})

test_that("a chain's levels may differ between shards", {
  withr::local_seed(6)
  paths <- list(sample(c("a", "b"), 9000L, TRUE), factor(sample(c("c", "b", "a"), 9000L, TRUE)))
  counts <- Reduce(`+`, lapply(paths, function(path) {
    path <- factor(path, c("a", "b", "c"))
    table(path[-9000L], path[-1L])
  }))
  expect_close(operator_matrix(kedmd(local_shards(paths), lambda = 0)),
               unclass(counts / rowSums(counts)), 1e-12)
})
