days <- c(3, 9, 4, 12, 7, 1, 15, 8, 2, 11, 6, 14, 5, 13, 10, 19, 17, 22, 16, 25)

test_that("every kind of vector is the same as its numbers", {
  forms <- list(
    days, as.integer(days), stats::setNames(days, letters[1:20]), array(days), ts(days),
    data.frame(days), I(days), .Date(days), .POSIXct(days, "UTC"),
    as.POSIXlt(.POSIXct(days, "UTC")), as.difftime(days, units = "hours"),
    data.frame(when = .Date(days))
  )
  for (form in forms) expect_same_everywhere(form, matrix(days))
})

test_that("every kind of table is the same as its numeric matrix", {
  skip_if_not_installed("tibble")
  numbers <- cbind(days, days %% 3 == 0, rev(days))
  dimnames(numbers) <- NULL
  frame <- data.frame(a = .Date(days), `b c` = days %% 3 == 0, d = as.integer(rev(days)),
                      check.names = FALSE)
  nested <- data.frame(a = days, m = I(numbers[, 2:3]))
  whole <- array(as.integer(numbers), dim(numbers))
  for (form in list(frame, tibble::as_tibble(frame), nested, ts(numbers), whole)) {
    expect_same_everywhere(form, numbers)
  }
  flags <- cbind(days > 8, days %% 2 == 0)
  expect_same_everywhere(flags, 1 * flags)
})

test_that("factors and text are matched by label, whatever the levels' order", {
  text <- c("b", "a", "c", "caf\u00e9")[days %% 4 + 1]
  reference <- data.frame(days, kind = factor(text))
  forms <- list(text, iconv(text, "UTF-8", "latin1"), ordered(text),
                factor(text, c("unused", rev(unique(text)))))
  for (kind in forms) expect_same_everywhere(data.frame(days, kind), reference)
})

test_that("missing, infinite, empty and non-numeric samples are errors that say where", {
  frame <- data.frame(a = days, `{b}` = days, check.names = FALSE)
  for (name in names(entry_points)) {
    entry <- entry_points[[name]]
    frame[4L, 2L] <- -Inf
    expect_refused(entry(frame), "Column \"\\{b\\}\" of `x` has an infinite value in row 4")
    frame[4L, 2L] <- NA
    if (name != "kedmd") expect_refused(entry(frame), "missing value \\(NA\\) in row 4")
    expect_refused(entry(frame[0L, ]), "`x` has no rows")
    expect_refused(entry(frame[0L]), "`x` has no columns")
    expect_refused(entry(days + 1i), "must hold numbers.*complex")
    expect_refused(entry(data.frame(a = I(as.list(days)))), "\"a\" of `x` must hold numbers.*list")
    expect_refused(entry(array(days, c(5L, 2L, 2L))), "`x` must be a vector")
    expect_refused(entry(NULL), "`x` must be a vector")
  }
  expect_refused(gram(c("a", NA)), "missing value")
  expect_refused(gram(), "`x` is missing")
})
