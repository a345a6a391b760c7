test_that("the two norms differ on three states as the closed form says", {
  states <- rep(c("a", "b", "c"), each = 3L)
  stay <- cme(states, states, kernel_delta(), lambda = 0)
  forget <- cme(states, rep(c("a", "b", "c"), 3L), kernel_delta(), lambda = 0)
  expect_close(operator_distance(stay, forget)^2, 2 / 3, 1e-12)
  expect_close(as.vector(operator_distance(stay, forget, norm = "operator"))^2, 1 / 3, 1e-12)
  expect_equal(operator_distance(stay, forget, c("b", NA), "pointwise")^2, c(2 / 3, NA))
})

test_that("distances are those of the weights, and the witness attains the operator norm", {
  withr::local_seed(1)
  x <- normal_matrix(50L, 2L)
  y <- cbind(x[, 1L], x[, 2L]^2) + normal_matrix(50L, 2L) / 3
  at <- seq(-1, 1, by = 0.25)
  for (center in c(TRUE, FALSE)) {
    fits <- lapply(1:2, function(j) {
      cme(x[, j], y[, j], kernel_gaussian(1), kernel_gaussian(0.7), 0.01, center = center)
    })
    weights <- lapply(1:2, function(j) {
      plain_weights(plain_gaussian(x[, j]), plain_gaussian(x[, j], at), 0.01, center)
    })
    gaps <- cbind(weights[[1L]], -weights[[2L]])
    products <- gaps %*% plain_gaussian(as.vector(y), h = 0.7) %*% t(gaps)
    distance <- function(norm) operator_distance(fits[[1L]], fits[[2L]], at, norm)
    expect_close(distance("pointwise"), sqrt(diag(products)), 1e-8)
    expect_close(distance("hilbert_schmidt"), sqrt(mean(diag(products))), 1e-8)
    largest <- distance("operator")
    expect_close(as.vector(largest), sqrt(eigen(products / 9)$values[1L]), 1e-8)
    expect_close(sqrt(mean((gaps %*% attr(largest, "witness")(as.vector(y)))^2)),
                 as.vector(largest), 1e-8)
  }
})

test_that("fits with different output kernels are compared under one, on their pooled inputs", {
  groups <- split(ToothGrowth, ToothGrowth$supp)
  fits <- lapply(groups, function(data) cme(len ~ dose, data))
  pooled <- resolve_kernel(kernel_gaussian(), ToothGrowth$len)
  expect_close(operator_distance(fits$OJ, fits$VC),
               operator_distance(fits$VC, fits$OJ, ToothGrowth, kernel = pooled), 1e-9)
  expect_identical(operator_distance(fits$OJ, fits$OJ), 0)
  expect_refused(operator_distance(cme(len ~ scale(dose), groups$OJ[-1L, ]),
                                   cme(len ~ scale(dose), groups$VC)), "Give `at`")
  expect_refused(operator_distance(fits$OJ, cars), "`b` must be a fit")
})

test_that("two transition operators are as far apart as the Gaussian formula says", {
  withr::local_seed(1)
  fits <- lapply(c(0.8, 0), function(slope) kedmd(ar_series(5000L, slope)))
  overlap <- function(gap, variance) exp(-gap^2 / (2 * (1 + variance))) / sqrt(1 + variance)
  expected <- sqrt(overlap(0, 0.72) + overlap(0, 2) - 2 * overlap(0.8 * c(-1, 0.5), 1.36))
  expect_close(operator_distance(fits[[1L]], fits[[2L]], c(-1, 0.5), "pointwise",
                                 kernel_gaussian(1)), expected, 0.05)
})
