test_that("scans find rare rows that the first candidates miss", {
  withr::local_seed(1)
  x <- runif(80000L)
  rare <- setdiff(seq_along(x), spread_rows(length(x), max_candidates))[c(5L, 65000L)]
  x[rare] <- c(40, -70)
  factor <- gram_factor(x, kernel_gaussian(0.5))
  expect_true(all(rare %in% factor$pivots))
  expect_lte(max(1 - rowSums(predict(factor)^2)), 1e-8)
})

test_that("a capped rank goes to the bulk, not to outliers", {
  withr::local_seed(1)
  x <- c(rnorm(5000L), 100 * seq_len(100L))
  factor <- gram_factor(x, kernel_gaussian(0.3), fit_control(max_pivots = 50))
  expect_lt(mean(1 - rowSums(predict(factor)[1:5000, ]^2)), 0.01)
})

test_that("a factor is refused only if the rank that it needs does not fit in memory", {
  control <- fit_control("low_rank", max_memory = 1e6)
  expect_true(gram_factor(quakes$depth, control = control)$converged)
  expect_refused(gram_factor(quakes, control = control), "Lower `max_pivots`", "memory")
})
