test_that("moments are the weighted sums of features, and add over rows", {
  withr::local_seed(1)
  states <- as_sample(normal_matrix(9000L, 2L), "x")
  from <- sort(sample(8990L, 6000L))
  weights <- as_weights(runif(6000L), 6000L)
  design <- new_design(kernel_gaussian(2), states, weights, FALSE, from, from + 7L)
  nystrom <- low_rank_nystrom(design, 1e-4, 100L, fit_control())
  features <- t(backsolve(nystrom$upper, plain_gaussian(nystrom$points, states$values, 2),
                          transpose = TRUE))
  whole <- feature_moments(nystrom, design, fit_control())
  square <- crossprod(features[from, ], weights * features[from, ])
  expect_close(whole$square, square, 1e-12)
  expect_close(whole$cross, crossprod(weights * features[from, ], features[from + 7L, ]), 1e-12)
  expect_close(whole$sum, crossprod(features[from, ], weights), 1e-12)
  expect_close(whole$next_sum, crossprod(features[from + 7L, ], weights), 1e-12)

  part <- function(rows) {
    design[c("from", "to", "weights")] <- lapply(design[c("from", "to", "weights")], `[`, rows)
    feature_moments(nystrom, design, fit_control())
  }
  expect_equal(add_moments(part(1:1234), part(1235:6000)), whole, tolerance = 1e-12)
})

test_that("a fit over several chunks is the ridge regression on all rows", {
  withr::local_seed(1)
  x <- normal_matrix(2L * chunk_rows + 5L, 2L)
  y <- drop(x %*% c(1, -2)) + rnorm(nrow(x)) + 3
  centred <- scale(x, scale = FALSE)
  slopes <- solve(crossprod(centred) + diag(0.1 * nrow(x), 2L), crossprod(centred, y))
  fit <- cme(x, y, kernel_linear(), lambda = 0.1)
  expect_close(predict(fit, x[1:5, ]), drop(mean(y) + centred[1:5, ] %*% slopes), 1e-10)
  expect_lt(as.double(object.size(fit$operator)), 1e4)
})

test_that("long passes show progress only on request", {
  withr::local_options(cli.progress_show_after = 0, cli.progress_handlers_only = "logger")
  pass <- function(progress) {
    fold_chunks(2L * chunk_rows, length, `+`, "Counting", fit_control(progress = progress))
  }
  expect_output(pass(TRUE), "2/2")
  expect_silent(pass(FALSE))
})

test_that("every vector path and thread count gives the moments of several lags, in any order", {
  withr::local_seed(1)
  states <- as_sample(normal_matrix(2500L, 4L), "x")
  for (rank in c(1L, 7L, 33L, 265L)) {
    from <- if (rank == 33L) sample(2400L) else 1:2400
    to <- cbind(from + 1L, from + 90L)
    design <- new_design(kernel_gaussian(1), states, as_weights(runif(2400L), 2400L), FALSE, from,
                         to)
    nystrom <- low_rank_nystrom(design, 1e-6, rank, fit_control())
    features <- t(backsolve(nystrom$upper, plain_gaussian(nystrom$points, states$values),
                            transpose = TRUE))
    later <- cbind(features[to[, 1L], ], features[to[, 2L], ])
    sums <- function() feature_moments(nystrom, design, fit_control(), both_squares = TRUE)
    on_each_path(function() {
      moments <- sums()
      expect_close(moments$cross, crossprod(design$weights * features[from, ], later), 1e-12)
      expect_close(column_group(moments$next_square, 2L, rank),
                   crossprod(sqrt(design$weights) * features[to[, 2L], ]), 1e-12)
    })
  }
  design <- design_rows(design, rep(1:2400, 2L))
  expect_identical(with_threads(1L, sums()), with_threads(2L, sums()))
})
