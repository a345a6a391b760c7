test_that("the risks of related rows are those of refitting on each fold's training rows", {
  withr::local_seed(1)
  data <- cbind(schools(12L, 5L), week = sample(20L, 60L, TRUE))
  x <- as_sample(data$x, "x")
  y <- as_sample(data$y, "y")
  k <- plain_gaussian(data$x)
  design <- new_design(kernel_gaussian(1), x, rep(1 / 60, 60L), TRUE)
  settings <- operator_settings(0.01, TRUE, fit_control())
  for (relations in list(list(cluster = data$school), list(time = data$week),
                         list(cluster = data$school, time = data$week))) {
    rows <- related_rows(relations, design$weights, y, data$x)
    path <- new_path(complete_nystrom(design, settings$control), design, rows, settings)
    label <- rows$folds$label
    errors <- vapply(path$scored, function(i) {
      seen <- which(rows$folds$trains[label[i], label])
      if (!is.null(relations$cluster)) expect_false(data$school[i] %in% data$school[seen])
      if (!is.null(relations$time)) expect_lt(max(data$week[seen]), data$week[i])
      data$y[i] -
        sum(plain_weights(k[seen, seen], k[seen, i], 0.6 / length(seen), TRUE) * data$y[seen])
    }, 0)
    expect_close(tuning_table(path, list(known_targets(y$values)))$risk, mean(errors^2), 1e-8)
  }
})

test_that("the design effect is one plus the correlation times the other rows of a cluster", {
  withr::local_seed(1)
  cluster <- rep(1:4000, each = 5L)
  values <- cbind(rnorm(4000L)[cluster] + rnorm(20000L))
  expect_close(design_effect(values, rep(1 / 20000, 20000L), cluster), 3, 0.1)
})
