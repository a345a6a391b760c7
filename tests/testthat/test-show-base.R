expect_labels <- function(code, labels) {
  expect_identical(setdiff(labels, drawn_text(code)), character())
}

test_that("a cme plot is labelled with the user's names", {
  expect_labels(plot(cme(dist ~ speed, cars)), c("dist", "speed"))
  expect_labels(plot(cme(cars$speed, cars$dist), xlab = "mph"), c("cars$dist", "mph"))
  expect_labels(plot(cme(len ~ supp, ToothGrowth)), c("OJ", "VC", "len"))
  expect_labels(plot(cme(Species ~ Petal.Width, iris)), c("Probability of Species", "setosa"))
  flowers <- cme(Species ~ ., iris)
  expect_labels(plot(flowers), c("Fitted Species", "virginica"))
  expect_labels(plot(flowers, "calibration"), "Held-out probability of Species")
  several <- cme(cbind(mpg, hp) ~ wt + disp, mtcars)
  expect_labels(plot(several, response = "hp"), c("Leave-one-out median of hp", "hp"))
  expect_labels(plot(several, along = "disp"), c("disp", "mpg"))
  expect_labels(plot(several, "density", newdata = mtcars[1:2, ]), c("mpg", "row 2"))
  expect_labels(plot(cme(dist ~ speed, cars), "density", newdata = 10), "speed = 10")
  expect_labels(plot(several, "calibration"), "Share of mpg at or below it")
  expect_labels(plot(several, "tuning"), c("lambda", "Leave-one-out risk"))
  expect_refused(plot(several, response = "cyl"), "`response`")
  expect_refused(plot(update(several, lambda = 1), "tuning"), "no tuning path")
})

test_that("a kme plot shows one or two columns", {
  expect_labels(plot(kme(precip)), c("precip", "Mean embedding"))
  expect_labels(plot(kme(iris)), c("Sepal.Length", "Sepal.Width"))
  expect_labels(plot(kme(iris), columns = "Species"), c("Species", "versicolor"))
  expect_labels(plot(kme(as.Date("2020-01-01") + 100 * 0:20)), "2022")
  # In UTC these hours end before 09:00.
  expect_match(drawn_text(plot(kme(.POSIXct(3600 * 1:8, "Asia/Tokyo")), type = "l")), "1[0-7]:00",
               all = FALSE)
  expect_refused(plot(kme(precip), add = TRUE), "`add`")
  expect_refused(plot(kme(iris), columns = 4:5), "both be numeric")
})

test_that("a kedmd plot marks the leading cycle", {
  wave <- kedmd(cos(pi * 1:50 / 4), delays = 2, kernel = kernel_linear(), lambda = 1e-12)
  expect_labels(plot(wave, main = "Wave"), c("Wave", "Real part", "large points: period 8"))
})

test_that("plots of dynamics are labelled with the user's names", {
  withr::local_seed(1)
  seasons <- kedmd(nottem, delays = 12)
  expect_labels(plot(seasons, "modes"), c("Period", "1", "not reliable"))
  expect_labels(plot(seasons, "forecast"), c("Time", "nottem", "1940"))
  expect_labels(plot(seasons, "eigenfunctions"), c("nottem", "nottem[t-3]"))
  expect_labels(plot(seasons, "eigenfunctions", k = 1, columns = 1), c("Time", "1930"))
  expect_labels(plot(backtest(seasons, 3, origins = 4, refits = 1)), "Steps ahead")

  position <- sim_langevin(3000L, dt = 0.05)
  wells <- kedmd(position, delays = 1, differences = 0)
  expect_labels(plot(wells, "eigenfunctions", operator = "perron"), c("position", "Eigenfunction"))
  expect_labels(plot(timescales(wells, 1:3)), c("Lag", "Implied timescale"))
  expect_labels(plot(ck_test(wells)), "lines: model; points: data")
  expect_labels(plot(metastable_sets(wells, 2)), c("position", "Membership"))
  expect_labels(plot(metastable_sets(kedmd(sim_chain(300L)), 3)), c("1", "3"))
  plane <- kedmd(sim_langevin(1500L, dt = 0.2, potential = "triple_well"))
  expect_labels(plot(metastable_sets(plane, 2)), c("x", "y"))
})

test_that("plots of tests are labelled with the user's names", {
  withr::local_seed(1)
  test <- mmd_test(len ~ supp, ToothGrowth)
  expect_labels(plot(test), c("combined evidence", "Resamples"))
  expect_labels(plot(test, "witness", group = "VC"), c("len", "positive where VC has more mass"))
  expect_labels(plot(witness(cars[1:25, ], cars[26:50, ])), c("speed", "dist"))
  expect_labels(plot(cme_test(len ~ dose, ToothGrowth, supp), col = "red"), "dose")
  expect_labels(plot(test, "witness", col = "red"), "Witness")
  expect_labels(plot(transition_test(sim_chain(99L), sim_chain(99L))), c("state", "3"))
  expect_refused(plot(hsic_test(cars$speed, cars$dist), "where"), "`type`")
})
