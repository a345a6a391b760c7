#' Plot a transition operator
#'
#' * `"spectrum"`: the eigenvalues in the complex plane. Those near the unit circle decay slowly,
#'   and their angle gives their period. The oscillation that explains most variance is marked.
#' * `"modes"`: the variance that each oscillation explains, against its period. Colour marks the
#'   modes that [modes()] finds reliable.
#' * `"eigenfunctions"`: their real parts. On states with one column they are curves; otherwise each
#'   colours the training states in a panel of its own.
#' * `"forecast"`: the end of the series, and the fan of its continuation.
#'
#' [timescales()], [ck_test()], [metastable_sets()] and [backtest()] have plots of their own.
#'
#' @param x A fit from [kedmd()].
#' @param type String: one of the above.
#' @param k Count, or `NULL`: how many eigenvalues (by default 50), modes (20) or eigenfunctions (3)
#'   to show. Eigenfunctions come by modulus, or with delays by variance explained.
#' @param operator As in [eigenfunctions()].
#' @param columns Names or positions, or `NULL` for the first: for eigenfunctions, two columns of
#'   the states, or one to show against time; for a forecast, one column of the series.
#' @param n.ahead Count, or `NULL` for twice the delays and at least 20: the steps to forecast.
#' @param ... Graphical parameters, such as `main` or `xlim`.
#' @return `x`, invisibly.
#' @examples
#' fit <- kedmd(log(lynx))
#' plot(fit)
#' plot(fit, "modes")
#' plot(fit, "eigenfunctions", k = 1)
#' plot(fit, "forecast")
#' @export
plot.kembed_kedmd <- function(x, type = c("spectrum", "modes", "eigenfunctions", "forecast"),
                              k = NULL, operator = c("koopman", "perron_frobenius"),
                              n.ahead = NULL, # nolint: object_name_linter. As in predict().
                              ..., columns = NULL) {
  draw_figure(as_figure(x, type, k, operator, n.ahead, columns = columns), ...)
  invisible(x)
}

kedmd_plot_types <- eval(formals(plot.kembed_kedmd)$type)

kedmd_figure <- function(fit, type = kedmd_plot_types, k = NULL, operator = "koopman",
                         n.ahead = NULL, ..., # nolint: object_name_linter. As in predict().
                         columns = NULL) {
  k <- optional(check_count, k, "k")
  switch(check_choice(type, "type", kedmd_plot_types),
    spectrum = spectrum_figure(fit, k %||% 50L),
    modes = modes_figure(fit, k %||% 20L),
    eigenfunctions = eigenfunction_figure(fit, k %||% 3L, operator, columns),
    forecast = forecast_figure(fit, n.ahead %||% max(20, ceiling(2 * fit$delays / fit$lag)),
                               columns)
  )
}

spectrum_figure <- function(fit, k) {
  values <- eigenvalues(fit, k)
  circle <- exp(1i * seq(0, 2 * pi, length.out = 361L))
  leading <- utils::head(mode_table(fit), 1L)
  is_cycle <- isTRUE(is.finite(leading$period))
  new_figure(
    figure_axis("Real part"), figure_axis("Imaginary part"),
    figure_layer("line", x = Re(circle), y = Im(circle), colour = data_colour, width = 1),
    guide_layer(0, 0, dashes = 3L),
    figure_layer("vertical", x = 0, colour = data_colour, width = 1, dashes = 3L),
    figure_layer("points", x = Re(values), y = Im(values), is_main = TRUE),
    if (is_cycle) {
      figure_layer("points", x = Re(leading$eigenvalue), y = c(-1, 1) * Im(leading$eigenvalue),
                   colour = plot_colours(2L)[2L], size = 1.7)
    },
    key = if (is_cycle) paste("large points: period", format_number(leading$period)), asp = 1
  )
}

modes_figure <- function(fit, k) {
  table <- modes(fit, k)
  table <- table[is.finite(table$period), ]
  if (nrow(table) == 0L) abort("None of these modes oscillates. Try {.fn timescales}.")
  named <- utils::head(table[table$reliable, ], 3L)
  new_figure(
    figure_axis("Period", log = TRUE),
    figure_axis("Share of variance explained", span = 1.1 * max(table$explained)),
    figure_layer("segments", x = table$period, ymin = 0, ymax = table$explained,
                 colour = data_colour, width = 1),
    figure_layer("points", x = table$period, y = table$explained, size = 1.4,
                 series = factor(table$reliable, c(TRUE, FALSE), c("reliable", "not reliable"))),
    if (nrow(named) > 0L) {
      figure_layer("text", x = named$period, y = named$explained,
                   label = format_number(named$period, 3L), colour = "black")
    }
  )
}

eigenfunction_figure <- function(fit, k, operator, shown_columns) {
  operator <- check_choice(operator, "operator", c("koopman", "perron_frobenius"))
  index <- if (fit$delays > 1L) mode_table(fit)$index else nonstationary_modes(fit, fit$design)
  index <- utils::head(index, k)
  if (length(index) == 0L) abort("This fit has no mode but the stationary one.")
  view <- state_view(fit, shown_columns)
  values <- Re(evaluate_modes(scaled_modes(fit, index, operator), view$values))
  names <- format_eigenvalues(fit$koopman$values[index], 3L)
  limits <- column_quantiles(abs(values), 0.98) + .Machine$double.xmin
  state_figure(view, values, "Eigenfunction", names, panel = as_series(names, nrow(values)),
               shade = clamp(scale_columns(values, 1 / limits), c(-1, 1)), key = "blue is negative")
}

forecast_figure <- function(fit, steps, shown_columns) {
  series <- fit$series
  column <- pick_columns(shown_columns %||% 1L, fit$labels, "columns", 1L)
  if (is_factor_column(series$columns)[column]) {
    abort("A forecast's plot needs a numeric column, not a factor.")
  }
  request <- forecast_request(steps)
  forecaster <- forecaster_of(fit)
  origin <- forecast_origins(fit, series, forecaster$span, last_trajectory(series$lengths))[[1L]]
  if (is.null(origin)) abort("The last trajectory has no whole state to continue.")
  quantiles <- forecast_quantiles(forecaster, origin,
                                  replace(request, "probs", list(fan_levels)),
                                  function(observations) observations[, column, drop = FALSE])
  end <- nrow(series$values)
  row_lag <- lag_in_rows(series, fit$lag)
  past <- seq(end - min(series$lengths[last_trajectory(series$lengths)],
                        max(3 * request$steps * row_lag, 60)) + 1, end)
  times <- as.double(observation_times(fit, end + row_lag * seq_len(request$steps)))
  new_figure(
    time_axis(fit), column_axis(fit$labels[column], series$columns, column),
    figure_layer("line", x = as.double(observation_times(fit, past)),
                 y = series$values[past, column], colour = "black", width = 1, is_main = TRUE),
    fan_layers(times, quantiles, bars = if (request$steps == 1L) 8),
    figure_layer(if (request$steps == 1L) "points" else "line", x = times, y = quantiles[, 4L]),
    key = fan_key
  )
}

time_axis <- function(fit) {
  times <- utils::tail(fit$series$form[["timing"]]$times, 1L)
  column_axis("Time", as_sample(if (nzchar(time_unit(times))) times else 0, "time")$columns, 1L)
}

# Figures of functions of a fit's states.

# Where to evaluate them: `values` on a grid if the states are a line, else some training states,
# with their `positions` on two `axes`. One column is then shown against time.
state_view <- function(fit, columns) {
  labels <- state_labels(fit)
  rows <- held_rows(fit$design, max_plotted_rows)
  states <- training_states(fit, rows)
  shown <- optional(pick_columns, columns, labels, "columns", 2L)
  axis <- function(j) column_axis(labels[j], states$columns, j)
  if (length(labels) == 1L) {
    return(list(is_line = TRUE, values = cbind(column_grid(states, 1L, 300L)), axis = axis(1L),
                data = states$values))
  }
  # Neighbouring delays are nearly equal, so a lone series is shown against an older one.
  shown <- shown %||% c(1L, if (length(fit$labels) == 1L) 1L + ceiling(fit$delays / 5) else 2L)
  times <- as.double(observation_times(fit, fit$rows[fit$design$from[rows]]))
  list(is_line = FALSE, values = states$values,
       positions = utils::tail(c(list(times), lapply(shown, function(j) states$values[, j])), 2L),
       axes = utils::tail(c(list(time_axis(fit)), lapply(shown, axis)), 2L))
}

# On a line, the `curves` with their `label` and `names`; else the states, as `...` colours them.
state_figure <- function(view, curves, label, names, ..., key = NULL) {
  if (view$is_line) {
    return(new_figure(view$axis, figure_axis(label),
                      if (is.null(view$axis$levels)) rug_layer(view$data),
                      curve_layer(view$axis, view$values, curves, names)))
  }
  new_figure(view$axes[[1L]], view$axes[[2L]], key = key,
             figure_layer("points", x = view$positions[[1L]], y = view$positions[[2L]], ...,
                          size = 0.6, is_main = TRUE))
}
