spectrum_of <- function(x, ...) eigenvalues(kedmd(x, ...), 3)

test_that("a series of any class gives the answer of its ts, on its own time axis", {
  skip_if_not_installed("xts")
  values <- as.vector(nottem)
  expected <- kedmd(nottem)
  ahead <- as.vector(predict(expected, n.ahead = 2))
  months <- seq(as.Date("1920-01-01"), by = "month", length.out = 242L)
  ends <- seq(as.Date("1920-02-01"), by = "month", length.out = 242L) - 1

  fit <- kedmd(zoo::as.zoo(nottem))
  expect_close(modes(fit, 1)$period, 1, 0.01)
  expect_equal(predict(fit, n.ahead = 2), zoo::zoo(ahead, zoo::yearmon(1940 + 0:1 / 12)))
  fit <- kedmd(xts::xts(values, ends[1:240]))
  expect_close(modes(fit, 1)$period, 365.25, 3)
  expect_equal(predict(fit, n.ahead = 2), xts::xts(ahead, ends[241:242]))
  frame <- data.frame(X = 1:240, when = months[1:240], degrees = values)
  for (form in list(frame, frame[240:1, -1L], transform(frame, when = format(when)))) {
    fit <- kedmd(form)
    expect_equal(predict(fit, n.ahead = 2), data.frame(when = months[241:242], degrees = ahead))
  }
  expect_output(print(fit), "Time: +when.*Left out: +X.*30.44 days")
  expect_named(predict(fit, frame[1:100, ], interval = "prediction"),
               c("when", "fit", "lwr", "upr"))
  expect_true("Time" %in% drawn_text(plot(fit, "forecast")))
  expect_identical(spectrum_of(data.frame(degrees = nottem)), eigenvalues(expected, 3))
  expect_identical(spectrum_of(cbind(t = 1:240 / 12, values)), eigenvalues(expected, 3))
})

test_that("weekends and changes of the clocks are no gaps", {
  withr::local_seed(1)
  x <- ar_series(60L, 0.8)
  days <- as.Date("2021-03-01") + 0:90
  axes <- list(days[as.POSIXlt(days)$wday %in% 1:5],
               as.POSIXct(paste(days, "09:00"), "Europe/London"),
               .POSIXct(60 * 0:90 + c(runif(59L), numeric(32L)), "UTC"))
  for (times in axes) {
    fit <- one_step(data.frame(times = times[1:60], x))
    expect_identical(eigenvalues(fit), eigenvalues(one_step(x)))
    expect_close(as.double(predict(fit, n.ahead = 2)$times), as.double(times[61:62]), 0.1)
  }
})

test_that("absent days are gaps, for weights and new data too", {
  withr::local_seed(1)
  x <- ar_series(400L, 0.9)
  weights <- runif(400L)
  kept <- c(1L, sample(2:399, 200L), 400L)
  frame <- data.frame(day = .Date(kept), x = x[kept])
  gapped <- replace(x, -kept, NA)
  fit <- kedmd(frame, delays = 2, differences = 0, weights = weights[kept])
  expected <- kedmd(gapped, delays = 2, differences = 0, weights = weights)
  expect_close(eigenvalues(fit, 3), eigenvalues(expected, 3), 1e-10)
  expect_equal(eigenfunctions(fit, frame, 2), eigenfunctions(expected, gapped, 2)[kept, ])
  expect_identical(evidence(transition_test(frame, x)), evidence(transition_test(gapped, x)))
})

test_that("a long panel is its trajectories", {
  withr::local_seed(1)
  paths <- replicate(8L, ar_series(40L, 0.8), simplify = FALSE)
  panel <- data.frame(who = rep(letters[1:8], each = 40L), step = 1:40, x = unlist(paths))
  expected <- eigenvalues(one_step(paths), 3)
  by_time <- transform(panel, step = .Date(step))[order(panel$step), ]
  grouped <- structure(panel[-2L], groups = list(who = letters[1:8], .rows = NULL))
  fits <- list(
    one_step(panel[sample(320L), ], id = who, time = step), one_step(panel), one_step(panel[-2L]),
    one_step(by_time), one_step(transform(panel, who = match(who, letters))), one_step(grouped),
    one_step(cbind(X = 1:320, panel), id = "who"),
    one_step(data.frame(id = rep(1:8, 40L), step = rep(1:40, each = 8L), x = by_time$x)),
    one_step(split(data.frame(id = panel$who, t = 1:40, x = panel$x), panel$who)),
    one_step(data.frame(a = panel$who > "d", b = rep(c("u", "v", "w", "z"), each = 40L),
                        year = 1:40, x = panel$x) |> transform(a = factor(a))),
    one_step(shards(split(panel, panel$who > "c"), identity), id = who, time = step)
  )
  for (fit in fits) expect_close(eigenvalues(fit, 3), expected, 1e-8)
  ahead <- predict(fits[[2L]], panel)
  expect_named(ahead, letters[1:8])
  expect_equal(ahead$c, data.frame(step = 41L, x = predict(one_step(paths), paths[[3L]])))
  expect_identical(one_step(panel, id = FALSE, time = FALSE)$labels, names(panel))
  expect_refused(kedmd(by_time[-1L]), "several rows at the time 1970-01-02.*`id`")
})

test_that("times are found by their names, and states that merely rise stay states", {
  x <- as.vector(nottem)
  expected <- eigenvalues(one_step(x), 3)
  for (table in list(data.frame(year = 2240:2001, x = rev(x)),
                     data.frame(year = rep(1:20, each = 12L), month = 1:12, x),
                     data.frame(start = .Date(0), time = as.difftime(1:240, units = "hours"), x))) {
    expect_close(eigenvalues(one_step(table), 3), expected, 1e-10)
  }
  states <- list(cbind(angle = 1:240 / 10, x), data.frame(total = cumsum(1 + (x > 55)), x),
                 data.frame(date = .Date(1:240), regime = gl(3L, 80L), x))
  for (table in states) expect_length(one_step(table)$labels, 2L)
  expect_refused(kedmd(data.frame(t = 1:60, x)), "named like a time")
})

test_that("irregular times give the rates of the process", {
  withr::local_seed(1)
  gaps <- rexp(4000L, 2)
  turn <- exp(-gaps * (1 - 1.5i))
  noise <- sqrt(1 - Mod(turn)^2) * complex(real = rnorm(4000L), imaginary = rnorm(4000L))
  z <- Reduce(function(z, i) turn[i] * z + noise[i], 1:4000, 0i, accumulate = TRUE)[-1L]
  data <- data.frame(time = cumsum(gaps), a = Re(z), b = Im(z))
  fit <- kedmd(data, kernel = kernel_linear(), lambda = 0)
  mode <- modes(fit, 1)
  expect_close(c(mode$timescale, mode$period * 1.5 / (2 * pi)), c(1, 1), 0.1)
  expect_close(mode$timescale_upr - mode$timescale_lwr, 0.2, 0.1)
  expect_close(timescales(fit, 2, 1)$timescale, 1, 0.2)
  expect_output(print(fit), "irregular")
  expect_refused(kedmd(data, delays = 2), "evenly spaced")
  expect_refused(transition_test(data, data), "irregular")
})

test_that("new data and successors must be on the fit's time base", {
  fit <- one_step(nottem)
  expect_refused(predict(fit, ts(nottem, frequency = 4)), "time step of 0.25")
  expect_refused(vamp_score(fit, ts(nottem, frequency = 4)), "time step of 0.25")
  daily <- one_step(data.frame(day = .Date(1:240), x = c(nottem)))
  expect_refused(predict(daily, data.frame(day = .Date(7 * 1:9), x = 50)), "time step of 7")
  expected <- eigenvalues(fit, 3)
  expect_close(eigenvalues(one_step(nottem, stats::lag(nottem, 1)), 3), expected, 1e-8)
  windows <- list(window(nottem, end = c(1939, 11)), window(nottem, start = c(1920, 2)))
  expect_close(eigenvalues(one_step(windows[[1L]], windows[[2L]]), 3), expected, 1e-8)
  expect_refused(kedmd(nottem, stats::lag(nottem, -1)), "each row's past")
})

test_that("an empty last trajectory or shard is passed over", {
  x <- as.vector(nottem)
  for (data in list(list(x, numeric()), shards(list(x, numeric()), identity))) {
    expect_close(predict(one_step(data)), predict(one_step(x)), 1e-8)
  }
})

test_that("complex snapshots are their real and imaginary parts", {
  z <- outer((0.99 * exp(0.3i))^(0:50), c(a = 1, b = 2i))
  fit <- kedmd(z[1:50, ], kernel = kernel_linear(), lambda = 0, center = FALSE)
  expect_close(eigenvalues(fit, 1), 0.99 * exp(0.3i), 1e-8)
  expect_close(predict(fit), z[51L, , drop = FALSE], 1e-6)
  expect_close(predict(fit, z[1:9, ]), z[10L, , drop = FALSE], 1e-6)
  pairs <- kedmd(z[-51L, ], z[-1L, ], kernel = kernel_linear(), lambda = 0, center = FALSE)
  expect_close(eigenvalues(pairs, 1), 0.99 * exp(0.3i), 1e-8)
})
