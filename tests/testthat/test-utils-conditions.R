test_that("an error is reported at the user's own call", {
  call_of <- function(code) conditionCall(tryCatch(code, kembed_error = identity))
  expect_identical(call_of(gram(c(1, NA))), quote(gram(c(1, NA))))
  expect_identical(call_of(gram(1, kernel = kernel_imq(-1))), quote(kernel_imq(-1)))
})

test_that("an edited fit is an error, not a crash", {
  fit <- cme(dist ~ speed, cars)
  edit <- function(path, value) {
    fit[[path]] <- value
    fit
  }
  expect_refused(predict(edit(c("mean", "coefficients"), 1), 9, raw = TRUE),
                 "wrong type or size", "malformed")
  expect_refused(predict(edit(c("mean", "program"), list()), 9, raw = TRUE), "program", "malformed")
  expect_refused(predict(edit(c("operator", "upper"), diag(2)), 9, "weights"), "upper", "malformed")
  fit$mean$program[[1L]]$column <- 7L
  expect_refused(predict(fit, 9, raw = TRUE), "column", "malformed")
  expect_refused(predict(edit(c("predictive", "path", "mean", "coefficients"), 1), 9),
                 "wrong type or size", "malformed")
})
