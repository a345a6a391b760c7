# Each kind of ordinary or awkward input, at every entry point of helper-entry-points.R.

days <- (17 * 1:44) %% 47
kinds <- c("b", "a", "c", "caf\u00e9")[days %% 4 + 1]
table <- data.frame(days, level = cos(days), kinds)
# Tests of series, and of single steps, rightly treat a ts in their own way.
untimed <- entry_points[names(entry_points) != "mmd_test"]

test_that("every export that takes data is in a table of entry points", {
  code <- unlist(lapply(c(entry_points, newdata_points), function(entry) all.names(body(entry))))
  # These take a fit or settings. The data that the first three take are tested below, and those of
  # the last with its scores.
  others <- c(
    "embedding", "vamp_score", "kedmd", "backtest", "ck_test", "conditional_covariance", "kernels",
    "modes", "stationary_law", "timescales", "as_kernel", "kembed_threads", "score_predictions"
  )
  exports <- grep("^(kernel_(?!bayes)|sim_)", getNamespaceExports("kembed"), value = TRUE,
                  invert = TRUE, perl = TRUE)
  expect_identical(setdiff(exports, c(code, others)), character())
})

test_that("every kind of vector is the same as its numbers", {
  forms <- list(
    as.integer(days), stats::setNames(days, seq_along(days)), array(days), data.frame(days),
    I(days),
    .Date(days), .POSIXct(days, "UTC"), as.difftime(days, units = "hours"),
    data.frame(when = .Date(days))
  )
  expect_all_same(forms, matrix(days))
  expect_all_same(list(ts(days)), days, points = untimed)
  expect_all_same(list(as.POSIXlt(.POSIXct(days, "UTC"))), days)
})

test_that("every kind of table is the same as its numeric matrix", {
  skip_if_not_installed("tibble")
  numbers <- unname(cbind(days, days %% 3 == 0, rev(days)))
  frame <- data.frame(a = as.difftime(days, units = "days"), `b c` = days %% 3 == 0,
                      `{d}%s` = as.integer(rev(days)),
                      check.names = FALSE)
  nested <- data.frame(a = days, m = I(numbers[, 2:3]))
  whole <- array(as.integer(numbers), dim(numbers))
  expect_all_same(list(frame, tibble::as_tibble(frame), nested, whole), numbers, 1e-8)
  expect_all_same(list(ts(numbers)), numbers, points = untimed)
  flags <- cbind(days > 8, days %% 2 == 0)
  expect_all_same(list(flags), 1 * flags)
})

test_that("factors and text are matched by label, whatever the levels' order", {
  forms <- list(kinds, iconv(kinds, "UTF-8", "latin1"), ordered(kinds),
                factor(kinds, c("unused", rev(unique(kinds)))))
  expect_all_same(lapply(forms, function(kind) data.frame(days, kind)),
                  data.frame(days, kind = factor(kinds)), 1e-8)
})

test_that("defaults do not depend on any column's unit, origin or position", {
  x <- cbind(days, cos(days), sqrt(days %% 11))
  expect_all_same(list(x * 1e-8, x * 1e8, x * rep(c(1, 1000, 1e-3), each = 44L), x[, 3:1]), x, 1e-8)
  shifted <- x + 1.7e9
  expect_all_same(list(shifted), shifted - 1.7e9, 1e-8)
})

test_that("sparse matrices, zoo series and SPSS columns are the same as their numbers", {
  skip_if_not_installed("Matrix")
  skip_if_not_installed("xts")
  numbers <- cbind(a = days * (days > 20), b = cos(days))
  expect_all_same(list(Matrix::Matrix(numbers, sparse = TRUE)), numbers,
                  points = c(sample_points, trajectory_points))
  # The others rearrange the rows, which a series with an index does not allow.
  in_order <- c(sample_points[!names(sample_points) %in% c("mmd_test", "kedmd(x, y)")],
                trajectory_points["kedmd"])
  expect_all_same(list(zoo::zoo(numbers), xts::xts(numbers, .Date(1:44))), ts(numbers), 1e-8,
                  in_order)
  spss <- function(values) {
    structure(values, na_values = -99, na_range = c(900, 999),
              class = c("haven_labelled_spss", "haven_labelled", "vctrs_vctr", "double"))
  }
  coded <- list2DF(list(days = spss(replace(days, c(5L, 9L), c(-99, 998))), level = cos(days)))
  gapped <- data.frame(days = replace(days, c(5L, 9L), NA), level = cos(days))
  expect_all_same(list(coded), gapped, points = c(formula_points, trajectory_points["kedmd"]))
  expect_refused(gram(coded), "missing value .* in row 5, 9")
})

test_that("text that is not valid in the locale keeps its rows", {
  withr::local_locale(LC_CTYPE = "C")
  for (label in c("caf\xe9", "caf\xc3\xa9")) {
    expect_all_same(list(data.frame(days, kind = c("a", "b", label)[days %% 3 + 1])),
                    data.frame(days, kind = c("a", "b", "c")[days %% 3 + 1]), 1e-8)
  }
})

test_that("numbers held as text and censored times are refused, naming the column and a cell", {
  cells <- list(`n/a` = replace(days, 7L, "n/a"), `1,0` = format(1000 + days / 2, big.mark = ","),
                kg = factor(c("kg", days[-1L])), `%` = paste0(days %% 4, "%"),
                `2020-0` = format(.Date(18262 + days), "%Y-%m-%d %Z"))
  at_each(entry_points, function(entry) {
    for (cell in names(cells)) {
      expect_error(entry(data.frame(days, mass = cells[[cell]])),
                   paste0("\"mass\".*as text.*", cell), class = "kembed_error")
    }
  })
  censored <- structure(cbind(time = days, status = days %% 2), class = "Surv")
  expect_refused(cme(censored ~ cos(days)), "censored")
  expect_refused(mmd_test(censored ~ kinds), "censored")
  expect_refused(hsic_test(censored, days), "censored")
})

test_that("labels that hold digits stay labels", {
  labels <- list(as.character(days %% 4), factor(days %% 15 / 2), paste0(days %% 3 * 10, "mg"),
                 c("18-24", "25-34", "35+")[days %% 3 + 1])
  for (label in labels) {
    expect_close(gram(data.frame(days, label)),
                 gram(data.frame(days, label = letters[match(label, unique(label))])), 1e-12)
  }
})

test_that("an identifier is refused where a kernel is to be chosen", {
  named <- data.frame(days, who = paste0("person_", days))
  points <- c(formula_points, trajectory_points, sample_points[c("cme", "hsic_test", "mmd_test")])
  at_each(points, function(entry) {
    expect_error(entry(named), "\"who\".*person_.*identifier", class = "kembed_error")
  })
})

test_that("a constant column is ignored", {
  expect_all_same(list(cbind(table, flat = 7, same = "a", sum = c(0.3, 0.1 + 0.2))), table, 1e-8)
})

test_that("ties, few values, an outlier, stacked rows and constant data give finite results", {
  awkward <- list(
    tied = replace(numeric(100L), c(7L, 60L), 1:2), three = rep(c(1, 2, 2, 5), 25L),
    outlier = replace(days, 9L, 1e7), stacked = rbind(table, table), constant = rep(3, 44L),
    clusters = cbind(days + 1e9 * (days > 20), cos(days))
  )
  for (x in awkward) at_each(entry_points, function(entry) expect_true(all(is.finite(entry(x)))))
})

test_that("missing, infinite, empty and non-numeric samples are errors that say where", {
  frame <- data.frame(a = days, `{b}` = days, check.names = FALSE)
  spoilt <- function(value) replace(frame, cbind(3L, 2L), value)
  refused <- function(entry, x, message) {
    expect_error(entry(x), message, class = "kembed_error")
  }
  at_each(entry_points, function(entry) {
    refused(entry, spoilt(-Inf), "Column \"\\{b\\}\" of `.*` has an infinite value in row [23]")
    refused(entry, frame[0L, ], "no rows|0 usable|empty|element for each")
    refused(entry, data.frame(days, z = days + 1i), "must hold numbers.*complex")
    refused(entry, data.frame(a = I(as.list(days))), "list")
  })
  at_each(sample_points, function(entry) {
    refused(entry, spoilt(NA), "missing value \\(NA\\) in row [23]")
  })
  at_each(sample_points[names(sample_points) != "hsic_test(given)"], function(entry) {
    refused(entry, frame[0L], "has no columns")
  })
  for (x in list(array(days, c(11L, 2L, 2L)), NULL)) expect_refused(gram(x), "must be a vector")
  expect_refused(gram(c("a", NA)), "missing value")
  expect_refused(gram(), "`x` is missing")
})

test_that("one row is an error or an answer, and never a fault", {
  at_each(entry_points, function(entry) {
    result <- tryCatch(entry(table[1L, ]), kembed_error_input = function(refusal) 0)
    expect_true(all(is.finite(result)))
  })
})

test_that("a formula drops incomplete rows, and a trajectory the pairs that touch them", {
  frame <- with_response(table)
  gapped <- replace(frame, cbind(c(5L, 30L), 1:2), NA)
  for (fit in list(
    function(data) fitted(cme(response ~ days + level, data)),
    function(data) {
      fitted(cme(response ~ days + level, shards(list(data[1:9, ], data[-(1:9), ]), identity)))
    },
    function(data) evidence(mmd_test(cbind(days, level) ~ half, data)),
    function(data) evidence(cme_test(response ~ days + level, data, half))
  )) {
    expect_close(fit(gapped), fit(na.omit(gapped)), 1e-10)
  }
  series <- replace(days, 20L, NA)
  parts <- list(days[1:19], days[21:44])
  for (fit in list(
    function(x) eigenvalues(one_step(x), 3), function(x) evidence(transition_test(x, days)),
    function(x) vamp_score(one_step(days), x), function(x) timescales(one_step(x), 1:2)$timescale
  )) {
    expect_close(fit(series), fit(parts), 1e-10)
  }
})

test_that("new data are matched by name and label, and keep their incomplete rows", {
  at_each(newdata_points, function(entry) {
    ask <- entry(table)
    expected <- as.matrix(ask(table[1:6, ]))
    shuffled <- cbind(extra = "?", rev(table[1:6, ]))
    shuffled$kinds <- factor(shuffled$kinds, rev(unique(kinds)))
    expect_close(as.matrix(ask(shuffled)), expected, 1e-12)
    expect_close(as.vector(ask(table[2L, ])), as.vector(expected[2L, ]), 1e-12)
    gapped <- as.matrix(ask(replace(table[1:6, ], cbind(c(2L, 5L), c(1L, 3L)), NA)))
    expect_identical(which(is.na(gapped[, 1L])), c(2L, 5L))
    expect_close(gapped[-c(2L, 5L), ], expected[-c(2L, 5L), ], 1e-12)
    expect_identical(NROW(ask(table[0L, ])), 0L)
    expect_true(all(is.na(ask(data.frame(days = NA, level = NA, kinds = NA)))))
    expect_refused(ask(table[-2L]), "lacks the column level")
    expect_refused(ask(transform(table, kinds = "z")), "level that the training data lack: z")
    expect_refused(ask(transform(table, days = Inf)), "infinite")
  })
})

test_that("a fit warns of new data far outside its inputs, by row", {
  far <- replace(table[1:3, ], cbind(2L, 1L), 1e4)
  # Embeddings and features are exact anywhere.
  fits <- newdata_points[!grepl("kme|factor|witness", names(newdata_points))]
  at_each(fits, function(entry) {
    ask <- entry(table)
    expect_match(capture_warnings(ask(far)), "far outside the training inputs in row 2\\.")
  })
  expect_warning(embedding(cme(table, wave(table)), far), "row 2\\.")
})

test_that("a faulty custom kernel is an error everywhere", {
  faults <- list(
    "not positive definite" = function(x, y) plain_distances(x, y),
    "not symmetric" = function(x, y) plain_gaussian(x, y + 1),
    "failed: no \\{luck\\}" = function(x, y) stop("no {luck}"),
    "must return a" = function(x, y) 1,
    "missing or infinite" = function(x, y) NA * tcrossprod(x, y)
  )
  x <- days / 15
  for (message in names(faults)) {
    at_each(kernel_points, function(entry) {
      expect_refused(entry(x, kernel_custom(faults[[message]])), message, "kernel")
    })
  }
})

test_that("a forked child gives every entry point's result after a threaded call", {
  skip_on_os("windows")
  skip_on_cran()
  results <- function() lapply(entry_points, function(entry) entry(table))
  gram(normal_matrix(2000L, 8L))
  job <- parallel::mcparallel(results())
  forked <- parallel::mccollect(job, wait = FALSE, timeout = 600)
  if (is.null(forked)) tools::pskill(job$pid)
  expect_equal(forked[[1L]], results(), tolerance = 1e-12)
})
