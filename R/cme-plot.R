#' Plot a conditional mean embedding
#'
#' * `"fan"`: the median and the central 50%, 80% and 95% intervals. With one input,
#'   or with `along`, they are drawn against that input, the others being held at their median or
#'   most common level. Otherwise each row's leave-one-out intervals are drawn against their median.
#'   A factor response shows its class probabilities, or the counts of fitted against observed
#'   classes.
#' * `"density"`: the conditional density at a few inputs.
#' * `"calibration"`: the share of responses at or below each leave-one-out quantile, against its
#'   level; for a factor, the frequency of each class against its leave-one-out probability.
#' * `"tuning"`: the leave-one-out risk against `lambda`.
#'
#' @param x A fit from [cme()].
#' @param type String: which plot.
#' @param along Name or position of the input to vary in `"fan"`, or `NULL`.
#' @param newdata The inputs for `"density"`, or `NULL` for four training rows that span the fit.
#' @param response Name or position of the response column to show.
#' @param ... Graphical parameters, such as `main` or `xlab`.
#' @return `x`, invisibly.
#' @examples
#' fit <- cme(eruptions ~ waiting, faithful)
#' plot(fit)
#' plot(fit, "density", newdata = data.frame(waiting = c(50, 68, 85)))
#' plot(fit, "calibration")
#' plot(fit, "tuning")
#'
#' plot(cme(mpg ~ wt + hp, mtcars), along = "wt")
#' plot(cme(Species ~ Petal.Length, iris))
#' @export
plot.kembed_cme <- function(x, type = c("fan", "density", "calibration", "tuning"), along = NULL,
                            newdata = NULL, response = 1, ...) {
  type <- check_choice(type, "type", c("fan", "density", "calibration", "tuning"))
  response <- pick_columns(response, x$labels$y, "response", 1L)
  if (length(x$labels$x) == 1L) along <- along %||% 1L
  along <- optional(pick_columns, along, x$labels$x, "along", 1L)
  is_factor <- !is.null(response_levels(x))
  switch(type,
    fan = if (is_factor) plot_classes(x, along, ...) else plot_fan(x, along, response, ...),
    density = plot_densities(x, newdata, response, ...),
    calibration = plot_calibration(x, response, ...),
    tuning = plot_tuning(x, ...)
  )
  invisible(x)
}

plot_fan <- function(fit, along, response, ...) {
  rows <- held_rows(fit$design, max_plotted_rows)
  y <- fit$y$values[rows, response]
  label <- fit$labels$y[response]
  if (is.null(along)) {
    quantiles <- state_quantiles(held_out_states(fit, rows)[[response]], fan_levels)
    plot_with(list(x = quantiles[, 4L], y = y, type = "n", ylim = range(y, quantiles),
                   xlab = paste("Leave-one-out median of", label), ylab = label), ...)
    draw_fan(quantiles[, 4L], quantiles, bars = 2)
    graphics::abline(0, 1, col = plot_colours(1L), lwd = 2)
    draw_data(quantiles[, 4L], y)
    return(invisible())
  }
  path <- input_path(fit, along)
  quantiles <- state_quantiles(law_state(response_laws(fit)[[response]], path$values), fan_levels)
  x <- fit$design$points[rows, along]
  # The data belong on the fan only if no other input is being held still.
  alone <- length(fit$labels$x) == 1L
  plot_path_frame(path, range(if (alone) y, quantiles), label, ...)
  draw_fan(path$grid, quantiles, bars = if (!is.null(path$levels)) 18)
  if (alone) draw_data(x, y) else graphics::rug(x, col = data_colour, quiet = TRUE)
  draw_curves(path, quantiles[, 4L], plot_colours(1L))
}

draw_data <- function(x, y) {
  graphics::points(x, y, pch = 20, cex = 0.6, col = "grey25")
}

# Inputs that run over one column, with the others at typical values.
input_path <- function(fit, along) {
  inputs <- training_inputs(fit)
  grid <- column_grid(inputs, along, 300L)
  values <- matrix(typical_row(inputs), length(grid), ncol(inputs$values), byrow = TRUE)
  values[, along] <- grid
  list(grid = grid, values = values, levels = fit$columns$levels[[along]],
       axis = axis_values(range(grid), fit$columns, along), label = fit$labels$x[along])
}

plot_classes <- function(fit, along, ...) {
  classes <- response_levels(fit)
  colours <- plot_colours(length(classes))
  if (!is.null(along)) {
    path <- input_path(fit, along)
    plot_path_frame(path, c(0, 1.15), paste("Probability of", fit$labels$y), ...)
    draw_curves(path, class_probabilities(fit, path$values), colours)
    draw_legend(classes, col = colours, lwd = 2)
    return(invisible())
  }
  fitted <- predict_classes(fit, training_inputs(fit))
  counts <- table(as_classes(fit$y$values[, 1L], fit), fitted)
  plot_with(list(
    height = counts, col = colours, xlab = paste("Fitted", fit$labels$y),
    ylab = paste("Rows, by observed", fit$labels$y), ylim = c(0, 1.15 * max(colSums(counts))),
    legend.text = TRUE, args.legend = list(x = "top", horiz = TRUE, bty = "n")
  ), ..., draw = graphics::barplot)
}

plot_densities <- function(fit, newdata, response, ...) {
  law <- response_laws(fit)[[response]]
  values <- if (is.null(newdata)) fit$design$points else read_inputs(fit, newdata)$values
  rows <- which(stats::complete.cases(values))
  check_enough_rows(length(rows), 1L, "newdata")
  if (is.null(newdata)) {
    sizes <- if (ncol(values) == 1L) values[, 1L] else predict_means(fit, values)[, response]
    rows <- rows_by_size(sizes, 4L)
  }
  values <- values[rows, , drop = FALSE]
  y <- select_columns(fit$y, response)
  at <- column_grid(y, 1L, 600L, margin = 0.25)
  densities <- t(state_density(law_state(law, values), at))
  colours <- plot_colours(length(rows))
  plot_with(list(x = at, y = densities, type = "l", lty = 1, lwd = 2, col = colours,
                 ylim = c(0, 1.25 * max(densities)), xlab = fit$labels$y[response],
                 ylab = "Conditional density"), ..., draw = graphics::matplot)
  names <- if (ncol(values) > 1L) {
    paste("row", rows)
  } else {
    paste(fit$labels$x, "=", fit$columns$levels[[1L]][values] %||%
            format(axis_values(values[, 1L], fit$columns, 1L), digits = 4L, trim = TRUE))
  }
  graphics::legend("top", names, col = colours, lwd = 2, ncol = 2L, bty = "n")
}
