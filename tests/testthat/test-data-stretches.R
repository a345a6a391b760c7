test_that("stretches are whole runs of the series, spread over it, and hold its end", {
  series <- as_trajectories(list(as.double(1:30000), as.double(30001:50000)))
  part <- series_stretches(series, 12000L)
  expect_close(nrow(part$values), 12000, 4096)
  expect_identical(sum(part$lengths), nrow(part$values))
  expect_true(all(diff(part$values)[-cumsum(part$lengths)] == 1))
  expect_identical(c(max(part$values), part$longest), c(50000, 30000))
  expect_lt(min(part$values), 20000)
})
