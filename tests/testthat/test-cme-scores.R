test_that("scores on new data are those of the predictions", {
  odd <- seq(1L, 272L, by = 2L)
  fit <- cme(eruptions ~ waiting, faithful[odd, ])
  new <- faithful[-odd, ]
  y <- new$eruptions
  scores <- score_predictions(fit, rbind(new, NA))
  expect_named(scores, c("n", "rmse", "crps", "log_score", paste0("coverage_", c(50, 90, 95))))
  expect_identical(scores$n, 136L)
  expect_close(scores$rmse, sqrt(mean((y - predict(fit, new))^2)), 1e-12)
  expect_close(scores$log_score, -mean(log(diag(predict(fit, new, "density", at = y)))), 1e-12)
  expect_close(scores$coverage_90, coverage(fit, cbind(new, y)), 1e-12)
  at <- seq(-1, 8, by = 0.002)
  expect_close(scores$crps,
               0.002 * sum((predict(fit, new, "cdf", at = at) - outer(y, at, `<=`))^2) / 136,
               0.001)

  new$late <- new$waiting > 70
  by_part <- score_predictions(fit, new, "late")
  expect_identical(by_part$late, c(FALSE, TRUE))
  expect_close(unlist(by_part[2L, -1L]), unlist(score_predictions(fit, new[new$late, ])), 1e-12)
  expect_identical(score_predictions(fit, by = odd > 100L)$n, c(50L, 86L))
  expect_refused(score_predictions(fit, new, "early"), "early")
  expect_refused(score_predictions(fit, new, 1:3), "`by`")
  expect_refused(score_predictions(fit, new["waiting"]), "eruptions")
})

test_that("classes and several responses are scored", {
  fit <- cme(Species ~ Sepal.Width, iris)
  chances <- predict(fit, iris, "prob")
  truth <- outer(iris$Species, levels(iris$Species), `==`)
  expect_close(unlist(score_predictions(fit, iris)),
               c(150, mean(predict(fit, iris) == iris$Species), sum((chances - truth)^2) / 150,
                 -mean(log(chances[truth]))), 1e-12)
  both <- score_predictions(cme(mtcars$wt, mtcars[c("mpg", "hp")]), mtcars$wt, mtcars$am, mtcars)
  expect_identical(both[1:3], data.frame(by = c(0, 1), response = rep(c("mpg", "hp"), each = 2L),
                                         n = c(19L, 13L)))
})

test_that("reported scores on pure noise are those of guessing", {
  withr::local_seed(6)
  scores <- replicate(6L, unlist(score_predictions(cme(normal_matrix(100L, 50L), gl(2L, 50L)))))
  # Cross-validated accuracies vary more than binomial ones, with a standard error near 0.07.
  expect_close(scores["accuracy", ], rep(0.5, 6L), 3 * 0.07)
  expect_close(rowMeans(scores)[c("accuracy", "brier")], c(0.5, 0.5), 0.06)
})
