test_that("terms that other packages give a meaning are refused", {
  for (formula in c(len ~ supp | dose, len ~ supp + strata(dose), len ~ supp + (1 | dose),
                    as.formula("len ~ supp * survival::cluster(dose)"))) {
    expect_refused(cme(formula, ToothGrowth), "has the term.*dose")
    expect_refused(cme(formula, shards(list(ToothGrowth), identity)), "has the term")
    expect_refused(mmd_test(formula, ToothGrowth), "has the term")
    expect_refused(cme_test(formula, ToothGrowth, supp), "has the term")
  }
  expect_identical(predict(cme(len ~ I(dose > 1 | supp == "OJ"), ToothGrowth)),
                   with(ToothGrowth, predict(cme(dose > 1 | supp == "OJ", len))))
})

test_that("the response is dropped from the right, with a warning", {
  expect_warning(fit <- cme(dist ~ dist * speed, cars), class = "kembed_warning_formula")
  expect_identical(predict(fit, cars["speed"]), predict(cme(dist ~ speed, cars)))
})

test_that("cbind() keeps factors and text, and a dot on the left is the other columns", {
  data <- data.frame(a = replace(sin(1:60 * 17), 3L, NA), kind = letters[1L + 1:60 %% 7L %% 3L],
                     half = 1:60 %% 2L)
  expected <- evidence(mmd_test(split(data[-3L, 1:2], data$half[-3L])))
  expect_identical(evidence(mmd_test(cbind(a, factor(kind)) ~ half, data)), expected)
  expect_identical(evidence(mmd_test(. ~ half, data)), expected)
  fit <- cme(cbind(a, kind) ~ half, data)
  expect_identical(colnames(predict(fit)), c("a", "kinda", "kindb", "kindc"))
  expect_close(risk(fit, data[-3L, ]), risk(fit), 1e-10)
  expect_refused(mmd_test(. ~ half, data["half"]), "further columns")
})
