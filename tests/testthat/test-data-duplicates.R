test_that("stacked or resampled data do not make tuning interpolate", {
  withr::local_seed(1)
  x <- normal_matrix(150L, 2L)
  y <- x[, 1L] + rnorm(150L)
  single <- cme(x, y, kernel_gaussian(1), kernel_gaussian(1))
  stacked <- cme(rbind(x, x), c(y, y), kernel_gaussian(1), kernel_gaussian(1))
  expect_equal(stacked$tuning[1:30, ], single$tuning[1:30, ], tolerance = 1e-7)

  error <- function(fit) mean((fitted(fit) - x[rows, 1L])^2)
  rows <- sample(150L, replace = TRUE)
  expect_lt(error(cme(x[rows, ], y[rows])), 0.25)
  expect_gt(error(cme(x[rows, ], y[rows], lambda = 1e-9)), 0.5)
})

test_that("rounded data stacked on themselves keep their lambda", {
  withr::local_seed(1)
  x <- round(rnorm(150L), 1L)
  y <- round(sin(2 * x) + rnorm(150L, sd = 0.5), 1L)
  lambda <- function(times) cme(rep(x, times), rep(y, times), kernel_matern(1))$lambda
  expect_equal(c(lambda(2L), lambda(7L)), rep(lambda(1L), 2L), tolerance = 1e-8)
})

test_that("rows of discrete data that are equal by chance are not copies", {
  withr::local_seed(1)
  x <- sample(30L, 3000L, replace = TRUE)
  chance <- ifelse(x %% 2L == 0L, 0.8, 0.2)
  y <- runif(3000L) < chance
  fit <- cme(x, y, control = fit_control("low_rank"))
  expect_lt(sqrt(mean((predict(fit) - chance)^2)), 0.06)
})

test_that("a table of counts is fitted like its expanded rows", {
  table <- as.data.frame(UCBAdmissions)
  weighted <- cme(Admit ~ Gender + Dept, table, weights = Freq)
  expanded <- cme(Admit ~ Gender + Dept, table[rep(1:24, table$Freq), ])
  expect_close(predict(weighted, table, "prob"), predict(expanded, table, "prob"), 0.03)
})

test_that("stacking changes neither leave-one-out results nor the support", {
  withr::local_seed(1)
  for (n in c(8L, 40L)) {
    x <- runif(n)
    y <- x + rnorm(n, sd = 0.3)
    fit <- function(times) cme(rep(x, times), rep(y, times), kernel_matern(1), kernel_gaussian(1))
    expect_close(residuals(fit(5L), "loo")[seq_len(n)], residuals(fit(1L), "loo"), 1e-7)
    expect_false(any(unlist(simulate(fit(5L))) %in% y))
  }
})
