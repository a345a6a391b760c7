linear_fit <- function(x, ...) kedmd(x, ..., kernel = kernel_linear(), lambda = 1e-14)

test_that("linear dynamics are continued exactly", {
  halving <- linear_fit(0.5^(0:20))
  expect_close(predict(halving, 1, n.ahead = 3), 0.5^(1:3), 1e-9)
  expect_close(expected_value(halving, identity, 1, n.ahead = 3), 0.5^(1:3), 1e-9)
  expect_close(predict(linear_fit(1024 * 0.5^(0:10)), n.ahead = 3), 0.5^(1:3), 1e-9)

  curve <- function(t) cos(0.3 * t) + t^2 / 500
  for (lag in c(1, 2, 5)) {
    wave <- linear_fit(cos(0.3 * 1:100), delays = 3, lag = lag)
    expect_close(predict(wave, n.ahead = 4), cos(0.3 * (100 + lag * 1:4)), 1e-7)
    rising <- linear_fit(curve(1:100), delays = 2, differences = 2, lag = lag)
    expect_close(predict(rising, n.ahead = 4), curve(100 + lag * 1:4), 1e-7)
    expect_close(expected_value(rising, sqrt, n.ahead = 4), sqrt(curve(100 + lag * 1:4)), 1e-7)
  }
  both <- function(t) cbind(a = cos(t) + t, b = sin(t))
  expect_equal(predict(linear_fit(both(1:50), differences = 1, lag = 2), n.ahead = 2),
               both(c(52, 54)))
})

test_that("observables follow the powers of the dual transition matrix", {
  withr::local_seed(1)
  z <- ar_series(100L, 0.8)
  for (center in c(TRUE, FALSE)) {
    fit <- kedmd(z, kernel = kernel_gaussian(1), lambda = 1e-3, center = center)
    transition <- plain_transition(z[-100L], z[-1L], 1, 1e-3, center)
    weights <- plain_weights(plain_gaussian(z[-100L]), plain_gaussian(z[-100L], 0.5), 1e-3, center)
    weights <- rbind(weights, weights %*% transition, weights %*% transition %*% transition)
    expect_close(expected_value(fit, cos, c(9, 0.5), n.ahead = 3), drop(weights %*% cos(z[-1L])),
                 1e-8)
    expect_close(predict(fit, 0.5), sum(weights[1L, ] * z[-1L]), 1e-8)
  }
})

test_that("means, intervals and paths match a Gaussian process's", {
  withr::local_seed(1)
  fit <- kedmd(ar_series(5000L, 0.8))
  seed <- .Random.seed
  bands <- predict(fit, 1.5, n.ahead = 6, interval = "prediction", level = 0.9, paths = 4000)
  expect_identical(.Random.seed, seed)
  mean <- 1.5 * 0.8^(1:6)
  spread <- sqrt(1 - 0.64^(1:6))
  expect_close(unname(bands), mean + outer(spread, qnorm(c(0.5, 0.05, 0.95))), 0.15)
  expect_identical(bands[, "fit"], predict(fit, 1.5, n.ahead = 6, paths = 4000))
  doubled <- expected_value(fit, function(x) 2 * x, 1.5, n.ahead = 6, interval = "prediction",
                            level = 0.9, paths = 4000)
  expect_identical(doubled[, -1L], 2 * bands[, -1L])

  paths <- simulate(fit, 3000L, seed = 1, newdata = 1.5, n.ahead = 6)
  expect_close(unname(apply(paths, 1L, sd)), spread, 0.08)
  expect_identical(simulate(fit, 3000L, seed = 1, newdata = 1.5, n.ahead = 6), paths)
})

test_that("the mean leaves a well, where iterating the one-step mean would stay", {
  withr::local_seed(1)
  fit <- kedmd(sim_langevin(20000L, dt = 0.1), delays = 1)
  expect_close(predict(fit, 1, n.ahead = 60, paths = 4000),
               expected_value(fit, identity, 1, n.ahead = 60), 0.12)
  expect_lt(predict(fit, 1, n.ahead = 60)[60L], 0.5)
})

test_that("intervals follow the noise, and stay in the support", {
  withr::local_seed(1)
  counts <- Reduce(function(count, i) rpois(1L, 0.4 + 0.8 * count), 1:2000, 1, accumulate = TRUE)
  fit <- kedmd(counts)
  bands <- do.call(rbind, predict(fit, list(0, 6), interval = "prediction"))
  expect_close(unname(bands[, -1L]), cbind(qpois(0.025, c(0.4, 5.2)), qpois(0.975, c(0.4, 5.2))), 1)
  drawn <- unlist(simulate(fit, 50L, n.ahead = 20))
  expect_true(all(drawn >= 0 & drawn == round(drawn)))
})

test_that("a ts is continued as a ts", {
  fit <- kedmd(nottem, lag = 2, delays = 6)
  expect_equal(tsp(predict(fit, n.ahead = 6)), c(1940 + 1 / 12, 1940 + 11 / 12, 6))
  early <- window(nottem, end = c(1929, 12))
  expect_equal(start(predict(fit, early, 2, "prediction")), 1930 + 1 / 12)
  expect_identical(predict(fit, as.vector(early), 2), as.vector(predict(fit, early, 2)))
  expect_s3_class(simulate(fit, n.ahead = 3)$sim_1, "ts")
  deaths <- kedmd(cbind(mdeaths, fdeaths))
  expect_identical(colnames(predict(deaths, n.ahead = 2)), c("mdeaths", "fdeaths"))
  bands <- predict(deaths, n.ahead = 2, interval = "prediction")
  expect_identical(dimnames(bands), list(NULL, c("fit", "lwr", "upr"), c("mdeaths", "fdeaths")))
  expect_true(all(bands[, "lwr", ] < bands[, "fit", ] & bands[, "fit", ] < bands[, "upr", ]))
})

test_that("a gap near the end is bridged, and no whole state gives NA", {
  wave <- linear_fit(cos(0.3 * 1:100), delays = 2)
  expect_close(predict(wave, c(cos(0.3 * 1:8), NA, cos(3)), 2), cos(0.3 * 11:12), 1e-7)
  expect_close(expected_value(wave, identity, c(cos(0.3 * 1:9), NA), 2), cos(0.3 * 11:12), 1e-7)
  expect_identical(predict(wave, c(1, NA, 1), 2), c(NA_real_, NA_real_))
  expect_refused(predict(wave, 1), "1 observation, and a state of this fit takes 2")
  expect_warning(predict(wave, c(0, 1, 50)), "row 3", class = "kembed_warning_extrapolation")
})

test_that("factors are forecast by their probabilities", {
  withr::local_seed(1)
  weather <- sim_chain(500L, rbind(dry = c(0.8, 0.2), wet = c(0.4, 0.6)))
  fit <- kedmd(weather)
  step <- operator_matrix(fit)
  expect_close(predict(fit, "wet", 2, type = "prob"), rbind(step[2L, ], (step %*% step)[2L, ]),
               1e-10)
  expect_identical(predict(fit, "wet", 9)[c(1L, 9L)], factor(c("wet", "dry")))
  expect_close(expected_value(fit, function(day) day == "dry", "wet"), step[2L, 1L], 1e-10)
  expect_close(mean(unlist(simulate(fit, 2000L, newdata = "wet")) == "dry"), step[2L, 1L], 0.05)
  expect_refused(predict(fit, interval = "prediction"), "numeric series")

  mixed <- kedmd(data.frame(weather, rain = (weather == "wet") * 5 + rnorm(500L)))
  means <- predict(mixed, data.frame(rain = 5, weather = "wet"), 3)
  expect_identical(colnames(means), c("weatherdry", "weatherwet", "rain"))
  expect_close(means[, "rain"], 5 * means[, "weatherwet"], 0.4)
  expect_s3_class(simulate(mixed, n.ahead = 3)$sim_1$weather, "factor")
})

test_that("bad arguments are refused by name", {
  fit <- linear_fit(0.5^(0:20))
  expect_refused(predict(fit, n.ahead = 0), "`n.ahead`")
  expect_refused(predict(fit, h = 3), "Unknown argument")
  expect_refused(predict(fit, type = "prob"), "one factor")
  expect_refused(predict(fit, n.ahead = 2e9), "forecast needs", "memory")
  expect_refused(expected_value(fit, mean), "a number for each")
})

test_that("paths that leave the training range go on linearly", {
  withr::local_seed(1)
  for (run in 1:12) {
    x <- cumsum(rnorm(200L))
    x <- x - mean(x) # of both signs, so that nothing stops the paths at zero
    fit <- kedmd(x, delays = 1, differences = 0, kernel = kernel_gaussian(2 * sd(x)),
                 lambda = 1e-11)
    edge <- min(x)
    at_edge <- predict(fit, edge, interval = "prediction")[1L, ]
    slope <- cov(x[-200L], x[-1L]) / var(x[-200L])
    line <- Reduce(function(state, step) at_edge[["fit"]] + slope * (state - edge), 1:5,
                   edge - 100, accumulate = TRUE)[-1L]
    bands <- suppressWarnings(predict(fit, edge - 100, 5, "prediction"),
                              classes = "kembed_warning_extrapolation")
    expect_close(bands[, "fit"], line, 0.1) # the slope has a slight ridge
    expect_true(all(bands[, "lwr"] < line & line < bands[, "upr"]))
    # No step adds much more spread than one from the edge does.
    expect_lt(max((bands[, "upr"] - bands[, "lwr"]) / 1:5), 1.5 * diff(at_edge[c("lwr", "upr")]))
  }
  expect_refused(predict(linear_fit(2^(0:9)), n.ahead = 500), "diverge", "numerical")
})

test_that("a mean keeps the sign that the paths keep, and ignores a wild value", {
  withr::local_seed(1)
  expect_close(as.vector(predict(kedmd(ts(30:1)), n.ahead = 3)), c(0, 0, 0), 1e-9)
  expect_close(predict(linear_fit(9:1), n.ahead = 3), c(0, -1, -2), 1e-9)
  fit <- kedmd(replace(ar_series(2000L, 0.8), 1000L, 1e6))
  expect_close(unname(predict(fit, 1, interval = "prediction")), rbind(0.8 + c(0, -1.18, 1.18)),
               0.3)
})

test_that("intervals and paths allow for the error of the fitted mean, as those of lm() do", {
  withr::local_seed(1)
  ratios <- replicate(40L, {
    x <- ar_series(100L, 0.5)
    fit <- linear_fit(x, delays = 1, differences = 0)
    # At the mean the spread is nearly all noise, and at 30 it is nine tenths the slope's error.
    vapply(c(0, 30), function(start) {
      exact <- predict(lm(to ~ from, data.frame(from = x[-100L], to = x[-1L])),
                       data.frame(from = start), se.fit = TRUE)
      suppressWarnings(classes = "kembed_warning_extrapolation", {
        ends <- predict(fit, start, interval = "prediction", level = 0.8)
        paths <- unlist(simulate(fit, 320L, newdata = start))
      })
      c((ends[, "upr"] - ends[, "lwr"]) / (2 * qnorm(0.9)), sd(paths)) /
        sqrt(exact$se.fit^2 + exact$residual.scale^2)
    }, numeric(2L))
  })
  expect_close(as.vector(apply(ratios, 1:2, mean)), rep(1, 4L), 0.15)
})
