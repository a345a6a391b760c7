test_that("an embedding is the weighted mean of kernel functions", {
  weights <- rep(0:4, 10L)
  embedding <- kme(cars, kernel_gaussian(c(3, 20)), weights)
  new <- cars[1:7, ] + 0.5
  expect_close(predict(embedding, new),
               drop(plain_gaussian(new, cars, c(3, 20)) %*% weights) / sum(weights), 1e-15)
  expect_identical(nobs(embedding), 40L)
  expect_equal(expected_value(embedding, function(d) d$dist / d$speed),
               weighted.mean(cars$dist / cars$speed, weights))
  expect_output(print(embedding), "speed, dist.*40, weighted.*gaussian")
})

test_that("the embedding of a factor gives its frequencies", {
  expect_equal(predict(kme(c("a", "b", "b", "b")), c("b", "a")), c(0.75, 0.25))
})

test_that("bad weights are refused", {
  expect_refused(kme(1:3, weights = 1:2), "`weights` must be 3 numbers")
  expect_refused(kme(1:3, weights = c(1, -1, NA)), "position 2, 3")
  expect_refused(kme(1:3, weights = numeric(3L)), "all zero")
})
