test_that("evidence and posterior are those of a Gaussian linear model", {
  withr::local_seed(1)
  x <- matrix(rnorm(60L, 1), 20L)
  y <- drop(x %*% c(1, 0, -1)) + 0.5 + rnorm(20L)
  spectrum <- evidence_spectrum(crossprod(cbind(1, x, y)), 3L)
  for (prior in c(0, 0.3)) {
    logs <- vapply(evidence_ridges, function(ridge) {
      root <- chol(diag(20L) + prior^2 + tcrossprod(x) / ridge)
      -10 * log(mean(backsolve(root, y, transpose = TRUE)^2)) - sum(log(diag(root)))
    }, 0)
    expect_close(ridge_evidence(spectrum, prior)[[1L]]$score, log(mean(exp(logs))), 1e-6)
  }
  at_one_ridge <- list(intercept_sd = 0.3, filtered = function() cbind(1 / (spectrum$values + 2)))
  coefficients <- posterior_coefficients(spectrum, at_one_ridge, diag(5L))
  covariance <- solve(crossprod(cbind(1, x)) + diag(c(1 / 0.09, 2, 2, 2)))
  expect_close(coefficients[, 1L], drop(covariance %*% crossprod(cbind(1, x), y)), 1e-10)
  expect_close(tcrossprod(coefficients[, -1L]), covariance, 1e-10)
})
