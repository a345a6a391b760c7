# What fresh default fits answer, so that a change of formula or default is never an accident. These
# numbers are the package's own: after a deliberate change, replace those that it should move.

# Each entry is bounded relative to its own size. Tuning stops at a tolerance, so its results may
# move with the BLAS or the compiler by more than rounding.
expect_pinned <- function(object, expected, within = 1e-3) {
  expect_close(as.vector(object) / expected, rep(1, length(expected)), within)
}

curved_table <- function(n) {
  a <- runif(n, -2, 2)
  b <- rnorm(n)
  data.frame(a, b, y = 5 + sin(2 * a) + b / 2 + (0.2 + 0.1 * a^2) * rnorm(n))
}

new_inputs <- data.frame(a = c(-1.5, 0, 1), b = c(0.5, -1, 0))

# Choosing the delays is the slow part, so the tests of kedmd() share one fit, made on first use.
delayedAssign("cycle_fit", withr::with_seed(1, {
  kedmd(10 + stats::filter(rnorm(200L), c(1.3, -0.7), "recursive"))
}))

# The p-value is left out: it jumps when a resample passes the statistic.
test_summary <- function(test) {
  c(test$statistic, mean(test$null), sd(test$null))
}

test_that("cme() keeps its means", {
  withr::local_seed(1)
  fit <- cme(y ~ a + b, curved_table(200L))
  expect_pinned(predict(fit, new_inputs, raw = TRUE), c(4.8764, 4.3924, 5.9608))
  expect_pinned(risk(fit), 0.11363)
})

test_that("cme() keeps its predictive distribution", {
  withr::local_seed(1)
  fit <- cme(y ~ a + b, curved_table(200L))
  expect_pinned(predict(fit, new_inputs, "quantile", probs = c(0.05, 0.9)),
                c(4.2318, 3.8802, 5.4393, 5.4228, 4.8128, 6.3842))
  expect_pinned(predict(fit, new_inputs, "variance"), c(0.16479, 0.1004, 0.10534), 5e-3)
})

test_that("cme() keeps its raw class probabilities", {
  withr::local_seed(1)
  data <- curved_table(200L)
  data$class <- cut(data$y + rnorm(200L), c(-Inf, 4.5, 5.5, Inf))
  expect_pinned(predict(cme(class ~ a + b, data), new_inputs, "prob", raw = TRUE)[, 1:2],
                c(0.47935, 0.4683, 0.11469, 0.29578, 0.30119, 0.2793), 5e-3)
})

test_that("cme() keeps its means under weights", {
  withr::local_seed(1)
  data <- curved_table(200L)
  fit <- cme(data[c("a", "b")], data$y, weights = rexp(200L))
  expect_pinned(predict(fit, new_inputs, raw = TRUE), c(4.7534, 4.3438, 5.9817))
  expect_pinned(risk(fit), 0.089428)
})

test_that("cme() keeps its means at a given lambda", {
  withr::local_seed(1)
  fit <- cme(y ~ a + b, curved_table(200L), lambda = 0.01)
  expect_pinned(predict(fit, new_inputs), c(4.92, 4.4425, 5.886))
  expect_pinned(risk(fit), 0.14206)
})

test_that("cme() keeps its means on a stream", {
  withr::local_seed(1)
  # Shards are streamed past 10,000 rows if nothing is tuned, and otherwise only past 250,000.
  parts <- shards(cut_rows(curved_table(12000L), c(5000L, 4000L, 3000L)), identity)
  fit <- cme(y ~ a + b, parts, kernel_x = kernel_gaussian(1), lambda = 1e-3,
             control = fit_control(max_pivots = 60))
  expect_pinned(predict(fit, new_inputs), c(5.1262, 4.4958, 5.8934))
  expect_pinned(expected_value(fit, cos, new_inputs), c(0.29065, -0.16698, 0.91651))
})

test_that("kedmd() keeps its eigenvalues", {
  values <- eigenvalues(cycle_fit, 4)
  expect_pinned(c(Mod(values[c(2L, 4L)]), abs(Arg(values[2L]))), c(0.86009, 0.83946, 0.77295))
})

test_that("kedmd() keeps the intervals of its modes", {
  mode <- modes(cycle_fit, 1)
  corners <- c(mode$eigenvalue_lwr, mode$eigenvalue_upr)
  expect_pinned(c(Re(corners), Im(corners)), c(0.089544, 0.97705, 0.12299, 1.0258))
  expect_pinned(c(mode$period_lwr, mode$period_upr), c(4.2883, 24.472))
  expect_pinned(mode$residual, 0.51066)
})

test_that("kedmd() keeps its forecasts", {
  bands <- predict(cycle_fit, n.ahead = 4, interval = "prediction")
  expect_pinned(bands[, "fit"], c(9.8917, 9.8718, 9.9059, 9.9756))
  expect_pinned(bands[c(1L, 4L), c("lwr", "upr")], c(8.0203, 6.1257, 11.948, 13.813))
})

test_that("kedmd() keeps its simulated paths", {
  paths <- as.matrix(simulate(cycle_fit, 2000L, seed = 1, n.ahead = 3))
  # One path may jump to another residual under rounding, but their moments barely move.
  expect_pinned(rowMeans(paths), c(9.9249, 9.91, 9.917))
  expect_pinned(apply(paths, 1L, sd), c(1.0371, 1.6744, 1.9324), 2e-3)
})

test_that("mmd_test() keeps its statistic and null", {
  withr::local_seed(1)
  test <- mmd_test(normal_matrix(60L, 2L), normal_matrix(50L, 2L) + 0.5)
  expect_pinned(test_summary(test), c(3.838081, 1.135291, 0.9522729), 1e-5)
})

test_that("mmd_test() keeps its statistic and null for series", {
  withr::local_seed(1)
  test <- mmd_test(ts(ar_series(300L, 0.7)), ts(ar_series(250L, 0.7) + 0.5))
  expect_pinned(test_summary(test), c(3.425406, 1.133192, 0.9752099), 1e-5)
  # The combined evidence is free of the kernels' own scales.
  expect_pinned(test$components$statistic[1:2], c(0.02526841, 0.01360221), 1e-5)
})

test_that("hsic_test() keeps its statistic and null", {
  withr::local_seed(1)
  data <- curved_table(100L)
  test <- hsic_test(data$a, data$y)
  expect_pinned(test_summary(test), c(0.02754227, 0.001844212, 0.001295011), 1e-5)
})

test_that("hsic_test() keeps its statistic and null for series", {
  withr::local_seed(1)
  x <- ar_series(200L, 0.7)
  test <- hsic_test(ts(x), x / 2 + ar_series(200L, 0.7))
  expect_pinned(test_summary(test), c(0.007353188, 0.001724149, 0.00106493), 1e-5)
})

test_that("hsic_test() keeps its statistic and null given a third variable", {
  withr::local_seed(1)
  data <- curved_table(150L)
  test <- hsic_test(data$b, data$y, data$a)
  expect_pinned(test_summary(test), c(0.0091963, 0.0010302, 0.00040695))
  series <- hsic_test(ts(ar_series(150L, 0.9)), ar_series(150L, 0.9), data$a)
  expect_pinned(test_summary(series), c(0.00093123, 0.0040308, 0.0018768))
})

test_that("cme_test() keeps its statistic and null", {
  withr::local_seed(1)
  test <- cme_test(y ~ a, curved_table(200L), b > 0)
  expect_pinned(test_summary(test), c(0.0059166, 0.00035771, 0.00020848))
})

test_that("transition_test() keeps its statistic and null", {
  withr::local_seed(1)
  test <- transition_test(ar_series(150L, 0.9), ar_series(120L, 0.6))
  expect_pinned(test_summary(test), c(0.00054931, 0.00023661, 0.00015271))
})
