# The formula of ?kernels.
plain_learnt <- function(kernel, x, y) {
  warp <- function(values, knots) {
    slopes <- diff(knots$to) / diff(knots$from)
    line <- knots$to[1L] + slopes[1L] * (values - knots$from[1L])
    for (k in seq_along(slopes)[-1L]) {
      past <- values - knots$from[k]
      radius <- min(diff(knots$from[k + -1:1])) / 2
      hinge <- ifelse(abs(past) < radius, (past + radius)^2 / (4 * radius), pmax(past, 0))
      line <- line + (slopes[k] - slopes[k - 1L]) * hinge
    }
    line
  }
  gaps <- sapply(names(kernel$bandwidth), simplify = "array", function(name) {
    if (is.factor(x[[name]])) {
      return(sqrt(2) * outer(x[[name]], y[[name]], `!=`) / kernel$bandwidth[[name]])
    }
    outer(warp(x[[name]], kernel$warp[[name]]), warp(y[[name]], kernel$warp[[name]]), `-`) /
      kernel$bandwidth[[name]]
  })
  gaps <- matrix(gaps, ncol = ncol(x))
  r <- sqrt(3 * (gaps^2 %*% (1 - colSums(kernel$map^2)) + rowSums(tcrossprod(gaps, kernel$map)^2)))
  rough <- exp(-abs(gaps) %*% (ifelse(vapply(x, is.factor, NA), sqrt(2), 1) / kernel$rough$stretch))
  matrix((1 - kernel$rough$share) * (1 + r) * exp(-r) + kernel$rough$share * rough, nrow(x))
}

test_that("a learnt kernel is its formula, on any order of the columns and past its knots", {
  withr::local_seed(1)
  for (more in c(1L, 5L)) {
    make <- function(n) {
      data.frame(a = rexp(n), f = gl(3L, 1L, n), b = rpois(n, 3), m = normal_matrix(n, more))
    }
    x <- make(70L)
    new <- transform(make(30L), a = 3 * a - 1)
    space <- geometry_space(kernel_matern(), as_sample(x, "x"), 70)
    parts <- lapply(space$sds, function(sd) rnorm(length(sd), sd = 0.5))
    kernel <- space_kernel(space, c(parts, list(map = replace(rnorm(2L * ncol(x)), 3:4, 0))))
    on_each_path(function() {
      expect_close(gram(new, x, kernel), plain_learnt(kernel, new, x), 1e-12)
      expect_close(gram(rev(new), rev(x), kernel), plain_learnt(kernel, new, x), 1e-12)
    })
  }
  both <- list(kernel + kernel_gaussian(columns = "b"), kernel_gaussian(columns = "b") + kernel)
  fits <- lapply(both, function(sum) predict(cme(x, sin(x$b), sum)))
  expect_close(fits[[1L]], fits[[2L]], 1e-6)
  # Where the newest rows are equal, the kernel on two delays is that on the older ones.
  delayed <- kernels(kedmd(x, kernel = kernel, delays = 2, lambda = 1))$x
  states <- unname(cbind(x[rep(1L, nrow(x)), ], x))
  expect_close(unname(gram(states, kernel = delayed)), unname(gram(x, kernel = kernel)), 1e-12)
  expect_output(print(kernel), "nu = 1.5, warped, 2 directions, rough part\\)")
  expect_refused(gram(x[1:2], kernel = replace(kernel, "bandwidth", 1)), "`warp`", "kernel")
})

test_that("the kernel of a fit gives that fit's estimator and distribution again", {
  fit <- cme(Ozone ~ ., na.omit(airquality))
  x <- na.omit(airquality)[-1L]
  k <- gram(x, kernel = kernels(fit)$x)
  expect_close(unname(predict(fit, type = "weights")), plain_weights(k, k, fit$lambda, TRUE), 1e-8)
  again <- update(fit, kernel_x = kernels(fit)$x, lambda = fit$lambda)
  expect_identical(kernels(again)$x, kernels(fit)$x)
  expect_close(predict(again, type = "quantile", probs = 0.5) /
                 predict(fit, type = "quantile", probs = 0.5), matrix(1, nrow(x)), 0.01)
})
