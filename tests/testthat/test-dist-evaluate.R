normal_prediction <- function(means, sd, support) {
  new_prediction(outer(sd * node_scores, means, `+`), node_scores, support)
}

test_that("the nodes of a normal give its closed forms", {
  means <- c(-1, 2)
  prediction <- normal_prediction(means, 3, new_support(seq(-1, 1, length.out = 99L)))
  at <- c(-40, -2, 0.3, 9)
  levels <- c(0.001, 0.3, 0.95)
  expect_close(quantiles_at(prediction, levels), outer(means, 3 * qnorm(levels), `+`), 1e-12)
  expect_close(cdf_at(prediction, at), pnorm(outer(-means, at, `+`) / 3), 1e-12)
  expect_close(log(density_at(prediction, at)), log(dnorm(outer(-means, at, `+`) / 3) / 3), 1e-9)
  expect_close(mass_at(prediction, at), matrix(0, 2L, 4L), 0)
  expect_close(cbind(means_of(prediction), variances_of(prediction)), cbind(means, 9), 0.003)
  expect_close(crps_at(prediction, means), rep(3 * (sqrt(2) - 1) / sqrt(pi), 2L), 0.001)
})

test_that("whole numbers take the mass of their stretch, far into the upper tail too", {
  prediction <- normal_prediction(1, 2, new_support(0:60))
  masses <- -diff(c(1, pnorm(0:40 + 0.5, 1, 2, lower.tail = FALSE)))
  expect_close(drop(mass_at(prediction, 0:40)) / masses, rep(1, 41L), 1e-9)
  expect_close(mass_at(prediction, c(-1, 0.5)), cbind(0, 0), 0)
  expect_close(means_of(prediction), sum(0:40 * masses), 1e-5)
})

test_that("a blend is the weighted mean of its parts' quantiles, on the response's scale", {
  uniform <- list(estimates = cbind(c(0.5, 0.25)), shares = 0.5, levels = c(0, 1), values = c(0, 1))
  state <- list(direct = uniform, errors = uniform, location = c(-1, -2), spread = c(1, 2),
                trust = 1,
                error_limits = c(-9, 9),
                scale = list(name = "log", shift = 0.01, unit = 3, top = 9))
  levels <- c(0.1, 0.25, 0.7)
  own <- cbind(levels, approx(c(0, 0.25, 1), c(0, 0.5, 1), levels)$y)
  expect_close(blend_quantiles(state, c(0.3, 0.3), levels),
               0.3 * own + 0.7 * (3 * exp(t(c(-1, -2) + c(1, 2) * t(own))) - 0.01), 1e-12)
})

test_that("smoothing keeps a normal and a point mass, and tails stay short of a bound", {
  smooth <- function(inner, y) {
    drop(smooth_nodes(list(least_slope = 1e-6), cbind(inner), new_support(y), 6))
  }
  inner <- match(inner_scores, node_scores)
  expect_close(smooth(inner_scores, c(-1, 0.1, 0.7))[inner], inner_scores, 1e-12)
  flat <- pmax(inner_scores - 1, 0) + pmin(inner_scores + 0.5, 0)
  expect_identical(smooth(flat, c(-1, 0.1, 0.7))[inner] == 0, flat == 0)
  positive <- smooth(inner_scores + 2, c(0.1, 1.2, 3))
  expect_true(all(positive > 0) && !is.unsorted(positive))
  expect_close(positive[node_scores == 0], 2, 1e-12)
})
