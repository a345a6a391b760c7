#' Data that are read a chunk at a time
#'
#' Describes data that lie in several files, tables or objects. It stands for `data` in [cme()] and
#' for `x` in [kedmd()]. Every row enters the fit, whose size does not grow with the data. Each
#' shard is read 5 or 6 times with given parameters and about 10 times without, so a format that is
#' quick to read pays. `vignette("methods")` describes the passes.
#'
#' A shard holds one data frame for `cme()`, or for `kedmd()` one trajectory or a long table of
#' them, at evenly spaced times; no pair spans two shards. Shards must have the same columns, in any
#' order, apart from those that a formula does not use. Factors take the union of their levels. A
#' shard that cannot be read, has other columns, or changes between passes stops the fit with an
#' error of class `kembed_error_shard` that names it.
#'
#' A formula's variables, `subset`, `weights`, `cluster` and `time` come from each shard. Terms may
#' learn from the data as `poly()` and `scale()` do. Others must work row by row, so `I(x -
#' mean(x))` is refused. `na.exclude` acts as `na.omit`.
#'
#' @section What the fit can do:
#' * Without the shards: `print()` and `plot()`; `predict()` and `simulate()` at new data;
#'   `summary()` and [expected_value()] of a `cme()`; [eigenvalues()], ten [eigenfunctions()], and
#'   forecasts.
#' * By another pass: a raw [expected_value()], whose `f` must work row by row; [risk()] on new
#'   data; [conditional_covariance()], [modes()], [singular_functions()], [vamp_score()],
#'   [timescales()] and [ck_test()].
#' * With all rows in memory: results with a row for each training row, such as `fitted()`, weights
#'   and [embedding()]; [stationary_law()], [metastable_sets()], [backtest()], [as_cme()],
#'   [kernel_bayes()] and [operator_distance()].
#'
#' The last group is refused if the rows would pass `max_memory`. The fit keeps 2,000 rows for its
#' plots and summaries, and the end of the last trajectory for forecasts. A `cme()` with `lambda`
#' given keeps 10,000, and builds its predictive distribution from those.
#'
#' @section Workers:
#' Shards are read in this process unless a [future::plan()] says otherwise. Each pass then makes
#' one future for each shard. Workers need kembed and access to the sources, and run our code on one
#' thread. A worker that dies stops the fit with an error of class `kembed_error_worker`.
#'
#' Passes do not use BLAS, but a threaded one starts its pool in every worker. Limit it before they
#' start:
#'
#' ```r
#' Sys.setenv(OPENBLAS_NUM_THREADS = 1, MKL_NUM_THREADS = 1)
#' future::plan(future::multisession, workers = 8)
#' ```
#'
#' @param sources A vector or list with an element for each shard, such as file names. Its names, if
#'   any, name the shards in errors. The fit keeps it, so give paths that will stay valid, on the
#'   workers too.
#' @param read A `function(source)` that returns the shard, and the same one each time. The fit
#'   keeps it and workers get it, with its environment, so define it away from large objects.
#' @return A list of class `kembed_shards`, with the fields `sources` and `read`.
#' @examples
#' files <- vapply(split(quakes, rep(1:4, 250)), function(part) {
#'   file <- tempfile(fileext = ".csv")
#'   write.csv(part, file, row.names = FALSE)
#'   file
#' }, "")
#' fit <- cme(mag ~ stations, shards(files, read.csv))
#' predict(fit, data.frame(stations = c(20, 80)), type = "quantile")
#' unlink(files)
#' @export
shards <- function(sources, read = readRDS) {
  check_given(missing(sources), "sources")
  check_that((is.atomic(sources) || is_trajectory_list(sources)) && length(sources) > 0L, sources,
             "sources", "a vector or list with an element for each shard")
  check_that(is.function(read), read, "read", "a function")
  structure(list(sources = sources, read = read), class = "kembed_shards")
}

#' @export
print.kembed_shards <- function(x, ...) {
  count <- length(x$sources)
  writeLines(paste0(format_count(count), if (count == 1L) " shard: " else " shards: ",
                    first_few(shard_labels(x$sources))))
  invisible(x)
}

is_shards <- function(x) {
  inherits(x, "kembed_shards")
}

check_not_shards <- function(x, arg) {
  if (is_shards(x)) {
    abort("{.arg {arg}} cannot be shards. Those serve as {.arg data} in {.fn cme} and {.arg x} in",
          "{.fn kedmd}.")
  }
}

shard_labels <- function(sources) {
  vapply(seq_along(sources), function(i) {
    source <- sources[[i]]
    name <- names(sources)[i] %||% ""
    is_text <- (is.character(source) || is.object(source)) && is.atomic(source)
    text <- c(if (!is.na(name) && nzchar(name)) name,
              if (is_text && length(source) == 1L) as.character(source))
    paste0(i, if (length(text) > 0L) paste0(" (", toString(unique(text)), ")"))
  }, "")
}

# Readers give the cause of a failure in a warning, as file() does, so those are held back until the
# outcome is known.
read_shard <- function(source, read) {
  warnings <- list()
  data <- withCallingHandlers(read(source), warning = function(condition) {
    warnings[[length(warnings) + 1L]] <<- condition
    tryInvokeRestart("muffleWarning")
  }, error = function(cause) {
    warnings <<- c(utils::tail(warnings, 1L), list(cause))
    abort("{.arg read} failed: {paste(lapply(warnings, conditionMessage), collapse = '; ')}")
  })
  for (condition in warnings) warning(condition)
  if (is.null(data)) abort("{.arg read} returned NULL.")
  data
}

# Gives an error in `code` the name of its chunk, if that is a shard.
in_chunk <- function(chunk, code) {
  if (is.null(chunk$label)) code else with_context(code, paste("Shard", chunk$label), "shard")
}
