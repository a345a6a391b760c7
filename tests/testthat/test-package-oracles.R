# E exp(-(u + e)^2 / (2 s^2)) for e ~ N(0, v).
smoothed_gaussian <- function(u, v, s) {
  exp(-u^2 / (2 * (s^2 + v))) / sqrt(1 + v / s^2)
}

# X ~ N(0, 1) and Y | x ~ N(a x, q), with bandwidths of 1.
linear_gaussian <- function(n, a, q, lambda, ...) {
  x <- rnorm(n)
  y <- a * x + sqrt(q) * rnorm(n)
  cme(x, y, kernel_gaussian(1), kernel_gaussian(1), lambda, ...)
}

# The fit's errors at the nodes of a fine grid, as a weighted Gram matrix: its trace is the excess
# risk, and its top eigenvalue the squared error in operator norm.
error_gram <- function(fit, a, q) {
  nodes <- seq(-6, 6, by = 0.1)
  y <- fit$response
  w <- suppressWarnings(predict(fit, nodes, "weights"))
  mixed <- w %*% smoothed_gaussian(outer(y, a * nodes, `-`), q, 1)
  errors <- w %*% plain_gaussian(y) %*% t(w) - mixed - t(mixed) +
    smoothed_gaussian(a * outer(nodes, nodes, `-`), 2 * q, 1)
  errors * tcrossprod(sqrt(0.1 * dnorm(nodes)))
}

test_that("the linear Gaussian embedding converges to its closed form", {
  withr::local_seed(1)
  excess <- vapply(c(100L, 1600L), function(n) {
    mean(replicate(4L, sum(diag(error_gram(linear_gaussian(n, 0.8, 0.36, 1 / n), 0.8, 0.36)))))
  }, 0)
  expect_lt(excess[2L], excess[1L] / 4)

  fit <- linear_gaussian(20000L, 0.8, 0.36, 1e-4)
  at <- seq(-2, 2, by = 0.5)
  expect_close(predict(embedding(fit, 0.5), at), smoothed_gaussian(at - 0.4, 0.36, 1), 0.015)
  expect_close(predict(fit, c(-1, 1), "quantile", probs = c(0.1, 0.5, 0.9)),
               outer(c(-0.8, 0.8), 0.6 * qnorm(c(0.1, 0.5, 0.9)), `+`), 0.06)
})

test_that("the risk is the irreducible part plus the closed form of the excess", {
  withr::local_seed(1)
  fit <- linear_gaussian(60L, 0.8, 0.36, 0.05, center = FALSE)
  x <- rnorm(1e5)
  measured <- suppressWarnings(risk(fit, x, 0.8 * x + 0.6 * rnorm(1e5)))
  expected <- 1 - smoothed_gaussian(0, 0.72, 1) + sum(diag(error_gram(fit, 0.8, 0.36)))
  expect_close(measured, expected, 0.004) # five standard errors
})

test_that("the identity, which is not compact, is still approached in operator norm", {
  withr::local_seed(1)
  error <- function(n) {
    mean(replicate(5L, sqrt(norm(error_gram(linear_gaussian(n, 1, 0, 0.01 / n), 1, 0), "2"))))
  }
  errors <- vapply(c(25L, 400L), error, 0)
  expect_lt(errors[2L], min(errors[1L] / 2, 0.03))
})

test_that("the covariance operator of a normal sample has its geometric spectrum", {
  ratio <- 2 / (3 + sqrt(5))
  values <- (1 - ratio) * ratio^(0:60)
  x <- seq(-8, 8, by = 0.05)
  fit <- cme(x, x, kernel_gaussian(1), lambda = 1e-3, center = FALSE, weights = dnorm(x))
  expect_close(summary(fit)$df, sum(values / (values + 1e-3)), 1e-8)
})

test_that("a finite chain gives its regularised frequencies, and the Brier score as its risk", {
  withr::local_seed(1)
  from <- sample(c("a", "b", "c"), 200L, TRUE, c(0.5, 0.3, 0.2))
  to <- ifelse(runif(200L) < 0.6, from, sample(c("a", "b", "c"), 200L, TRUE))
  counts <- unname(unclass(table(from, to)))
  shrunk <- counts / (rowSums(counts) + 200 * 0.05)
  centred <- shrunk + outer(1 - rowSums(shrunk), colSums(shrunk) / sum(shrunk))
  fit <- function(center) cme(from, to, kernel_delta(), lambda = 0.05, center = center)
  expect_close(predict(fit(FALSE), c("a", "b", "c"), "mean"), shrunk, 1e-12)
  expect_close(predict(fit(TRUE), c("a", "b", "c"), "prob"), centred, 1e-12)
  errors <- diag(3L)[match(to, letters), ] - centred[match(from, letters), ]
  expect_close(risk(fit(TRUE)), mean(rowSums(errors^2)), 1e-12)
})

test_that("the distance between two normal distributions has its closed form", {
  grid <- seq(-12, 12, by = 0.05)
  normal <- function(mean, sd) kme(grid, kernel_gaussian(1), dnorm(grid, mean, sd))
  expected <- smoothed_gaussian(0, 2, 1) + smoothed_gaussian(0, 4.5, 1) -
    2 * smoothed_gaussian(0.7, 3.25, 1)
  expect_close(mmd(normal(0, 1), normal(0.7, 1.5))^2, expected, 1e-12)
})

test_that("independent variables give the marginal distribution", {
  withr::local_seed(1)
  levels <- c(0.05, 0.25, 0.5, 0.75, 0.95)
  y <- rgamma(800L, 2)
  x <- normal_matrix(800L, 2L)
  fit <- cme(x, y)
  # The mean error, on the scale of levels, is within the marginal distribution's own sampling
  # error.
  errors <- ecdf(y)(predict(fit, x, "quantile", probs = levels)) - rep(levels, each = 800L)
  expect_lt(mean(abs(errors)), 0.5 / sqrt(800))

  design <- expand.grid(x = c(0, 1, 2.5), y = c(1.5, 4.5, 9.5, 10.5))
  exact <- cme(y ~ x, design, kernel_x = kernel_gaussian(1), lambda = 0.1)
  expect_close(expected_value(exact, function(y) outer(y, c(1, 2, 5, 10, 11), `<=`), c(0.3, 2)),
               rbind(0:4, 0:4) / 4, 1e-12)
})

test_that("reduced ranks attain the least error that their rank allows", {
  grid <- expand.grid(x = seq(-6, 6, by = 0.5), noise = seq(-5, 5, by = 0.5))
  rho <- 0.64 / 1.72
  ratio <- 2 * rho / (1 + 2 * rho + sqrt(1 + 4 * rho))
  for (rank in 1:3) {
    fit <- cme(grid$x, 0.8 * grid$x + 0.6 * grid$noise, kernel_gaussian(1), kernel_gaussian(1),
               1e-9,
               rank = rank, rank_method = "reduced", center = FALSE,
               weights = dnorm(grid$x) * dnorm(grid$noise))
    expect_close(norm(error_gram(fit, 0.8, 0.36), "2"),
                 smoothed_gaussian(0, 0.72, 1) * (1 - ratio) * ratio^rank, 1e-6)
  }
})

test_that("the regression bound is attained on two states", {
  chain <- function(weights) {
    cme(c("a", "b", "a", "b"), c("a", "a", "b", "b"), kernel_delta(), lambda = 0, weights = weights)
  }
  for (norm in c("operator", "hilbert_schmidt")) {
    distance <- operator_distance(chain(c(9, 3, 1, 7)), chain(rep(1, 4L)), c("a", "b"), norm)
    expect_close(as.vector(distance)^2, 0.4^2 + 0.2^2, 1e-12)
  }
})

test_that("the covariance operator moves a feature by its closed form", {
  x <- seq(-8, 8, by = 0.1)
  image <- 0.1 * dnorm(x) * gram(x, 0, kernel_gaussian(1))
  expect_close(sum(image * gram_product(x, v = image, kernel = kernel_gaussian(1))), 2^-1.5, 1e-12)
})

test_that("explicit features give the closed form of the operator", {
  withr::local_seed(1)
  x <- rnorm(50L)
  y <- x + rnorm(50L)
  features <- function(x) cbind(1, sqrt(2) * x, x^2)
  operator <- solve(crossprod(features(x)) / 50 + diag(0.1, 3L),
                    crossprod(features(x), features(y)) / 50)
  fit <- cme(x, y, kernel_polynomial(2), kernel_polynomial(2), 0.1, center = FALSE)
  expect_close(expected_value(fit, features, -1:1), features(-1:1) %*% operator, 1e-10)
  expect_close(predict(embedding(fit, 1), -1:1),
               drop(features(-1:1) %*% t(features(1) %*% operator)),
               1e-10)
})

test_that("each assumption licenses its formula", {
  x <- seq(-8, 10, by = 0.1)
  fitted_by <- function(truth, center) {
    fitted(cme(x, truth, kernel_linear(), lambda = 0, center = center, weights = dnorm(x, 1)))
  }
  expect_close(fitted_by(2 * x, FALSE), 2 * x, 1e-10)
  expect_close(fitted_by(3 + 2 * x, TRUE), 3 + 2 * x, 1e-10)
  # Otherwise they are the projections, under N(1, 1), on lines and on lines through the origin.
  expect_close(fitted_by(3 + 2 * x, FALSE), 3.5 * x, 1e-10)
  expect_close(fitted_by(x^2, TRUE), 2 * x, 1e-10)
})
