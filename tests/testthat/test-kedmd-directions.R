slowest <- function(fit) -fit$dt / log(Mod(eigenvalues(fit, 2L)[2L]))

mixed_with_noise <- function(slow, count) {
  x <- cbind(slow, matrix(rnorm(NROW(slow) * count), NROW(slow)))
  scale_columns(x %*% qr.Q(qr(matrix(rnorm(ncol(x)^2), ncol(x)))), 10^rnorm(ncol(x))) + 1e3
}

test_that("noise columns do not hide a slow process, however it is rotated", {
  withr::local_seed(1)
  well <- as.vector(sim_langevin(5000L, dt = 0.1))
  x <- mixed_with_noise(well, 9L)
  fit <- kedmd(x, dt = 0.1)
  expect_identical(c(fit$delays, nrow(kernels(fit)$x$map)), c(1L, 1L))
  expect_close(slowest(fit) / slowest(kedmd(well, dt = 0.1)), 1, 0.03)
  expect_gt(abs(cor(Re(eigenfunctions(fit, x, 2L)[, 2L]), sign(well))), 0.97)
  again <- kedmd(x, kernel = kernels(fit)$x, lambda = fit$lambda)
  expect_close(eigenvalues(again, 3L), eigenvalues(fit, 3L), 1e-4)
})

test_that("a ring's radius is found, though no line through it is slow", {
  skip_on_cran()
  withr::local_seed(1)
  well <- as.vector(sim_langevin(5000L, dt = 0.1))
  angle <- runif(5000L, 0, 2 * pi)
  fit <- kedmd(mixed_with_noise((3 + well) * cbind(cos(angle), sin(angle)), 6L), dt = 0.1)
  expect_identical(nrow(kernels(fit)$x$map), 2L)
  expect_close(slowest(fit) / slowest(kedmd(well, dt = 0.1)), 1, 0.1)
  expect_output(print(fit), "\\n2 +0.9[0-9]+ ")
})

test_that("a mapped kernel has the values of the one on a view's coordinates", {
  withr::local_seed(1)
  table <- data.frame(a = rnorm(9L), f = gl(3L, 3L), b = rnorm(9L))
  states <- states_at(as_sample(table, "x"), 3:9, list(delays = 3L, differences = 0L))
  view <- list(columns = c(1L, 3L), origin = c(5, -1), loadings = cbind(c(1, 2), 0), count = 1L,
               filters = cbind(c(1, 0, 0), 1:3))
  along <- embed(table$a + 2 * table$b, 3L)
  seen <- data.frame(along %*% view$filters, lapply(0:2, function(back) table$f[3:9 - back]))
  kernel <- kernel_gaussian(c(2, 9, 1, 2, 3))
  program <- compile_kernel(mapped_kernel(kernel, view, states$columns), states$columns)
  expect_close(.Call(C_gram, program, states$values, states$values),
               unname(gram(seen, kernel = kernel)), 1e-12)
  expect_close(view_states(view, states)$values[, 1L], along[, 1L] - 3, 1e-12)
})

test_that("wide snapshots give their waves, and are forecast", {
  withr::local_seed(1)
  place <- seq(0, 1, length.out = 600L)
  waves <- function(t) sin(outer(0.3 * t, 20 * place, `-`)) + outer(cos(0.7 * t), cos(50 * place))
  fit <- kedmd(waves(1:120) + rnorm(72000L, sd = 0.2))
  expect_close(mode_table(fit, 2L)$period, 2 * pi / c(0.3, 0.7), 0.05)
  expect_lt(sd(predict(fit, n.ahead = 4) - waves(121:124)), 0.1)
})

test_that("what a view leaves out of many columns keeps its level", {
  skip_on_cran()
  withr::local_seed(1)
  walks <- apply(matrix(rnorm(100L * 80L), 100L), 2L, cumsum)
  expect_lt(sd(predict(kedmd(walks)) - walks[100L, ]), 1)
})
