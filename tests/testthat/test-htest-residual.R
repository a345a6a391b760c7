test_that("the statistic and its bootstrap form are those of the matrix formulas", {
  withr::local_seed(1)
  x <- as_sample(rnorm(60L), "x")
  outputs <- normal_matrix(60L, 2L) + sin(x$values[, 1L])
  group <- cbind(rnorm(60L) + x$values[, 1L] > 0) + 0
  path <- trial_path(kernel_gaussian(1), x, new_rows(as_weights(NULL, 60L)),
                     operator_settings(0.01, TRUE, fit_control()), 1e-13, 60L)
  regressions <- lapply(list(y = outputs, z = group), function(values) {
    target <- known_targets(values)
    c(tune_regressions(path, list(target))[[1L]], list(target = target))
  })
  locate <- input_features(x)
  terms <- residual_terms(regressions, locate)

  leftover <- diag(60L) - plain_weights(plain_gaussian(x$values), plain_gaussian(x$values), 0.01,
                                        TRUE)
  near <- tcrossprod(leftover %*% group) * tcrossprod(locate(1:60))
  residuals <- leftover %*% outputs
  expect_close(sum(terms$total^2), sum(near * tcrossprod(residuals)), 1e-8)
  form <- leftover %*% near %*% t(leftover) * tcrossprod(residuals / sqrt(rowSums(leftover^2)))
  expect_close(crossprod(block_products(terms$terms, 1:60, 60L)), form, 1e-9)
  blocks <- rep(1:6, each = 10L)
  expect_close(crossprod(block_products(terms$terms, 1:60, 6L)),
               unname(rowsum(t(rowsum(form, blocks)), blocks)), 1e-8)
})
