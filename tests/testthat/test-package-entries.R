# The .Call entries, given what the package never gives them.

# The first arguments that each entry gets while `code` runs on a copy of the package's functions.
record_entries <- function(code) {
  calls <- list()
  copy <- new.env(parent = asNamespace("kembed"))
  copy$.Call <- function(entry, ...) { # nolint: object_name_linter. R's name.
    if (is.null(calls[[entry$name]])) calls[[entry$name]] <<- list(entry, ...)
    do.call(base::.Call, list(entry, ...))
  }
  functions <- Filter(is.function, as.list(asNamespace("kembed")))
  for (name in names(functions)) copy[[name]] <- `environment<-`(functions[[name]], copy)
  eval(code, new.env(parent = copy))
  calls
}

every_entry <- quote({
  x <- as.matrix(cars)
  list(kembed_threads(), vector_path(), vector_paths(), gram(x), mmd2(x, x), gram_factor(x))
  gram_factor(seq_len(10001L), kernel_linear())
  predict(cme(x[, 1L], x[, 2L]), 10, "density")
  fine <- kernels(cme(x, x[, 2L]))$x
  fine[c("map", "local")] <- list(matrix(0.5, 1L, 2L), list(stretch = 1, noise = 0.1))
  cme(x, x[, 2L], fine)
  dynamics <- kedmd(sim_langevin(60L, dt = 0.1), delays = 1, differences = 0, lambda = 1e-3)
  list(modes(dynamics), predict(dynamics, n.ahead = 2),
       suppressWarnings(metastable_sets(dynamics, 2)))
  list(mmd_test(x, x + 1, n_resamples = 19), mmd_test(1:9, 3:12, kernel_laplace(), 19),
       hsic_test(x, x, n_resamples = 19), mmd_test(ts(x), ts(x), n_resamples = 19),
       mmd_test(split(sin(1:600), rep(1:60, 10L)), n_resamples = 3))
  list(sim_lorenz(9L), sim_logistic(9L), sim_chain(9L))
})

# Each position in a nested list, as an index vector.
positions <- function(value, at = integer()) {
  inner <- if (is.list(value)) {
    lapply(seq_along(value), function(i) positions(value[[i]], c(at, i)))
  }
  c(if (length(at) > 0L) list(at), unlist(inner, recursive = FALSE))
}

with_value <- function(whole, at, value) {
  whole[at[1L]] <- list(if (length(at) > 1L) with_value(whole[[at[1L]]], at[-1L], value) else value)
  whole
}

damaged <- function(value) {
  c(list(NULL, "text", sum, value[0L], value[-1L], c(value, value)),
    if (is.matrix(value)) list(t(value), value[-1L, , drop = FALSE], value[, -1L, drop = FALSE]),
    if (is.numeric(value) && length(value) > 0L) {
      lapply(list(NA, -1L, 0L, 3000L, Inf), function(odd) replace(value, 1L, odd))
    })
}

calls <- withr::with_seed(1L, record_entries(every_entry))

test_that("every entry refuses an argument of the wrong type", {
  expect_setequal(names(calls), names(getDLLRegisteredRoutines("kembed")$.Call))
  for (call in calls) {
    for (i in seq_along(call)[-1L]) {
      expect_refused(do.call(.Call, with_value(call, i, globalenv())), "wrong type", "malformed")
    }
  }
})

test_that("no entry crashes on a field that was edited or truncated", {
  skip_on_cran()
  withr::defer(kembed_threads(threads))
  threads <- kembed_threads()
  outcomes <- unlist(lapply(calls, function(call) {
    lapply(Filter(function(at) at[1L] > 1L && !is.function(call[[at]]), positions(call)),
           function(at) {
      vapply(damaged(call[[at]]), function(value) {
        tryCatch(mode(do.call(.Call, with_value(call, at, value))), kembed_error = function(e) {
          "error"
        })
      }, "")
    })
  }))
  expect_gt(sum(outcomes == "error"), 1000L)
})

test_that("a fit with an array cut short gives an error, or the answer that it did", {
  fits <- list(cme(dist ~ speed, cars), kedmd(log(lynx), delays = 2), kme(cars), gram_factor(cars))
  new <- list(cars[1:3, ], log(lynx), cars[1:3, ], cars[1:3, ])
  Map(function(fit, newdata) {
    expected <- predict(fit, newdata)
    for (at in positions(unclass(fit))) {
      value <- fit[[at]]
      if (!is.numeric(value) || !is.matrix(value) || nrow(value) < 2L) next
      cut <- with_value(fit, at, value[-nrow(value), , drop = FALSE])
      result <- tryCatch(suppressWarnings(predict(cut, newdata)), error = function(e) expected)
      expect_equal(result, expected, label = paste(class(fit), toString(at)))
    }
  }, fits, new)
})

test_that("every entry gives the same when R collects garbage at each allocation", {
  skip_on_cran()
  skip_on_covr()
  custom <- compile_kernel(kernel_custom(tcrossprod), as_sample(cars, "x")$columns)
  with_callbacks <- c(calls, list(
    list(C_gram, custom, diag(2), NULL),
    with_value(with_value(calls$diffusion, 2L,
                          list(potential = c, sigma = 1, dt = 1, substeps = 1)),
               4L, 3L)
  ))
  for (call in with_callbacks) {
    expected <- do.call(.Call, call)
    gctorture(TRUE)
    result <- tryCatch(do.call(.Call, call), finally = gctorture(FALSE))
    expect_identical(result, expected)
  }
})
