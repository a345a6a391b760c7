#' Plot a transition operator
#'
#' * `"spectrum"`: the eigenvalues in the complex plane. Those near the unit circle decay slowly,
#'   and their angle gives their period. The oscillation that explains most variance is marked.
#' * `"modes"`: the variance that each oscillation explains, against its period. Filled points are
#'   the modes that [modes()] finds reliable.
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
                              k = NULL,
                              operator = c("koopman", "perron_frobenius"),
                              n.ahead = NULL, # nolint: object_name_linter. As in predict().
                              ..., columns = NULL) {
  k <- optional(check_count, k, "k")
  switch(check_choice(type, "type", c("spectrum", "modes", "eigenfunctions", "forecast")),
    spectrum = plot_spectrum(x, k %||% 50L, ...),
    modes = plot_modes(x, k %||% 20L, ...),
    eigenfunctions = plot_eigenfunctions(x, k %||% 3L, operator, columns, ...),
    forecast = plot_forecast(x, n.ahead %||% max(20, ceiling(2 * x$delays / x$lag)), columns, ...)
  )
  invisible(x)
}

plot_spectrum <- function(fit, k, ...) {
  values <- eigenvalues(fit, k)
  limits <- c(-1.05, 1.05) * max(1, Mod(values))
  colours <- plot_colours(2L)
  plot_with(list(x = Re(values), y = Im(values), asp = 1, xlim = limits, ylim = limits, pch = 19,
                 col = colours[1L], xlab = "Real part", ylab = "Imaginary part"), ...)
  graphics::lines(exp(1i * seq(0, 2 * pi, length.out = 361L)), col = data_colour)
  graphics::abline(h = 0, v = 0, col = data_colour, lty = 3)
  leading <- utils::head(mode_table(fit), 1L)
  if (isTRUE(is.finite(leading$period))) {
    graphics::points(c(leading$eigenvalue, Conj(leading$eigenvalue)), pch = 19, col = colours[2L])
    draw_key(paste("period", format_number(leading$period)), colours[2L])
  }
}

plot_modes <- function(fit, k, ...) {
  table <- modes(fit, k)
  table <- table[is.finite(table$period), ]
  if (nrow(table) == 0L) abort("None of these modes oscillates. Try {.fn timescales}.")
  colour <- plot_colours(1L)
  plot_with(list(x = table$period, y = table$explained, type = "h", log = "x", col = data_colour,
                 ylim = c(0, 1.1 * max(table$explained)), xlab = "Period",
                 ylab = "Share of variance explained"), ...)
  graphics::points(table$period, table$explained, pch = 21, col = colour,
                   bg = ifelse(table$reliable, colour, "white"), cex = 1.3)
  named <- utils::head(table[table$reliable, ], 3L)
  if (nrow(named) > 0L) graphics::text(named$period, named$explained,
                                       format_number(named$period, 3L), pos = 3L, xpd = NA)
  draw_key("filled: reliable", colour)
}

plot_eigenfunctions <- function(fit, k, operator, shown_columns, ...) {
  operator <- check_choice(operator, "operator", c("koopman", "perron_frobenius"))
  index <- if (fit$delays > 1L) mode_table(fit)$index else moving_modes(fit, fit$design)
  index <- utils::head(index, k)
  if (length(index) == 0L) abort("This fit has no mode but the stationary one.")
  view <- state_view(fit, shown_columns)
  values <- Re(evaluate_modes(scaled_modes(fit, index, operator), view$values))
  names <- format_eigenvalues(fit$koopman$values[index], 3L)
  if (view$is_line) {
    return(plot_state_curves(view, values, "Eigenfunction", names, ...))
  }
  if (length(index) > 1L) {
    old <- graphics::par(c("mfrow", "cex"))
    on.exit(graphics::par(old))
    graphics::par(mfrow = rev(grDevices::n2mfrow(length(index))))
  }
  shades <- grDevices::colorRampPalette(c(plot_colours(1L), "grey88", plot_colours(2L)[2L]))(65L)
  for (j in seq_along(index)) {
    limit <- stats::quantile(abs(values[, j]), 0.98) + .Machine$double.xmin
    plot_state_map(view, shades[33L + round(32 * pmin(pmax(values[, j] / limit, -1), 1))], ...)
    draw_key(paste0(names[j], "; blue is negative"), "black")
  }
}

plot_forecast <- function(fit, steps, shown_columns, ...) {
  series <- fit$series
  column <- pick_columns(shown_columns %||% 1L, fit$labels, "columns", 1L)
  if (is_factor_column(series$columns)[column]) {
    abort("A forecast's plot needs a numeric column, not a factor.")
  }
  request <- forecast_request(steps)
  origin <- forecast_origins(fit, series, length(series$lengths))[[1L]]
  if (is.null(origin)) abort("The last trajectory has no whole state to continue.")
  quantiles <- forecast_quantiles(fit, new_stepper(fit), origin,
                                  replace(request, "probs", list(fan_levels)),
                                  function(observations) observations[, column, drop = FALSE])
  end <- nrow(series$values)
  hop <- pair_hop(series, fit$lag)
  past <- seq(end - min(utils::tail(series$lengths, 1L), max(3 * request$steps * hop, 60)) + 1, end)
  times <- observation_times(fit, end + hop * seq_len(request$steps))
  plot_with(list(x = observation_times(fit, past), y = series$values[past, column], type = "l",
                 xlim = range(observation_times(fit, past), times),
                 ylim = range(series$values[past, column], quantiles, na.rm = TRUE),
                 xlab = "Time", ylab = fit$labels[column]), ...)
  draw_fan(times, quantiles, bars = if (request$steps == 1L) 8)
  graphics::lines(times, quantiles[, 4L], type = if (request$steps == 1L) "p" else "l",
                  col = plot_colours(1L), lwd = 2)
}
