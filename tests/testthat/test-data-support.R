test_that("a support is closed only where the data show it", {
  ends <- function(y) new_support(y)$bounds
  expect_identical(ends(rep(0:2, c(170L, 26L, 4L))), c(0, Inf))
  expect_identical(new_support(rep(1:5, 40L))$values, 1:5)
  expect_identical(ends(c(rep(0, 30L), 1:70 / 7, rep(12, 20L))), c(0, 12))
  expect_identical(ends(1:99 / 101), c(0, 1))
  expect_identical(ends(1:99 / 301), c(0, Inf))
  tenths <- new_support(rep(c(1:4, 6) / 10, c(2L, 9L, 30L, 9L, 2L)))
  expect_identical(snap_to_support(tenths, c(0.31, 0.52, 0.88, -1)), c(0.3, 0.5, 0.9, 0))
})
