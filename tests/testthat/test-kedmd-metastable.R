test_that("the four Prinz wells are found", {
  withr::local_seed(1)
  fit <- kedmd(sim_langevin(30000L, potential = "prinz"), delays = 1)
  wells <- expect_silent(metastable_sets(fit, 4))
  expect_identical(predict(wells, c(-0.74, -0.22, 0.27, 0.67, NA)), factor(c(1:4, NA)))
  grid <- seq(-0.9, 0.9, by = 0.01)
  expect_close(grid[diff(as.integer(predict(wells, grid))) != 0L], c(-0.5, 0, 0.5), 0.06)
  expect_close(rowSums(wells$membership), rep(1, nobs(fit)), 1e-12)
  expect_gte(min(wells$membership), 0)
  expect_close(leading_eigenvalues(wells$transition, 4L), eigenvalues(fit, 4), 1e-9)
  expect_identical(nlevels(metastable_sets(fit)$set), 2L)
  # Whether eight sets leave one empty is up to rounding; sixteen must.
  for (k in c(8L, 16L)) {
    told <- any(grepl("No state belongs", capture_warnings(sets <- metastable_sets(fit, k))))
    expect_identical(told, any(colSums(sets$membership > 0.5) == 0L))
  }
  expect_true(told)
})

test_that("a lumpable chain gives its lumps and their rates", {
  withr::local_seed(1)
  lumped <- rbind(c(0.97, 0.03), c(0.06, 0.94))
  chain <- sim_chain(20000L, kronecker(lumped, matrix(0.5, 2L, 2L)))
  for (center in c(TRUE, FALSE)) {
    sets <- metastable_sets(kedmd(chain, center = center, dt = 2), 2)
    expect_close(unname(predict(sets, c("1", "2", "3", "4"), "membership")),
                 cbind(c(0, 0, 1, 1), c(1, 1, 0, 0)), 0.03)
    expect_close(unname(sets$transition), lumped[2:1, 2:1], 0.012)
    expect_equal(sets$lifetime, 2 / c(0.06, 0.03), tolerance = 0.2)
  }
  expect_output(print(sets), "2 metastable sets, crispness")
})

test_that("a noisy 3-cycle gives the sets that it passes through", {
  withr::local_seed(1)
  phase <- as.integer(sim_chain(1500L, 0.03 + 0.91 * diag(3L)[c(2, 3, 1), ]))
  fit <- kedmd(c(0, 3, 6)[phase] + rnorm(1500L, sd = 0.3))
  expect_gt(abs(Im(eigenvalues(fit)[2L])), 0.5)
  expect_warning(sets <- metastable_sets(fit, 2), "conjugate pair. Using 3",
                 class = "kembed_warning_sets")
  expect_identical(as.integer(sets$set), phase[-1500L])
  expect_identical(max.col(sets$transition), c(2L, 3L, 1L))
})

test_that("the number of sets is checked", {
  fit <- kedmd(rep(c("a", "a", "b", "b", "b"), 9L), delays = 1)
  expect_refused(metastable_sets(fit, 1), "`k`")
  expect_refused(metastable_sets(fit, 3), "only 2 eigenvalues")
  expect_refused(metastable_sets(kedmd(rep(1, 20L))), "no sets")
})

test_that("a rare set is found", {
  withr::local_seed(1)
  wells <- rep(c(1, 2, 1, 3, 1, 2), c(600, 600, 600, 30, 600, 600))
  for (x in list(factor(wells), 5 * wells + rnorm(3030L, sd = 0.3))) {
    sets <- metastable_sets(kedmd(x), 3)
    expect_true(all(rowSums(table(sets$set, wells[-3030L]) > 0L) == 1L))
  }
})

test_that("shares are those of equilibrium, whatever the runs started from", {
  withr::local_seed(1)
  transition <- rbind(a = c(0.9, 0.1), b = c(0.1, 0.9))
  runs <- lapply(rep(c("a", "b"), c(1800L, 200L)), sim_chain, n = 4L, transition = transition)
  expect_close(metastable_sets(kedmd(runs), 2L)$share, c(0.5, 0.5), 0.05)
})

test_that("angles are averaged on their circle, in sets and in forecasts", {
  withr::local_seed(1)
  angle <- wrap(pi * cumsum(runif(2000L) < 0.02) + 0.3 * ar_series(2000L, 0.5), 2 * pi)
  fit <- kedmd(angle, kernel = kernel_periodic(2 * pi), delays = 1)
  expect_close(sort(abs(metastable_sets(fit, 2L)$centers)), c(0, pi), 0.05)
  bands <- predict(fit, 3.1, n.ahead = 3, interval = "prediction", level = 0.5)
  expect_close(abs(bands[, "fit"]), rep(pi, 3L), 0.1)
  expect_true(all(bands[, "upr"] - bands[, "lwr"] < 1))
  expect_true(all(abs(unlist(simulate(fit, 50L, newdata = 3.1, n.ahead = 5))) <= pi))
})
