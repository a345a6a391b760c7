test_that("the gradient is that of the objective, and the risk that of refitting", {
  withr::local_seed(1)
  data <- data.frame(a = rnorm(40L), b = rnorm(40L), c = sample(c("u", "v", "w"), 40L, TRUE))
  x <- as_sample(data, "x")
  y <- as_sample(sin(data$a) + rnorm(40L, sd = 0.3), "y")
  weights <- as_weights(runif(40L), 40L)
  requested <- list(
    kernel_matern(), kernel_laplace(distance = "manhattan"),
    kernel_periodic(3, columns = "a") * kernel_imq(columns = 2:3) + 0.5 * kernel_linear("b")
  )
  for (kernel in requested) {
    for (settings in list(cme_settings(), cme_settings(lambda = 0.01, center = FALSE))) {
      problem <- cme_problem(list(x = x, y = y, weights = weights), settings)
      blocks <- tuning_blocks(x, problem, settings$center)
      free <- which(vapply(kernel_leaves(kernel), lacks_bandwidth, NA))
      search <- bandwidth_search(resolve_on(kernel, x), free, x, blocks, settings)
      at <- rnorm(5L + length(free), sd = 0.3)
      slopes <- vapply(seq_along(at), function(j) {
        value <- function(step) bandwidth_objective(search, replace(at, j, at[j] + step))$value
        (value(1e-5) - value(-1e-5)) / 2e-5
      }, 0)
      expect_close(unname(bandwidth_objective(search, at)$gradient), slopes, 1e-5)
    }
  }

  k <- plain_gaussian(data$a)
  refits <- vapply(1:40, function(i) {
    drop(plain_weights(k[-i, -i], k[-i, i], 0.3 / 39, TRUE) %*% y$values[-i])
  }, 0)
  problem <- list(targets = y$values, ridge = rep(0.3, 40L), weights = weights,
                  center = TRUE, lasts = integer())
  program <- compile_kernel(kernel_gaussian(1, "a"), x$columns)
  risk <- .Call(C_loo_gradient, program, 1L, x$values, list(problem), gradient_scratch(40L, 1L))[1L]
  expect_close(risk, sum(weights * (y$values - refits)^2), 1e-12)
})

test_that("risks and slopes are those of the plain formula at every block size and path", {
  withr::local_seed(1)
  plain_risk <- function(x, targets, bandwidth, ridge) {
    precision <- solve(exp(-as.matrix(dist(x / bandwidth))^2 / 2) + diag(ridge, length(x)))
    sum((precision %*% targets / diag(precision))^2)
  }
  slope <- function(f) (f(exp(1e-5)) - f(exp(-1e-5))) / 2e-5
  for (n in c(8L, 13L, 16L, 17L, 33L, 64L, 65L, 130L)) {
    x <- rnorm(n)
    targets <- matrix(rnorm(40L * n), n)
    expected <- c(plain_risk(x, targets, 1, 0.3),
                  slope(function(by) plain_risk(x, targets, 1, 0.3 * by)),
                  slope(function(by) plain_risk(x, targets, by, 0.3)))
    problem <- list(targets = targets, ridge = rep(0.3, n), weights = rep(1, n), center = FALSE,
                    lasts = integer())
    program <- compile_kernel(kernel_gaussian(1), as_sample(x, "x")$columns)
    scratch <- gradient_scratch(n, 1L)
    on_each_path(function() {
      found <- .Call(C_loo_gradient, program, 1L, x, list(problem, problem), scratch)
      expect_close(found / expected[1L], matrix(expected / expected[1L], 3L, 2L), 1e-8)
    })
  }
})

test_that("with clusters, the risk is that of refitting without each, and has those slopes", {
  withr::local_seed(1)
  for (sizes in list(c(1L, 3L, 8L), c(70L, 1L, 17L, 42L))) {
    cluster <- rep(seq_along(sizes), sizes)
    n <- length(cluster)
    x <- rnorm(n)
    targets <- normal_matrix(n, 3L)
    weights <- runif(n)
    plain_risk <- function(bandwidth, ridge) {
      k <- plain_gaussian(x / bandwidth)
      sum(vapply(split(seq_len(n), cluster), function(out) {
        own <- plain_weights(k[-out, -out], k[-out, out], ridge / (n - length(out)), TRUE)
        sum(weights[out] * (targets[out, ] - own %*% targets[-out, ])^2)
      }, 0))
    }
    slope <- function(f) (f(exp(1e-5)) - f(exp(-1e-5))) / 2e-5
    expected <- c(plain_risk(1, 0.3), slope(function(by) plain_risk(1, 0.3 * by)),
                  slope(function(by) plain_risk(by, 0.3)))
    problem <- list(targets = targets, ridge = rep(0.3, n), weights = weights, center = TRUE,
                    lasts = cumsum(sizes))
    program <- compile_kernel(kernel_gaussian(1), as_sample(x, "x")$columns)
    on_each_path(function() {
      found <- .Call(C_loo_gradient, program, 1L, x, list(problem), gradient_scratch(n, 1L))
      expect_close(drop(found) / expected[1L], expected / expected[1L], 1e-7)
    })
  }
})

test_that("useless columns get wide bandwidths, and the fit gains", {
  withr::local_seed(1)
  x <- matrix(runif(1400L * 6L), ncol = 6L)
  truth <- sin(6 * x[, 1L]) * x[, 2L]
  y <- truth + rnorm(1400L, sd = 0.1)
  tuned <- cme(x[1:400, ], y[1:400])
  bandwidths <- kernels(tuned)$x$bandwidth
  expect_gt(min(bandwidths[3:6]), 3 * bandwidths[1L])
  fixed <- cme(x[1:400, ], y[1:400], resolve_kernel(kernel_matern(), x[1:400, ]))
  error <- function(fit) mean((predict(fit, x[-(1:400), ]) - truth[-(1:400)])^2)
  expect_lt(error(tuned), error(fixed) / 2)
})

test_that("given bandwidths and lambda are left as given", {
  kernel <- kernel_gaussian(3, "Girth") * kernel_matern(columns = "Height")
  fit <- cme(Volume ~ ., trees, kernel_x = kernel, lambda = 0.02)
  expect_identical(kernels(fit)$x$parts[[1L]], kernel$parts[[1L]])
  expect_identical(fit$lambda, 0.02)
  expect_identical(predict(fit), predict(update(fit, kernel_x = kernels(fit)$x)))
})

test_that("a large sample finds structure that is too fine for a subsample", {
  skip_on_cran()
  withr::local_seed(1)
  x <- runif(30000L)
  y <- sin(120 * x) + rnorm(30000L, sd = 3)
  fit <- cme(x, y, kernel_gaussian())
  expect_lt(mean((predict(fit) - sin(120 * x))^2), 0.05)
})
