test_that("the crispness has the gradient that differences give", {
  withr::local_seed(1)
  points <- matrix(rnorm(150L), 50L)
  free <- rnorm(9L)
  differences <- vapply(1:9, function(j) {
    at <- function(change) pcca_point(replace(free, j, free[j] + change), points, 64)$value
    (at(1e-6) - at(-1e-6)) / 2e-6
  }, 0)
  expect_close(pcca_point(free, points, 64)$gradient, differences, 1e-6)
})

test_that("memberships are no less crisp than those that the points were made from", {
  withr::local_seed(1)
  memberships <- prop.table(matrix(rgamma(8000L, 0.1), 1000L) + 0.2 * runif(8000L), 1L)
  points <- qr.Q(qr(cbind(1, memberships[, -1L]))) * sqrt(1000)
  points[, 1L] <- 1
  crispness <- function(values) mean(colSums(values^2) / colSums(values))
  found <- points %*% pcca_transform(points)
  expect_gt(min(found), -1e-12)
  expect_close(rowSums(found), rep(1, 1000L), 1e-12)
  expect_gte(crispness(found), crispness(memberships))
})
