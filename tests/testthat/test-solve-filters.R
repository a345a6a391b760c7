# W = B' g(Kc) B, from the eigenvalues of the centred and weighted Gram matrix.
filtered_weights <- function(k, k_new, g, center, p) {
  n <- nrow(k)
  p <- p / sum(p)
  root <- sqrt(p) * (diag(n) - center * outer(rep(1, n), p))
  parts <- eigen(root %*% k %*% t(root), symmetric = TRUE)
  kept <- parts$values > 1e-13
  vectors <- parts$vectors[, kept]
  w <- t(root) %*% vectors %*% (g(parts$values[kept]) * t(vectors)) %*% root
  t(drop(center * (p - w %*% k %*% p)) + w %*% k_new)
}

# Runs an iteration on each eigenvalue, as the methods are defined, not as their closed forms.
iterate <- function(steps, update) {
  function(t) Reduce(function(g, i) update(g, t), seq_len(steps(t)), 0 * t)
}

test_that("every regulariser matches its definition, centred or not, weighted, on both solvers", {
  withr::local_seed(1)
  x <- normal_matrix(40L, 2L)
  p <- runif(40L)
  new <- x[1:5, ] / 2
  cases <- list(
    list(settings = list(regularizer = "iterated", iterations = 3),
         g = iterate(function(t) 3L, function(g, t) (1 + 0.01 * g) / (t + 0.01))),
    list(settings = list(regularizer = "landweber"),
         g = iterate(function(t) round(2 * max(t) / 0.01),
                     function(g, t) g + (1 - t * g) / (2 * max(t)))),
    list(settings = list(regularizer = "cutoff"), g = function(t) (t >= 0.01) / t),
    list(settings = list(regularizer = function(t, lambda) t / (t^2 + lambda^2)),
         g = function(t) t / (t^2 + 1e-4)),
    list(settings = list(rank = 4), g = function(t) (seq_along(t) <= 4L) / (t + 0.01))
  )
  for (case in cases) {
    for (control in solvers) {
      for (center in c(TRUE, FALSE)) {
        fit <- do.call(cme, c(case$settings, list(
          x = x, y = x[, 1L], kernel_x = kernel_gaussian(1), lambda = 0.01, center = center,
          weights = p, control = control
        )))
        expect_close(predict(fit, new, "weights"),
                     filtered_weights(plain_gaussian(x), plain_gaussian(x, new), case$g, center, p),
                     1e-9)
      }
    }
  }
})

test_that("at lambda = 0 a filter is the pseudo-inverse, and a rank the finite-rank embedding", {
  x <- c(0, 1, 2.5, 4, 6, 7)
  fit <- function(...) cme(x, sin(x), kernel_gaussian(1), lambda = 0, ...)
  for (name in regularizers) expect_close(predict(fit(regularizer = name)), sin(x), 1e-10)
  k <- plain_gaussian(x)
  expect_close(predict(fit(rank = 2), type = "weights"),
               filtered_weights(k, k, function(t) (seq_along(t) <= 2L) / t, TRUE, rep(1, 6L)),
               1e-10)
})

test_that("reduced-rank regression matches its dual form", {
  withr::local_seed(1)
  n <- 50L
  x <- normal_matrix(n, 2L)
  y <- sin(x[, 1L]) + x[, 2L] + rnorm(n, sd = 0.3)
  p <- as_weights(runif(n), n)
  k <- plain_gaussian(x)
  g <- plain_gaussian(y)
  for (center in c(TRUE, FALSE)) {
    root <- sqrt(p) * (diag(n) - center * outer(rep(1, n), p))
    kc <- eigen(root %*% k %*% t(root), symmetric = TRUE)
    t <- pmax(kc$values, 0)
    half <- kc$vectors %*% (sqrt(t / (t + 0.01)) * t(kc$vectors))
    top <- eigen(half %*% root %*% g %*% t(root) %*% half, symmetric = TRUE)
    full <- t(root) %*% kc$vectors %*% (t(kc$vectors) / (t + 0.01)) %*% root
    w <- t(root) %*% half %*% top$vectors[, 1:2] %*% (t(top$vectors[, 1:2]) / top$values[1:2]) %*%
      half %*% root %*% g %*% full
    expected <- t(drop(center * (p - w %*% k %*% p)) + w %*% k)
    for (control in solvers) {
      fit <- cme(x, y, kernel_gaussian(1), kernel_gaussian(1), 0.01, rank = 2,
                 rank_method = "reduced",
                 center = center, weights = p, control = control)
      # Weights that differ by a null vector of the output's Gram matrix are the same embedding.
      expect_close(predict(fit, type = "weights") %*% g, expected %*% g, 1e-7)
    }
  }
})

test_that("every filter can be tuned, and serves kedmd() too", {
  withr::local_seed(1)
  x <- runif(200L, -3, 3)
  y <- sin(2 * x) + rnorm(200L, sd = 0.2)
  series <- ar_series(500L, 0.8)
  tikhonov <- eigenvalues(kedmd(series), 2)
  settings <- c(lapply(regularizers, function(name) list(regularizer = name)),
                list(list(rank = 12), list(rank = 6, rank_method = "reduced")))
  for (setting in settings) {
    fit <- do.call(cme, c(list(x, y), setting))
    expect_lt(sqrt(mean((predict(fit, type = "quantile", probs = 0.5) - sin(2 * x))^2)), 0.12)
    expect_close(eigenvalues(do.call(kedmd, c(list(series), setting)), 2), tikhonov, 0.03)
  }
  expect_length(eigenvalues(kedmd(series, rank = 2, rank_method = "reduced")), 3L)
})

test_that("bad filters are refused", {
  fit <- function(...) cme(dist ~ speed, cars, ...)
  expect_refused(fit(rank = 0), "`rank`")
  expect_refused(fit(iterations = 1.5), "`iterations`")
  expect_refused(fit(rank = 2, rank_method = "reduced", regularizer = "cutoff"), "needs")
  expect_refused(fit(regularizer = function(t, lambda) 1), "for each element")
  expect_refused(fit(regularizer = function(t) t), "`regularizer` failed")
})
