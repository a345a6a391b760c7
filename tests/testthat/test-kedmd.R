test_that("eigenvalues on lynx match deeptime's", {
  pair <- function(real, imaginary) complex(real = real, imaginary = c(1, -1) * imaginary)
  expected <- c(0.9949964679, pair(0.7452155236, 0.5525561146), pair(0.2593377599, 0.6965622232))
  for (control in c(solvers, list(fit_control()))) {
    fit <- function(...) {
      kedmd(..., kernel = kernel_gaussian(1.5), lambda = 1e-3, center = FALSE, control = control)
    }
    expect_close(eigenvalues(fit(embed(log(as.numeric(lynx)), 3)), 5), expected, 1e-8)
    expect_close(eigenvalues(fit(log(lynx), delays = 3), 5), expected, 1e-8)
  }
})

test_that("eigenvalues are those of the dual transition matrix", {
  withr::local_seed(1)
  x <- normal_matrix(120L, 2L)
  y <- x %*% rbind(c(0.7, 0.4), c(-0.4, 0.7)) + normal_matrix(120L, 2L) / 3
  p <- runif(120L)
  for (control in solvers) {
    for (center in c(TRUE, FALSE)) {
      fit <- kedmd(x, y, kernel = kernel_gaussian(1), lambda = 1e-3, center = center, weights = p,
                   control = control)
      expect_close(eigenvalues(fit, 8),
                   leading_eigenvalues(plain_transition(x, y, 1, 1e-3, center, p), 8L), 1e-9)
    }
  }
})

test_that("the default low-rank fit matches the dense one", {
  withr::local_seed(1)
  x <- cbind(ar_series(1500L, 0.9), ar_series(1500L, 0.7))
  fit <- function(...) kedmd(x, kernel = kernel_gaussian(1.5), lambda = 1e-5, ...)
  expect_identical(fit()$solver$name, "low_rank")
  expect_close(eigenvalues(fit(), 6), eigenvalues(fit(control = solvers$dense), 6), 1e-6)
})

test_that("a finite chain gives its regularised transition frequencies", {
  withr::local_seed(1)
  chain <- factor(cumsum(rbinom(500L, 1L, 0.3)) %% 3)
  counts <- unclass(table(chain[-500L], chain[-1L]))
  ridge <- 499 * 0.01
  shrunk <- counts / (rowSums(counts) + ridge)
  pooled <- colSums(shrunk) / sum(shrunk)
  centred <- shrunk + outer(ridge / (rowSums(counts) + ridge), pooled)
  expect_close(eigenvalues(kedmd(chain, lambda = 0.01)), leading_eigenvalues(centred, 3L), 1e-12)
  expect_close(eigenvalues(kedmd(chain, lambda = 0.01, center = FALSE)),
               leading_eigenvalues(shrunk, 3L), 1e-12)
  expect_close(eigenvalues(kedmd(chain)), leading_eigenvalues(counts / rowSums(counts), 3L), 0.02)
})

test_that("linear dynamics give their exact eigenvalues", {
  fit <- function(x, ...) kedmd(x, ..., kernel = kernel_linear(), lambda = 1e-14)
  wave <- cos(0.3 * 1:200)
  expect_close(eigenvalues(fit(wave, delays = 2)), exp(c(0, 0.3i, -0.3i)), 1e-10)
  expect_close(eigenvalues(fit(wave, delays = 2, lag = 3, center = FALSE)), exp(c(0.9i, -0.9i)),
               1e-10)
  expect_close(eigenvalues(fit(0.5^(0:20))), c(1, 0.5) + 0i, 1e-10)
  expect_close(eigenvalues(fit(1.1^(0:20))), c(1.1, 1) + 0i, 1e-10)
})

test_that("lambda = 0 with repeated pairs gives the same spectrum as without", {
  x <- c(0, 1.5, 3, 4.5, 6)
  y <- c(1.4, 3.2, 4.4, 5.5, 0.3)
  expected <- leading_eigenvalues(plain_transition(x, y, 1, 0, FALSE), 5L)
  for (control in solvers) {
    fit <- kedmd(rep(x, 4L), rep(y, 4L), kernel = kernel_gaussian(1), lambda = 0, center = FALSE,
                 control = control)
    expect_close(eigenvalues(fit), expected, 1e-10)
  }
})

test_that("a constant series has only the stationary mode", {
  fit <- kedmd(ts(rep(2, 30L)))
  expect_identical(eigenvalues(fit), 1 + 0i)
  expect_identical(eigenfunctions(fit, 2), matrix(1 + 0i))
})

test_that("bad arguments are refused by name", {
  expect_refused(kedmd(lynx, lag = 0), "`lag`")
  expect_refused(kedmd(lynx, delays = 1.5), "`delays`")
  expect_refused(kedmd(lynx, differences = -1), "`differences`")
  expect_refused(kedmd(lynx, dt = 0), "`dt`")
  expect_refused(kedmd(lynx, delays = 1e9), "`x` has 0 usable pairs")
  expect_refused(kedmd(1:3), "`x` has 2 usable pairs; this needs 3")
  expect_refused(kedmd(1:9, 1:8), "`x` has 9 rows and `y` has 8")
  expect_refused(kedmd(1:9, 1:9, delays = 2), "need a trajectory")
  expect_refused(kedmd(c(1:8, NA), 1:9), "missing value")
  expect_refused(kedmd(letters, differences = 1), "holds a factor")
  expect_refused(kedmd(list()), "empty list")
  expect_refused(kedmd(lynx, lamda = 1), "Unknown argument: `lamda`")
})

test_that("the reversible estimator is the fit to the pairs and their swaps", {
  withr::local_seed(1)
  z <- cbind(ar_series(151L, 0.8), ar_series(151L, 0.4))
  x <- z[-151L, ]
  y <- z[-1L, ]
  p <- runif(150L)
  for (control in solvers) {
    for (center in c(TRUE, FALSE)) {
      fit <- kedmd(z, kernel = kernel_gaussian(1), lambda = 1e-3, center = center,
                   reversible = TRUE,
                   weights = p, control = control)
      both <- plain_transition(rbind(x, y), rbind(y, x), 1, 1e-3, center, c(p, p))
      expect_close(eigenvalues(fit, 6), leading_eigenvalues(both, 6L), 1e-9)
      expect_close(operator_matrix(fit, "successors"), both, 1e-8)
      expect_true(all(Im(eigenvalues(fit)) == 0 & Mod(eigenvalues(fit)) <= 1))
    }
  }
  expect_close(eigenvalues(kedmd(z, reversible = TRUE), 2), eigenvalues(kedmd(z), 2), 0.05)
  expect_refused(kedmd(z, delays = 2, reversible = TRUE), "direction in time")
})

test_that("every filter, and a reduced rank, is that of cme() on the pairs", {
  withr::local_seed(1)
  z <- ar_series(120L, 0.8)
  kernel <- kernel_gaussian(1)
  filters <- c(lapply(regularizers, function(name) list(regularizer = name)),
               list(list(rank = 4), list(rank = 3, rank_method = "reduced")))
  for (filter in filters) {
    fit <- do.call(kedmd, c(list(z, kernel = kernel, lambda = 1e-3), filter))
    regression <- do.call(cme, c(list(z[-120L], z[-1L], kernel, kernel, 1e-3), filter))
    expect_close(eigenvalues(fit, 3),
                 leading_eigenvalues(predict(regression, z[-1L], "weights"), 3L), 1e-7)
  }
})
