#' Plots with ggplot2
#'
#' Each `plot()` method has an `autoplot()` method that draws the same data, with the same
#' arguments. They are registered when ggplot2 is loaded. Add themes, labels and scales as to any
#' ggplot.
#'
#' @param object What the `plot()` method takes as `x`.
#' @param ... Arguments of [plot.kembed_cme()], [plot.kembed_kedmd()], [plot.kembed_kme()],
#'   [plot.kembed_test()] and the other `plot()` methods, except graphical parameters.
#' @return A ggplot.
#' @examplesIf requireNamespace("ggplot2", quietly = TRUE)
#' fit <- cme(eruptions ~ waiting, faithful)
#' ggplot2::autoplot(fit) + ggplot2::theme_minimal()
#' ggplot2::autoplot(fit, "density")
#' ggplot2::autoplot(kedmd(log(lynx)), "forecast", n.ahead = 15)
#' @name autoplot.kembed
NULL

# nolint start: object_name_linter. The linter cannot see a generic in Suggests.

#' @rdname autoplot.kembed
#' @method autoplot kembed_cme
#' @exportS3Method ggplot2::autoplot kembed_cme
autoplot.kembed_cme <- function(object, ...) {
  as_ggplot(cme_figure(object, ...))
}

#' @rdname autoplot.kembed
#' @method autoplot kembed_kedmd
#' @exportS3Method ggplot2::autoplot kembed_kedmd
autoplot.kembed_kedmd <- function(object, ...) {
  as_ggplot(kedmd_figure(object, ...))
}

#' @rdname autoplot.kembed
#' @method autoplot kembed_kme
#' @exportS3Method ggplot2::autoplot kembed_kme
autoplot.kembed_kme <- function(object, ...) {
  as_ggplot(embedding_figure(object, ...))
}

#' @rdname autoplot.kembed
#' @method autoplot kembed_witness
#' @exportS3Method ggplot2::autoplot kembed_witness
autoplot.kembed_witness <- function(object, ...) {
  as_ggplot(witness_figure(object, ...))
}

#' @rdname autoplot.kembed
#' @method autoplot kembed_factor
#' @exportS3Method ggplot2::autoplot kembed_factor
autoplot.kembed_factor <- function(object, ...) {
  as_ggplot(factor_figure(object, ...))
}

#' @rdname autoplot.kembed
#' @method autoplot kembed_test
#' @exportS3Method ggplot2::autoplot kembed_test
autoplot.kembed_test <- function(object, ...) {
  as_ggplot(test_figure(object, ...))
}

#' @rdname autoplot.kembed
#' @method autoplot kembed_ck_test
#' @exportS3Method ggplot2::autoplot kembed_ck_test
autoplot.kembed_ck_test <- function(object, ...) {
  as_ggplot(ck_figure(object, ...))
}

#' @rdname autoplot.kembed
#' @method autoplot kembed_sets
#' @exportS3Method ggplot2::autoplot kembed_sets
autoplot.kembed_sets <- function(object, ...) {
  as_ggplot(sets_figure(object, ...))
}

#' @rdname autoplot.kembed
#' @method autoplot kembed_timescales
#' @exportS3Method ggplot2::autoplot kembed_timescales
autoplot.kembed_timescales <- function(object, ...) {
  as_ggplot(timescales_figure(object, ...))
}

#' @rdname autoplot.kembed
#' @method autoplot kembed_backtest
#' @exportS3Method ggplot2::autoplot kembed_backtest
autoplot.kembed_backtest <- function(object, ...) {
  as_ggplot(backtest_figure(object, ...))
}

# nolint end
