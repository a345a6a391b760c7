new <- data.frame(x = c(-1.5, 0, 0.7), g = c("u", "v", "w"))
given <- function(formula, data, ..., control = fit_control(max_pivots = 40)) {
  cme(formula, data, kernel_x = kernel_gaussian(0.7), lambda = 1e-4, control = control, ...)
}

test_that("shards give the pivots and the answers of the same rows in memory", {
  withr::local_seed(1)
  data <- noisy_table(30000L)
  whole <- given(y ~ x + g, data)
  parts <- given(y ~ x + g, local_shards(cut_rows(data, c(1, 12000, 17999))))
  expect_identical(unname(parts$operator$scores$points), unname(whole$operator$scores$points))
  expect_identical(nobs(parts), 30000L)
  expect_lt(nrow(parts$design$points), 10500L)
  for (ask in list(
    function(fit) predict(fit, new), fitted, function(fit) residuals(fit, "loo"),
    function(fit) expected_value(fit, function(y) cbind(y > 1, y^2), new),
    function(fit) predict(fit, new, "weights"), conditional_covariance,
    function(fit) conditional_covariance(fit, abs, "residual"),
    function(fit) embedding(fit, new[1L, ])$weights, function(fit) summary(fit)$df
  )) {
    expect_close(ask(parts), ask(whole), 1e-8)
  }
  # The distribution of shards at given parameters comes from a sample of 10,000.
  expect_close(predict(parts, new, "quantile"), predict(whole, new, "quantile"), 0.03)
})

test_that("streamed sums are those of ridge regression on every row", {
  withr::local_seed(2)
  n <- 260000L
  x <- normal_matrix(n, 2L)
  y <- drop(x %*% c(1, -2)) + rnorm(n)
  weights <- rexp(n) * (seq_len(n) %% 7L > 0L)
  fit <- cme(x, y, kernel_linear(), lambda = 0.1, weights = weights)
  expect_true(is_streamed(fit$design))
  expect_identical(nobs(fit), sum(weights > 0))
  moments <- stats::cov.wt(cbind(x, y), weights, method = "ML")
  slopes <- solve(moments$cov[1:2, 1:2] + diag(0.1, 2L), moments$cov[1:2, 3L])
  expected <- drop(sweep(x, 2L, moments$center[1:2]) %*% slopes) + moments$center[[3L]]
  expect_close(predict(fit, x[1:5, ]), expected[1:5], 1e-10)
  expect_close(fitted(fit), expected[weights > 0], 1e-10)
  expect_close(expected_value(fit, function(y) y - y[1L], x[1:5, ]), expected[1:5] - y[1L], 1e-10)
  x[200001L, 2L] <- NA
  expect_refused(cme(x, y), "x\\[173334:260000, \\].* row 26668")
})

test_that("a large frame drops incomplete rows as a small one does", {
  withr::local_seed(3)
  data <- noisy_table(260000L)
  data$x[c(4L, 250000L)] <- NA
  fit <- given(y ~ x + g, data, na.action = na.exclude)
  expect_output(print(fit), "259,998 \\(2 dropped")
  expect_identical(which(is.na(fitted(fit))), c(4L, 250000L))
  expect_close(predict(fit, new), predict(given(y ~ x + g, na.omit(data)), new), 1e-10)
  expect_refused(given(y ~ x, data, na.action = na.fail), "missing values")
})

test_that("a tuned fit of many rows is calibrated, and the same from shards as from memory", {
  withr::local_seed(4)
  data <- noisy_table(300000L)
  control <- fit_control(max_pivots = 60)
  whole <- cme(y ~ x, data, control = control)
  source <- local_shards(cut_rows(data, c(2e5, 1e5)))
  parts <- cme(y ~ x, source, control = control)
  unlink(source$sources)
  expect_close(predict(parts, new, "quantile"), predict(whole, new, "quantile"), 1e-8)
  expect_close(predict(parts, new), sin(2 * new$x) + 1 / 3, 0.02)
  spread <- 0.2 + 0.1 * new$x^2
  excess <- predict(parts, new, "quantile") - sin(2 * new$x)
  expect_close(unname(2 * pnorm(excess / spread) + pnorm((excess - 1) / spread)) / 3,
               matrix(c(0.05, 0.25, 0.5, 0.75, 0.95), 3L, 5L, byrow = TRUE), 0.02)
  expect_output(print(summary(parts)), "300,000")
  for (type in c("fan", "density", "calibration", "tuning")) drawn_text(plot(parts, type))
  expect_refused(fitted(parts), "Shard 1", "shard")
})

test_that("a fit's size does not grow with the rows", {
  withr::local_seed(5)
  size <- function(n) {
    length(serialize(given(y ~ x, local_shards(cut_rows(noisy_table(n), c(n, n) / 2))), NULL))
  }
  expect_lt(size(200000L), 1.1 * size(12000L))
})

test_that("small shards are fitted as in memory, and then let go", {
  withr::local_seed(6)
  data <- noisy_table(2600L)
  data$x[5L] <- NA
  control <- fit_control(max_pivots = 60)
  whole <- cme(y ~ poly(g == "u", 1) + x, data, control = control, lambda = NULL)
  parts <- cme(y ~ poly(g == "u", 1) + x, local_shards(cut_rows(data, c(1300, 1300))),
               control = control)
  expect_close(predict(parts, new, "quantile"), predict(whole, new, "quantile"), 1e-8)
  pits <- lapply(list(parts = parts, whole = whole), residuals, "pit")
  expect_identical(is.na(pits$parts), is.na(pits$whole))
  expect_close(c(na.omit(pits$parts)), c(na.omit(pits$whole)), 1e-8)
  expect_output(print(parts), "2,599 \\(1 dropped")
})

test_that("levels are the union over shards, in order, however rare", {
  withr::local_seed(7)
  data <- noisy_table(30000L)
  data$class <- factor(ifelse(data$y > 0, "high", "low"), c("rare", "low", "high"), ordered = TRUE)
  data$class[29001L] <- "rare"
  data$g[29002L] <- "a"
  data <- data[order(data$g, decreasing = TRUE), ]
  chunks <- cut_rows(data, c(5000, 25000))
  chunks[[2L]] <- rev(chunks[[2L]])
  whole <- given(class ~ x * g, data)
  parts <- given(class ~ x * g, local_shards(chunks))
  expect_identical(predict(parts, new), predict(whole, new))
  expect_close(predict(parts, new, "prob"), predict(whole, new, "prob"), 1e-8)
  expect_close(expected_value(parts, as.integer, new), expected_value(whole, as.integer, new), 1e-8)
})

test_that("pivots find a region that the sample misses, even at a capped rank", {
  withr::local_seed(8)
  x <- rbind(matrix(runif(1600000L), ncol = 4L), 2 + normal_matrix(12L, 4L) / 50)
  x[c(1L, 400012L), ] <- c(5, -5) # The columns' extremes, which are always in the sample.
  y <- rep(c(0, 1, 0), c(400000L, 11L, 1L))
  fit <- cme(x, y, kernel_gaussian(0.4), lambda = 1e-7, control = fit_control(max_pivots = 200))
  expect_true(fit$solver$capped)
  expect_gt(predict(fit, rep(2, 4L)), 0.9)
})

test_that("subset and weights come from each shard", {
  withr::local_seed(9)
  data <- cbind(noisy_table(24000L), w = rpois(24000L, 2))
  limit <- 1.5
  fit_to <- function(data) {
    cme(y ~ x, data, subset = x < limit, weights = w, kernel_x = kernel_gaussian(1), lambda = 1e-3)
  }
  expect_close(predict(fit_to(local_shards(cut_rows(data, c(4000, 20000)))), new),
               predict(fit_to(data), new), 1e-8)
})

test_that("what depends on other rows, or needs them all, explains itself", {
  withr::local_seed(10)
  source <- local_shards(cut_rows(noisy_table(24000L), c(12000, 12000)))
  expect_refused(given(y ~ I(x - mean(x)), source), "depends on other rows")
  fit <- given(y ~ x, source)
  expect_refused(expected_value(fit, function(y) y > median(y), new), "depends on other rows")
  fit$control$max_memory <- 1e5
  expect_refused(fitted(fit), "all 24,000 rows of the shards", "memory")
  expect_refused(given(y ~ x, source, control = fit_control("dense", max_memory = 1e8)), "dense",
                 "memory")
})

test_that("a rare, heavy tail keeps its variance", {
  withr::local_seed(11)
  x <- runif(260000L)
  y <- 1000 * rexp(260000L) * (runif(260000L) < 0.003)
  fit <- cme(x, y, kernel_gaussian(100), lambda = 1)
  expect_close(predict(fit, 0.5, "variance") / var(y), 1, 0.15)
})

test_that("terms mean the same in every shard, however the rows are cut", {
  withr::local_seed(12)
  data <- cbind(noisy_table(400L), day = rep(1:4, each = 100L), id = sample(2000L, 400L))
  chunks <- c(split(data, data$day), list(data[0L, ]))
  chunks <- lapply(chunks, function(chunk) cbind(chunk, name = factor(letters[chunk$day])))
  source <- shards(chunks, identity)
  data <- do.call(rbind, chunks)
  lookup <- sqrt(1:2000)
  for (formula in c(y ~ poly(day, 2) + scale(x), y ~ as.integer(name), y ~ I(lookup[id] / 40))) {
    expect_close(predict(given(formula, source), data), predict(given(formula, data), data), 1e-8)
  }
  chunks[[1L]]$x[2L] <- NA
  expect_refused(given(y ~ replace(x, is.na(x), mean(x, na.rm = TRUE)), shards(chunks, identity)),
                 "depends on other rows")
  waits <- Map(function(count, unit) {
    data.frame(y = 1:9, wait = as.difftime(count * 1:9, units = unit))
  },
               c(1, 60), c("hours", "mins"))
  expect_identical(given(y ~ as.numeric(wait), shards(waits, identity))$range$max, 9)
  expect_refused(given(y ~ I(day - min(day)), source), "depends on other rows")
  expect_refused(cme(y ~ x, source, subset = day == max(day)), "depends on other rows")
  expect_refused(cme(y ~ x, source, subset = lookup), "must come from the shards")
  expect_refused(predict(given(y ~ x, data), source), "cannot be shards")
})
