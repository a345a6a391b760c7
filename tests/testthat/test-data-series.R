spectrum_of <- function(...) eigenvalues(kedmd(..., kernel = kernel_gaussian(1), lambda = 1e-3))

test_that("pairs stay within their trajectories", {
  ragged <- list(c(0.1, 0.9, 0.4, 1.7, 1.1), c(2.2, 0.3, 1.4), 5)
  expect_identical(nobs(kedmd(ragged, lag = 2)), 4L)
  expect_close(spectrum_of(ragged, lag = 2),
               spectrum_of(c(0.1, 0.9, 0.4, 2.2), c(0.4, 1.7, 1.1, 1.4)), 1e-10)
  expect_identical(nobs(kedmd(ragged, delays = 2, differences = 1, lambda = 1)), 2L)
})

test_that("an NA splits a trajectory, and the lost pairs are counted", {
  z <- log10(as.numeric(lynx))
  holed <- replace(z, 50L, NA)
  for (lag in c(1L, 3L)) {
    expect_close(spectrum_of(holed, lag = lag, delays = 2),
                 spectrum_of(list(z[1:49], z[51:114]), lag = lag, delays = 2), 1e-12)
  }
  expect_output(print(kedmd(holed, delays = 1)), "111 \\(2 dropped for missing values\\)")
  expect_refused(kedmd(rep(NA_real_, 9L)), "0 usable pairs")
})

test_that("delays and differences are those of embed() and diff()", {
  z <- log(EuStockMarkets[1:80, 1:2]) * 50
  expect_close(spectrum_of(z, delays = 3, differences = 2)[1:5],
               spectrum_of(embed(diff(z, differences = 2), 3))[1:5], 1e-10)
})

test_that("a kernel on the series' columns applies to each delay", {
  z <- cbind(men = mdeaths, women = fdeaths)
  fit <- function(x, kernel) kedmd(x, delays = 2, kernel = kernel, lambda = 1e-3)
  both <- fit(z, kernel_gaussian(c(women = 200, men = 500)))
  expect_close(eigenvalues(both, 5),
               eigenvalues(fit(cbind(mdeaths / 500, fdeaths / 200), kernel_gaussian(1)), 5), 1e-10)
  women <- fit(z, kernel_gaussian(columns = "women"))
  expect_close(eigenvalues(women, 5), eigenvalues(fit(fdeaths, kernel_gaussian()), 5), 1e-10)
  expect_identical(eigenvalues(fit(z, kernels(women)$x)), eigenvalues(women))
})

test_that("trajectories are matched by column name and level", {
  first <- data.frame(size = c(1, 3, 2, 4), kind = c("a", "b", "a", "a"))
  second <- data.frame(kind = c("c", "a", "c"), size = c(2, 5, 1))
  joined <- rbind(first, NA, second)
  expect_close(spectrum_of(list(first, second)), spectrum_of(joined), 1e-12)
  expect_refused(kedmd(list(first, second["size"])), "`x\\[\\[2\\]\\]` lacks the column kind")
})

test_that("weights go with pairs, or with the observations that start them", {
  z <- log10(as.numeric(lynx))
  counts <- rep(0:2, 38L)
  starts <- rep(1:113, counts[1:113])
  expected <- spectrum_of(z[starts], z[starts + 1L])[1:3]
  expect_close(spectrum_of(z, weights = counts)[1:3], expected, 1e-9)
  expect_close(spectrum_of(z, weights = counts[1:113])[1:3], expected, 1e-9)
  expect_refused(kedmd(z, weights = 1:3), "`weights`")
})

test_that("the time step comes from the series", {
  expect_identical(kedmd(nottem)$dt, 1 / 12)
  expect_identical(kedmd(nottem, dt = 1)$dt, 1)
  expect_identical(kedmd(as.numeric(nottem))$dt, 1)
  expect_refused(kedmd(list(nottem, lynx)), "different time steps")
})
