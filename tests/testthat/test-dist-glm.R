test_that("a logistic fit is the mode of its posterior, and a held-out link that of a refit", {
  withr::local_seed(1)
  features <- cbind(1, normal_matrix(300L, 3L))
  y <- runif(300L) < plogis(features %*% c(0.5, 2, -1, 1))[, 1L]
  problem <- list(features = features, group = c(1L, 2L, 2L, 2L), y = y, weights = rep(1, 300L),
                  offset = numeric(300L))
  model <- fit_glm(problem, logistic_family)
  plain <- function(rows) glm.fit(features[rows, ], y[rows], family = binomial())$coefficients
  expect_close(model$coefficients, plain(1:300), 0.1)
  site <- list(y = y, left_out = 1 / 300, path = list(count = 300))
  moves <- glm_link(model, logistic_family, site, features, y, 0)$link -
    features %*% model$coefficients
  refitted <- vapply(1:40, function(i) sum(features[i, ] * (plain(-i) - plain(1:300))), 0)
  expect_close(moves[1:40], refitted, 0.15 * max(abs(refitted)))
})
