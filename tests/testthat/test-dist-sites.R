test_that("held-out and new rows get the variance of a Gaussian process", {
  withr::local_seed(1)
  x <- normal_matrix(40L, 2L)
  sample <- as_sample(x, "x")
  kernel <- resolve_on(kernel_gaussian(1), sample)
  path <- trial_path(kernel, sample, new_rows(as_weights(NULL, 40L)),
                     operator_settings(0.01, FALSE, fit_control()), 1e-13, 40L)
  summary <- path_summary(path, kernel, sample)
  plain <- function(train, new) {
    cross <- plain_gaussian(train, new)
    (1 - colSums(cross * solve(plain_gaussian(train) + diag(0.4, nrow(train)), cross))) / 0.4
  }
  held <- new_site(summary, x, y = numeric(40L), left_out = rep(1 / 40, 40L))
  expect_close(posterior_variance(held, list(position = 1L)),
               vapply(1:40, function(i) plain(x[-i, ], x[i, , drop = FALSE]), 0), 1e-8)
  new <- 1.5 * normal_matrix(30L, 2L)
  expect_close(posterior_variance(new_site(summary, new), list(position = 1L)) / plain(x, new),
               rep(1, 30L), 0.05)
})

test_that("without noise, intervals hold their level where half of the rows are pivots", {
  skip_on_cran()
  withr::local_seed(1)
  make <- function(n) transform(data.frame(matrix(runif(4L * n), n)), y = sin(3 * X1) + X2 * X3^2)
  covered <- replicate(3L, {
    suppressWarnings(score_predictions(cme(y ~ ., make(1000L)), make(3000L)))$coverage_90
  })
  expect_close(covered, rep(0.905, 3L), 0.055)
})
