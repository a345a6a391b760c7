#' @rdname timescales
#' @export
plot.kembed_timescales <- plot_whole

timescales_figure <- function(table, ...) {
  if (nrow(table) == 0L) abort("This fit has no mode but the stationary one.")
  heights <- c(table$timescale, table$lwr, table$upr)
  heights <- range(heights[heights > min(table$time) / 10 & is.finite(heights)], table$time)
  # Zero and infinity have no place on a log axis, so they run off it.
  inside <- function(values) clamp(values, heights * c(0.1, 10))
  lags <- range(table$time) * c(0.5, 2)
  series <- as_series(paste("mode", seq_len(max(table$mode))))[table$mode]
  new_figure(
    figure_axis("Lag", log = TRUE, limits = range(table$time)),
    figure_axis("Implied timescale", log = TRUE, limits = heights),
    figure_layer("band", x = lags, ymin = heights[1L] / 10, ymax = lags, colour = "grey85"),
    figure_layer("segments", x = table$time, ymin = inside(table$lwr), ymax = inside(table$upr),
                 series = series, width = 1),
    lapply(c("line", "points"), figure_layer, x = table$time, y = inside(table$timescale),
           series = series, is_main = TRUE),
    key = "grey: faster than the lag"
  )
}

#' @rdname ck_test
#' @export
plot.kembed_ck_test <- plot_whole

ck_figure <- function(test, ...) {
  curves <- test$curves
  indices <- unique(curves$index)
  names <- as_series(paste("eigenvalue", indices))
  series <- names[match(curves$index, indices)]
  new_figure(
    figure_axis("Time"), figure_axis("Autocorrelation of the mode"),
    figure_layer("band", x = curves$time, ymin = curves$lwr, ymax = curves$upr, series = series),
    figure_layer("line", x = c(0 * indices, curves$time), y = c(0 * indices + 1, curves$predicted),
                 series = c(names, series), is_main = TRUE),
    figure_layer("points", x = curves$time, y = curves$observed, series = series, is_main = TRUE),
    key = "lines: model; points: data"
  )
}

#' @rdname backtest
#' @export
plot.kembed_backtest <- plot_whole

backtest_figure <- function(table, ...) {
  labels <- c(kedmd = "kedmd()", ar = "ar()", naive = "naive", snaive = "seasonal naive")
  # Without a season, the last two are one.
  shown <- names(labels)[c(TRUE, TRUE, TRUE, any(table[["snaive"]] != table$naive))]
  new_figure(
    figure_axis("Steps ahead"), figure_axis("Root mean squared error", span = 0),
    lapply(c("line", "points"), figure_layer, x = table$step, y = as.matrix(table[shown]),
           series = as_series(unname(labels[shown]), nrow(table)), is_main = TRUE)
  )
}

#' @rdname metastable_sets
#' @export
plot.kembed_sets <- plot_columns

sets_figure <- function(sets, ..., columns = NULL) {
  view <- state_view(sets$fit, columns)
  membership <- memberships(sets$functions, view$values)
  names <- paste("set", levels(sets$set))
  state_figure(view, membership, "Membership", names,
               series = as_series(names)[max.col(membership, "first")])
}
