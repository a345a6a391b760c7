test_that("fold risks are the errors of refits on the other folds", {
  withr::local_seed(1)
  x <- normal_matrix(60L, 2L)
  targets <- cbind(sin(x[, 1L]), x[, 2L]^2, x[, 1L]) + normal_matrix(60L, 3L) / 5
  p <- as_weights(runif(60L), 60L)
  folds <- row_folds(new_rows(group = 1:60, dependence = 1))
  for (center in c(TRUE, FALSE)) {
    design <- new_design(kernel_gaussian(1), as_sample(x, "x"), p, center)
    path <- fold_risks(complete_nystrom(design, fit_control()), design, folds,
                       structure(known_targets(targets), groups = c(1, 1, 2)),
                       operator_settings(NULL, center, fit_control()), by = 1)
    for (position in c(2L, 6L)) {
      errors <- Reduce(`+`, lapply(folds, function(out) {
        weights <- plain_weights(plain_gaussian(x[-out, ]), plain_gaussian(x[-out, ], x[out, ]),
                                 path$lambda[position], center, p[-out])
        colSums(p[out] * (targets[out, ] - weights %*% targets[-out, ])^2)
      }))
      expect_close(exp(path$risks[position, ]), c(sum(errors[1:2]), errors[3L]), 1e-9)
    }
  }
})

test_that("folds are blocks of time, long beside a state, and keep copies together", {
  time_folds <- function(group, dependence) {
    row_folds(new_rows(group = group, dependence = dependence))
  }
  lengths_of_blocks <- function(folds) {
    unlist(lapply(folds, function(rows) table(rows - seq_along(rows))))
  }
  expect_identical(sort(unlist(time_folds(1:1000, 1))), 1:1000)
  expect_true(all(lengths_of_blocks(time_folds(1:1000, 1)) == 40L))
  expect_true(all(lengths_of_blocks(time_folds(1:1000, 40)) == 200L))
  for (rows in time_folds(rep(1:100, 2L), 1)) expect_setequal(rows[rows > 100L] - 100L,
                                                              rows[rows <= 100L])
})
