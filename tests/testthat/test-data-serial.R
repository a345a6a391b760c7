test_that("a series is tested alike in every class, and as plain rows that show it", {
  skip_if_not_installed("xts")
  withr::local_seed(1)
  x <- ar_series(300L, 0.9)
  y <- ar_series(300L, 0.9)
  forms <- list(identity, zoo::zoo, function(values) xts::xts(values, .Date(1:300)),
                function(values) data.frame(value = ts(values)))
  for (test in list(mmd_test, hsic_test)) {
    for (form in forms) {
      expect_identical(evidence(test(form(x), form(y))), evidence(test(ts(x), ts(y))))
    }
    expect_match(test(x, y)$method, "rows show serial dependence")
    expect_no_match(test(x, y, dependent = FALSE)$method, "serial|dependent|time")
  }
  long <- data.frame(value = c(x, y), half = rep(1:2, each = 300L), secs = cumsum(rexp(600L)),
                     u = rnorm(600L))
  expect_identical(evidence(mmd_test(value ~ half, long)), evidence(mmd_test(ts(x), ts(y))))
  expect_match(hsic_test(x, y, rnorm(300L))$method, "serial")
  expect_match(cme_test(value ~ u, long, half)$method, "serial")
  expect_identical(evidence(hsic_test(x, y, long[1:300, 0L])), evidence(hsic_test(x, y)))
})

test_that("a conditional test holds its level where the errors are serial", {
  withr::local_seed(1)
  rejections <- rowMeans(replicate(40L, {
    data <- data.frame(x = rnorm(300L), half = rep(1:2, each = 150L))
    data$y <- data$x + ar_series(300L, 0.8)
    c(cme_test(y ~ x, data, half, 99)$p.value,
      cme_test(y ~ x, data, half, 99, dependent = FALSE)$p.value) <= 0.05
  }))
  expect_lt(rejections[1L], 0.16)
  expect_gt(rejections[2L], 0.3)
})

test_that("independent rows are seldom taken for a series, and sorted ones never", {
  withr::local_seed(1)
  expect_lt(mean(replicate(300L, is_serial(numeric_sample(normal_matrix(80L, 3L))))), 0.02)
  x <- rnorm(200L)
  data <- data.frame(x, y = x + rnorm(200L, sd = 0.2), dose = round(x), half = 1:2)
  by_x <- data[order(x), ]
  tests <- list(
    mmd_test(sort(x), rnorm(200L)), hsic_test(by_x$x, by_x$y), mmd_test(y ~ half, by_x),
    hsic_test(by_x$y, by_x$y + rnorm(200L), by_x$x), mmd_test(len ~ supp, ToothGrowth),
    hsic_test(Puromycin$conc, Puromycin$rate), hsic_test(iris[1L], iris[c(3L, 5L)]),
    mmd_test(y ~ half, data[order(data$dose, data$y), c("y", "dose", "half")])
  )
  for (test in tests) expect_no_match(test$method, "serial")
})

test_that("scores and correlations are those of rank() and acf()", {
  values <- cbind(as.vector(nottem), round(as.vector(nottem) / 5), 7)
  expect_close(normal_scores(values), qnorm(apply(values, 2L, rank) / 241), 1e-14)
  centred <- scale(values[, 1:2], scale = FALSE)
  expected <- apply(centred, 2L, function(column) sum(acf(column, 8L, plot = FALSE)$acf[-1L]))
  expect_close(pooled_correlations(list(centred), 8L)$values, expected + 8 / 240, 1e-10)
})
