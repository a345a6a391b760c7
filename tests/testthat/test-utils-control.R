test_that("settings are checked by name", {
  expect_refused(fit_control("sparse"), "`solver` must be one of \"auto\", \"dense\", \"low_rank\"")
  expect_refused(fit_control(tol = 1), "`tol`")
  expect_refused(fit_control(max_pivots = 0), "`max_pivots`")
  expect_refused(fit_control(max_memory = "1GB"), "`max_memory`")
  expect_refused(fit_control(progress = NA), "`progress`")
})
