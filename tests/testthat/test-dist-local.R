detail <- function(n) {
  x <- matrix(runif(2L * n), n)
  truth <- sin(50 * x[, 1L] * x[, 2L]) * cos(40 * x[, 2L]) + 3 * x[, 1L]
  list(x = x, truth = truth, y = truth + rnorm(n, sd = 0.15))
}

test_that("a row that is held out gets what a fit without it gives", {
  withr::local_seed(1)
  data <- detail(600L)
  kernel <- resolve_kernel(kernel_matern(), data$x)
  kernel[c("warp", "local")] <- list(list(NULL, NULL), list(stretch = 0.2, noise = 0.1))
  whole <- as_sample(data$x, "x")
  nystrom <- low_rank_nystrom(new_geometry(kernel, whole, TRUE), 0, 80L, fit_control())
  fit_on <- function(rows) {
    n <- length(rows)
    x <- rows_of(whole, rows)
    path <- new_path(nystrom, new_design(kernel, x, rep(1 / n, n), TRUE), new_rows(rep(1 / n, n)),
                     operator_settings(1e-4 / n, TRUE, fit_control()))
    path <- with_neighbours(path, kernel, x, seq_len(n), 1L)
    summary <- path_summary(path, kernel, x)
    site <- new_site(summary, x$values, y = data$y[rows], left_out = rep(1 / n, n))
    stage <- localise(regress_centred(path, list(data$y[rows]), list(NULL))[[1L]], path, site,
                      data$y[rows])
    stage$local$share <- 1
    list(stage = stage, summary = summary, held = stage_values(site, stage, data$y[rows]))
  }
  refits <- vapply(1:25, function(i) {
    rest <- fit_on(seq_len(600L)[-i])
    drop(stage_values(new_site(rest$summary, data$x[i, , drop = FALSE]), rest$stage))
  }, 0)
  # Not exactly, since the overlap of the two parts is estimated.
  expect_lt(sd(fit_on(1:600)$held[1:25] - refits), 0.04 * sd(data$y[1:25] - refits))
})

test_that("neighbours supply the detail that the factor cannot hold", {
  skip_on_cran()
  withr::local_seed(1)
  train <- detail(6000L)
  new <- detail(3000L)
  table <- data.frame(train$x, y = train$y)
  fit <- cme(y ~ ., table)
  expect_output(print(fit), "local part")
  p <- predict(fit, data.frame(new$x), interval = "prediction", level = 0.9)
  expect_lt(sd(p[, "fit"] - new$truth),
            sd(predict(fit, data.frame(new$x), raw = TRUE) - new$truth) / 2)
  expect_close(mean(new$y > p[, "lwr"] & new$y < p[, "upr"]), 0.9, 0.025)
  expect_close(score_predictions(fit)$rmse / sd(p[, "fit"] - new$y), 1, 0.06)
  pit <- residuals(fit, "pit")
  expect_identical(sum(is.na(pit)), fit$solver$rank)
  expect_close(mean(abs(pit - 0.5) < 0.45, na.rm = TRUE), 0.9, 0.02)
  expect_close(predict(update(fit, kernel_x = kernels(fit)$x), table[1:9, ]),
               predict(fit, table[1:9, ]), 0.01)
  expect_null(kernels(cme(train$x, train$x[, 1L] + rnorm(6000L)))$x$local)
})

test_that("groups that only neighbours can see are still held out whole", {
  skip_on_cran()
  withr::local_seed(1)
  make <- function(groups, size) {
    group <- rep(seq_len(groups), each = size)
    data <- data.frame(z = runif(groups)[group], w = runif(groups)[group], x = runif(length(group)))
    transform(data, y = x + z + rnorm(groups)[group] + rnorm(length(group), sd = 0.3))
  }
  new <- make(3000L, 1L)
  scores <- suppressWarnings(score_predictions(cme(y ~ ., make(1200L, 4L)), new))
  expect_lt(scores$rmse, 1.05 * sqrt(1.09))
  expect_close(scores$coverage_90, 0.9, 0.03)
})

test_that("the local part does not depend on the order of rows or levels", {
  skip_on_cran()
  withr::local_seed(1)
  data <- with(detail(1500L), data.frame(x, f = sample(letters[1:4], 1500L, TRUE), y))
  data$y <- data$y + (data$f == "b") * cos(30 * data$X1)
  fit <- cme(y ~ ., data)
  expect_false(is.null(kernels(fit)$x$local))
  turned <- transform(data, f = factor(f, c("c", "a", "d", "b")))[sample(1500L), ]
  expect_close(predict(cme(y ~ ., turned), data[1:50, ]), predict(fit, data[1:50, ]), 1e-5)
})
