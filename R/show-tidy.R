#' Results as tidy data frames
#'
#' Methods for the generics of the generics and broom packages, registered when those are loaded.
#'
#' | Object | `tidy()`: a row for each | `glance()`: one row | `augment()` adds |
#' |---|---|---|---|
#' | [cme()] | bandwidth | size, `lambda`, `df`, scores | `.fitted`, `.resid`, `.lower`, `.upper` |
#' | [kedmd()] | mode | size, window, `lambda` | `.mode`index, and its imaginary part |
#' | [kme()] | atom, with its `.weight` | size | `.fitted` |
#' | [witness()] | | | `.fitted` |
#' | [gram_factor()] | pivot, with the share of the trace `left` | rank and error | `.feature`rank |
#' | a test | test | the same | |
#' | [metastable_sets()] | set | count and crispness | `.set`, `.membership`set |
#' | [timescales()], [backtest()] | row of the result | | |
#'
#' A factor response gets `.prob_`level for each class. With several responses, `augment()` ends
#' each added name with the response's, and `glance()` averages the scores. Complex numbers become
#' the columns `real`, `imaginary` and `modulus`.
#'
#' @param x A result of one of those functions.
#' @param newdata,data A [sample][kembed-package] to add columns to, or `NULL` for the training rows
#'   that were used, with their `.time` if they are one trajectory.
#' @param interval String: `"prediction"` adds the ends of intervals.
#' @param conf.int Logical: add the intervals and checks of [modes()]?
#' @param new_levels String, as in [predict.kembed_cme()].
#' @param conf.level Number between 0 and 1: the level of intervals.
#' @param k Count, or `NULL` for all: how many modes, by variance explained.
#' @param ... Ignored.
#' @return A data frame with the classes of a tibble.
#' @examplesIf requireNamespace("generics", quietly = TRUE)
#' fit <- cme(mpg ~ wt + hp, mtcars)
#' generics::tidy(fit)
#' generics::glance(fit)
#' head(generics::augment(fit, interval = "prediction"))
#' generics::tidy(kedmd(log(lynx)), k = 3)
#' @name tidy.kembed
NULL

as_tidy <- function(...) {
  columns <- Filter(Negate(is.null), do.call(c, lapply(list(...), as.list)))
  count <- max(vapply(columns, NROW, 0L), 0L)
  structure(lapply(columns, function(column) if (is.null(dim(column))) unname(column) else column),
            class = c("tbl_df", "tbl", "data.frame"), row.names = .set_row_names(count))
}

complex_columns <- function(values) {
  list(real = Re(values), imaginary = Im(values), modulus = Mod(values))
}

solver_columns <- function(solver) {
  list(solver = solver$name, rank = solver[["rank"]] %||% NA_integer_,
       kernel.error = solver[["error"]] %||% 0)
}

# nolint start: object_name_linter. The generics are in Suggests, and the arguments are broom's.

#' @rdname tidy.kembed
#' @method tidy kembed_cme
#' @exportS3Method generics::tidy kembed_cme
tidy.kembed_cme <- function(x, ...) {
  table <- bandwidth_table(x)
  as_tidy(list(term = as.character(table$column), kernel = as.character(table$kernel),
               bandwidth = as.double(table$bandwidth)))
}

#' @rdname tidy.kembed
#' @method glance kembed_cme
#' @exportS3Method generics::glance kembed_cme
glance.kembed_cme <- function(x, ...) {
  summary <- summary(x)
  as_tidy(list(nobs = nobs(x), lambda = x$lambda, df = summary$df %||% NA_real_),
          solver_columns(x$solver), lapply(summary$scores[-1L], mean))
}

#' @rdname tidy.kembed
#' @method tidy kembed_kedmd
#' @exportS3Method generics::tidy kembed_kedmd
tidy.kembed_kedmd <- function(x, k = NULL, conf.int = FALSE, conf.level = 0.95, ...) {
  x <- migrate(x)
  table <- if (check_flag(conf.int, "conf.int")) modes(x, k, conf.level) else mode_table(x, k)
  as_tidy(table["index"], complex_columns(table$eigenvalue),
          Filter(Negate(is.complex), table[-1L]))
}

#' @rdname tidy.kembed
#' @method glance kembed_kedmd
#' @exportS3Method generics::glance kembed_kedmd
glance.kembed_kedmd <- function(x, ...) {
  as_tidy(list(nobs = nobs(x)), unclass(x)[c("lag", "dt", "delays", "differences", "lambda")],
          list(df = x$operator$df), solver_columns(x$solver))
}

#' @rdname tidy.kembed
#' @method tidy kembed_kme
#' @exportS3Method generics::tidy kembed_kme
tidy.kembed_kme <- function(x, ...) {
  as_tidy(labelled_frame(x$sample, x$labels), list(.weight = x$weights))
}

#' @rdname tidy.kembed
#' @method glance kembed_kme
#' @exportS3Method generics::glance kembed_kme
glance.kembed_kme <- function(x, ...) {
  as_tidy(list(nobs = nobs(x), effective.nobs = sum(x$weights)^2 / sum(x$weights^2),
               kernel = format(x$kernels$x)))
}

#' @rdname tidy.kembed
#' @method tidy kembed_factor
#' @exportS3Method generics::tidy kembed_factor
tidy.kembed_factor <- function(x, ...) {
  as_tidy(list(rank = seq_len(x$rank), pivot = x$pivots, left = trace_left(x)[-1L]))
}

#' @rdname tidy.kembed
#' @method glance kembed_factor
#' @exportS3Method generics::glance kembed_factor
glance.kembed_factor <- function(x, ...) {
  as_tidy(list(nobs = nrow(x$features)), unclass(x)[c("rank", "error", "converged")])
}

#' @rdname tidy.kembed
#' @method tidy kembed_test
#' @exportS3Method generics::tidy kembed_test
tidy.kembed_test <- function(x, ...) {
  as_tidy(unclass(x)[c("statistic", "p.value")], x$parameter,
          list(method = x$method, alternative = x[["alternative"]]))
}

#' @rdname tidy.kembed
#' @method glance kembed_test
#' @exportS3Method generics::glance kembed_test
glance.kembed_test <- tidy.kembed_test

#' @rdname tidy.kembed
#' @method tidy kembed_sets
#' @exportS3Method generics::tidy kembed_sets
tidy.kembed_sets <- function(x, ...) {
  as_tidy(list(set = as_series(levels(x$set))), unclass(x)[c("share", "lifetime")],
          named_columns(x$centers, "center_", colnames(x$centers)))
}

#' @rdname tidy.kembed
#' @method glance kembed_sets
#' @exportS3Method generics::glance kembed_sets
glance.kembed_sets <- function(x, ...) {
  as_tidy(list(nobs = length(x$set), sets = nlevels(x$set), crispness = x$crispness))
}

#' @rdname tidy.kembed
#' @method tidy kembed_timescales
#' @exportS3Method generics::tidy kembed_timescales
tidy.kembed_timescales <- function(x, ...) {
  as_tidy(x[c("lag", "time", "mode")], complex_columns(x$eigenvalue),
          list(timescale = x$timescale, conf.low = x$lwr, conf.high = x$upr))
}

#' @rdname tidy.kembed
#' @method tidy kembed_backtest
#' @exportS3Method generics::tidy kembed_backtest
tidy.kembed_backtest <- function(x, ...) {
  as_tidy(x)
}

# nolint end
