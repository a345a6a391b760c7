skip_if_not_installed("generics")

test_that("a cme's tables hold its own numbers", {
  fit <- cme(mpg ~ wt + hp, mtcars)
  expect_identical(generics::tidy(fit)$term, c("wt", "hp"))
  expect_identical(generics::tidy(fit)$bandwidth, unname(kernels(fit)$x$bandwidth))
  expect_identical(as.list(generics::glance(fit)[c("nobs", "lambda", "crps")]),
                   list(nobs = 32L, lambda = fit$lambda, crps = summary(fit)$scores$crps))
  expect_identical(nrow(generics::tidy(cme(dist ~ speed, cars, kernel_x = kernel_linear()))), 0L)

  rows <- generics::augment(fit, interval = "prediction", conf.level = 0.8)
  expect_identical(names(rows), c("mpg", "wt", "hp", ".fitted", ".resid", ".lower", ".upper"))
  expect_identical(rows$.resid, residuals(fit))
  expect_close(cbind(rows$.lower, rows$.upper), unname(predict(fit, NULL, "quantile", c(0.1, 0.9))),
               1e-12)
  expect_identical(generics::augment(fit, newdata = rows)$.resid, rows$.resid)
  expect_identical(names(generics::augment(fit, newdata = mtcars[c("hp", "wt")])),
                   c("hp", "wt", ".fitted"))
})

test_that("augment() keeps incomplete rows, and names classes and several responses", {
  rows <- generics::augment(cme(log(Ozone) ~ Solar.R, airquality), data = airquality)
  expect_identical(is.na(rows$.fitted), is.na(airquality$Solar.R))
  expect_close(na.omit(rows$.fitted + rows$.resid - log(airquality$Ozone))[1:9], numeric(9L), 1e-12)
  flowers <- cme(Species ~ ., iris)
  expect_identical(generics::augment(flowers)$.prob_setosa, predict(flowers, type = "prob")[, 1L])
  both <- cme(cbind(mpg, hp) ~ wt, mtcars)
  expect_identical(generics::augment(both, newdata = 3)$.fitted_hp,
                   unname(predict(both, 3)[, "hp"]))
})

test_that("dynamics have tables of modes, states and sets", {
  withr::local_seed(1)
  fit <- kedmd(log(lynx))
  table <- generics::tidy(fit, k = 2, conf.int = TRUE)
  expect_identical(table[c("period", "reliable", "period_lwr")],
                   as_tidy(modes(fit, 2)[c("period", "reliable", "period_lwr")]))
  expect_identical(table$modulus, Mod(eigenvalues(fit))[table$index])
  expect_identical(generics::glance(fit)$delays, fit$delays)
  rows <- generics::augment(fit, k = 1)
  index <- table$index[1L]
  expect_close(rows[[paste0(".mode", index, "_im")]], Im(eigenfunctions(fit, k = index)[, index]),
               1e-10)
  expect_identical(rows$`log(lynx)`, log(lynx)[rows$.time - 1820])

  wells <- kedmd(as.vector(sim_langevin(3000L, dt = 0.05)))
  sets <- metastable_sets(wells, 2)
  expect_identical(generics::tidy(sets)$share, unname(sets$share))
  expect_identical(generics::glance(sets)$crispness, sets$crispness)
  expect_identical(generics::augment(sets)$.set, sets$set)
  scales <- timescales(wells, 1:2)
  expect_identical(generics::tidy(scales)$conf.low, scales$lwr)
  expect_identical(generics::tidy(ck_test(wells))$steps, 5L)
  errors <- backtest(fit, 2, origins = 3, refits = 1)
  expect_identical(generics::tidy(errors)$ar, errors$ar)
})

test_that("embeddings, factors and tests have tables", {
  embedding <- kme(iris[4:5], weights = 1:150)
  expect_identical(generics::tidy(embedding)$Species, iris$Species)
  expect_close(generics::glance(embedding)$effective.nobs, sum(1:150)^2 / sum((1:150)^2), 1e-9)
  expect_identical(generics::augment(embedding)$.fitted, predict(embedding))
  difference <- witness(1:5, 3:9)
  expect_identical(generics::augment(difference, newdata = 2:3)$.fitted, difference(2:3))
  factor <- gram_factor(cars)
  expect_identical(generics::tidy(factor)$pivot, factor$pivots)
  expect_identical(generics::glance(factor)$rank, factor$rank)
  expect_identical(generics::augment(factor, newdata = cars)$.feature2, predict(factor, cars)[, 2L])
  test <- mmd_test(len ~ supp, ToothGrowth)
  expect_identical(generics::glance(test)$p.value, test$p.value)
  expect_identical(dim(generics::tidy(test))[1L], 1L)
})

test_that("every method for a suggested generic is registered with it", {
  skip_if_not_installed("ggplot2")
  methods <- ls(asNamespace("kembed"), pattern = "^(tidy|glance|augment|autoplot)\\.")
  expect_length(methods, 30L)
  for (method in strsplit(methods, ".", fixed = TRUE)) {
    home <- asNamespace(if (method[1L] == "autoplot") "ggplot2" else "generics")
    expect_type(utils::getS3method(method[1L], method[2L], optional = TRUE, envir = home),
                "closure")
  }
})

test_that("augment() keeps the response's class, and does not take inputs for outputs", {
  states <- as.matrix(cars)
  steps <- cme(states[-50L, ], states[-1L, ])
  expect_false(".resid_dist" %in% names(generics::augment(steps, newdata = states)))
  expect_identical(anyDuplicated(names(generics::augment(steps))), 0L)
  times <- .POSIXct(600 * cars$dist, "Asia/Tokyo")
  rows <- generics::augment(cme(cars$speed, times), interval = "prediction")
  expect_identical(list(rows$times, attr(rows$.lower, "tzone")), list(times, "Asia/Tokyo"))
  grades <- generics::augment(cme(ordered(dist > 40) ~ speed, cars))
  expect_gt(mean(grades[[1L]] == grades$.fitted), 0.7)
  expect_false(".time" %in% names(generics::augment(kedmd(states[-50L, ], states[-1L, ]))))
})
