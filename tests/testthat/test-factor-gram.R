test_that("the factor reproduces the Gram matrix to its tolerance", {
  withr::local_seed(1)
  x <- normal_matrix(700L, 2L)
  for (solver in c("dense", "low_rank")) {
    for (tol in c(1e-3, 1e-10)) {
      factor <- gram_factor(x, kernel_gaussian(1), fit_control(solver, tol))
      error <- plain_gaussian(x) - tcrossprod(as.matrix(factor))
      expect_lte(max(abs(error)), tol)
      expect_close(factor$error, max(diag(error)), 1e-13)
      expect_true(factor$converged)
      expect_lt(factor$rank, 350L)
      corner <- factor$features[factor$pivots, ]
      expect_lte(max(abs(corner[upper.tri(corner)])), 1e-8)
    }
  }
})

test_that("predict() gives the features of new points", {
  factor <- gram_factor(faithful, kernel_gaussian(c(1, 10)), fit_control(tol = 1e-12))
  new <- faithful[1:5, ] + 0.05
  expect_close(tcrossprod(predict(factor, new[2:1]), predict(factor)),
               plain_gaussian(new, faithful, c(1, 10)), 1e-9)
  new[2L, 1L] <- NA
  expect_identical(is.na(predict(factor, new)[, 1L]), 1:5 == 2L)
})

test_that("the rank is that of the data", {
  expect_identical(gram_factor(rep(c(1, 2, 5), length.out = 100L))$rank, 3L)
  expect_identical(gram_factor(trees, kernel_linear())$rank, 3L)
  expect_identical(dim(predict(gram_factor(numeric(5L), kernel_linear()), 1:2)), c(2L, 0L))
})

test_that("a capped factor says what error is left", {
  factor <- gram_factor(quakes, control = fit_control(max_pivots = 20))
  expect_identical(factor$rank, 20L)
  expect_false(factor$converged)
  expect_close(factor$error, max(1 - rowSums(predict(factor)^2)), 1e-14)
  expect_output(print(factor), "rank 20 \\(capped by max_pivots\\), largest kernel error")
  expect_true("Rank" %in% drawn_text(plot(factor)))
})
