test_that("eigenfunctions solve the eigenproblem at new points, and are normalised", {
  states <- embed(log(as.numeric(lynx)), 2)
  x <- states[-113L, ]
  y <- states[-1L, ]
  new <- x[1:9, ] + 0.1
  p <- rep(1:2, 56L) / 168
  for (control in solvers) {
    for (center in c(TRUE, FALSE)) {
      fit <- kedmd(states, kernel = kernel_gaussian(1), lambda = 1e-3, center = center, weights = p,
                   control = control)
      weights <- plain_weights(plain_gaussian(x), plain_gaussian(x, new), 1e-3, center, p)
      expect_close(weights %*% eigenfunctions(fit, y, 6),
                   eigenfunctions(fit, new, 6) %*% diag(eigenvalues(fit, 6)), 1e-8)

      training <- eigenfunctions(fit, k = 6)
      expect_close(training, eigenfunctions(fit, x, 6), 1e-12)
      expect_close(colSums(p * Mod(training)^2), rep(1, 6L), 1e-12)
      largest <- apply(training, 2L, function(values) values[which.max(Mod(values))])
      expect_close(largest, Mod(largest), 1e-12)
    }
  }
})

test_that("an Ornstein-Uhlenbeck process gives its eigenvalues and Hermite polynomials", {
  withr::local_seed(1)
  x <- ar_series(20000L, 0.8)
  fit <- kedmd(x)
  # Four standard errors at this length.
  expect_close(eigenvalues(fit, 3), 0.8^(0:2) + 0i, 0.04)
  grid <- seq(-2, 2, by = 0.1)
  functions <- Re(eigenfunctions(fit, grid, 3))
  expect_close(functions[, 1L], rep(1, 41L), 1e-12)
  expect_gt(abs(cor(functions[, 2L], grid)), 0.995)
  expect_gt(abs(cor(functions[, 3L], grid^2 - 1)), 0.99)
})

test_that("new data are a trajectory, or states", {
  z <- log(as.numeric(lynx))
  fit <- kedmd(z, delays = 3, differences = 1)
  along <- eigenfunctions(fit, z, 2)
  expect_identical(which(is.na(along[, 2L])), 1:3)
  expect_close(along[4:113, ], eigenfunctions(fit, k = 2), 1e-10)
  expect_close(along[4:114, ], eigenfunctions(fit, embed(diff(z), 3), 2), 1e-10)
})

test_that("two chains that never meet have a second eigenvalue 1, with a finite eigenfunction", {
  fit <- kedmd(list(rep(c("a", "b", "b"), 9L), rep(c("c", "d", "d"), 9L)), lambda = 0)
  expect_close(eigenvalues(fit, 2), c(1, 1) + 0i, 1e-12)
  sides <- eigenfunctions(fit, c("a", "b", "c", "d"), 2)[, 2L]
  expect_close(sides / sides[1L], c(1, 1, -1, -1) + 0i, 1e-10)
  expect_refused(eigenfunctions(fit, "e"), "level")
})

test_that("k is a count, capped by the rank", {
  fit <- kedmd(rep(c("a", "b"), 9L))
  expect_length(eigenvalues(fit, 100), 2L)
  expect_refused(eigenvalues(fit, 0), "`k`")
  expect_refused(eigenfunctions(cars), "`object` must be a fit from kedmd")
})

test_that("Perron-Frobenius eigenfunctions are the left eigenvectors, dual to the Koopman ones", {
  states <- embed(log(as.numeric(lynx)), 2)
  p <- rep(1:2, 56L) / 168
  for (center in c(TRUE, FALSE)) {
    fit <- kedmd(states, kernel = kernel_gaussian(1), lambda = 1e-3, center = center, weights = p)
    measures <- t(p * eigenfunctions(fit, k = 6, operator = "perron_frobenius"))
    values <- diag(eigenvalues(fit, 6))
    transition <- plain_transition(states[-113L, ], states[-1L, ], 1, 1e-3, center, p)
    expect_close(measures %*% transition, values %*% measures, 1e-9)
    expect_close(measures %*% eigenfunctions(fit, states[-1L, ], 6), values, 1e-9)
  }
})

test_that("repeated eigenvalues still get dual eigenfunctions", {
  cycles <- list(rep(c("a", "b", "c"), 9L), rep(c("d", "e", "f"), 7L))
  fit <- kedmd(cycles, lambda = 0)
  densities <- eigenfunctions(fit, operator = "perron_frobenius")
  expect_close(crossprod(densities, eigenfunctions(fit)) / nobs(fit), diag(6L) + 0i, 1e-3)
})

test_that("a fit of format 1 gives its eigenfunctions", {
  saved <- readRDS(test_path("fixtures", "format-1.rds"))$saved
  for (fit in saved[c("wells", "sharded_series")]) {
    expect_identical(eigenfunctions(fit, 1, k = 2), eigenfunctions(migrate(fit), 1, k = 2))
  }
})
