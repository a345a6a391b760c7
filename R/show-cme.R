#' Plot a conditional mean embedding
#'
#' * `"fan"`: the median and the central 50%, 80% and 95% intervals. With one input,
#'   or with `along`, they are drawn against that input, the others being held at their median or
#'   most common level. Otherwise each row's leave-one-out intervals are drawn against their median.
#'   A factor response shows its class probabilities, or the counts of fitted against observed
#'   classes.
#' * `"density"`: the conditional density at a few inputs.
#' * `"calibration"`: the share of responses at or below each held-out quantile, against its
#'   level; for a factor, the frequency of each class against its held-out probability. No row
#'   helped to calibrate its own prediction, so the curve can leave the diagonal.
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
  draw_figure(as_figure(x, type, along, newdata, response), ...)
  invisible(x)
}

cme_plot_types <- eval(formals(plot.kembed_cme)$type)

cme_figure <- function(fit, type = cme_plot_types, along = NULL, newdata = NULL, response = 1,
                       ...) {
  type <- check_choice(type, "type", cme_plot_types)
  response <- pick_columns(response, fit$labels$y, "response", 1L)
  if (length(fit$labels$x) == 1L) along <- along %||% 1L
  along <- optional(pick_columns, along, fit$labels$x, "along", 1L)
  is_factor <- !is.null(response_levels(fit))
  switch(type,
    fan = if (is_factor) class_figure(fit, along) else fan_figure(fit, along, response),
    density = density_figure(fit, newdata, response),
    calibration = calibration_figure(fit, response),
    tuning = tuning_figure(fit)
  )
}

response_axis <- function(fit, response, prefix = NULL) {
  column_axis(paste0(prefix, fit$labels$y[response]), fit$y$columns, response)
}

fan_figure <- function(fit, along, response) {
  rows <- held_rows(fit$design, max_plotted_rows)
  observed <- function(x) {
    figure_layer("points", x = x, y = fit$y$values[rows, response], colour = "grey25", size = 0.5)
  }
  if (is.null(along)) {
    rows <- rows[!is_unscored_pivot(predictive(fit), design_points(fit$design, rows))]
    quantiles <- quantiles_at(held_out_prediction(predictive(fit), fit, rows, response), fan_levels)
    kind <- if (predictive(fit)$is_folded) "Fitted" else "Leave-one-out"
    return(new_figure(
      response_axis(fit, response, paste(kind, "median of ")), response_axis(fit, response),
      fan_layers(quantiles[, 4L], quantiles, bars = 2),
      figure_layer("slope", intercept = 0, slope = 1, is_main = TRUE), observed(quantiles[, 4L]),
      key = fan_key
    ))
  }
  path <- input_path(fit, along)
  quantiles <- quantiles_at(typical_prediction(fit, path$values, response), fan_levels)
  x <- fit$design$points[rows, along]
  new_figure(
    path$axis, response_axis(fit, response),
    fan_layers(path$grid, quantiles, bars = if (!is.null(path$axis$levels)) 18),
    # The data belong on the fan only if no other input is being held still.
    if (length(fit$labels$x) == 1L && is.null(fit$exposure)) observed(x) else rug_layer(x),
    curve_layer(path$axis, path$grid, quantiles[, 4L]), key = fan_key
  )
}

# At the median exposure, unless one is given.
typical_prediction <- function(fit, values, response, exposure = NULL) {
  if (!has_numeric_response(fit)) abort("This plot needs a numeric response, not a factor.")
  exposure <- exposure %||% rep(stats::median(fit$exposure), nrow(values))
  predictions_at(fit, values, exposure)[[response]]
}

# Inputs that run over one column, with the others at typical values.
input_path <- function(fit, along) {
  inputs <- training_inputs(fit)
  grid <- column_grid(inputs, along, 300L)
  values <- matrix(typical_row(inputs), length(grid), ncol(inputs$values), byrow = TRUE)
  values[, along] <- grid
  list(grid = grid, values = values, axis = column_axis(fit$labels$x[along], fit$columns, along))
}

class_figure <- function(fit, along) {
  classes <- response_levels(fit)
  if (!is.null(along)) {
    path <- input_path(fit, along)
    return(new_figure(
      path$axis, figure_axis(paste("Probability of", fit$labels$y), span = 0:1),
      curve_layer(path$axis, path$grid, class_probabilities(fit, path), classes)
    ))
  }
  counts <- table(predict_classes(fit, training_inputs(fit)), as_classes(fit$y$values[, 1L], fit))
  tops <- counts %*% upper.tri(counts, diag = TRUE)
  new_figure(
    response_axis(fit, 1L, "Fitted "), figure_axis(paste("Rows, by observed", fit$labels$y)),
    figure_layer("bars", x = seq_along(classes) - 0.4, xmax = seq_along(classes) + 0.4,
                 ymin = as.vector(tops - counts), ymax = tops,
                 series = as_series(classes, length(classes)))
  )
}

density_figure <- function(fit, newdata, response) {
  inputs <- if (is.null(newdata)) training_inputs(fit) else read_inputs(fit, newdata)
  values <- inputs$values
  rows <- which(stats::complete.cases(values, inputs$exposure))
  check_enough_rows(length(rows), 1L, "newdata")
  if (is.null(newdata)) {
    sizes <- if (ncol(values) == 1L) values[, 1L] else predict_means(fit, inputs, TRUE)[, response]
    rows <- rows_by_size(sizes, 4L)
  }
  values <- values[rows, , drop = FALSE]
  at <- column_grid(fit$y, response, 600L, margin = 0.25)
  names <- if (ncol(values) > 1L) {
    paste("row", rows)
  } else {
    paste(fit$labels$x, "=",
          format(decode_column(values[, 1L], fit$columns, 1L), digits = 4L, trim = TRUE))
  }
  axis <- response_axis(fit, response)
  densities <- density_at(typical_prediction(fit, values, response, inputs$exposure[rows]), at)
  new_figure(axis, figure_axis("Conditional density"), curve_layer(axis, at, t(densities), names))
}

calibration_figure <- function(fit, response) {
  weights <- predictive(fit)$weights
  scores <- predictive(fit)$distributions[[response]]$scores
  figure <- function(x_label, y_label, x, y, kinds) {
    new_figure(figure_axis(x_label, span = 0:1), figure_axis(y_label, span = 0:1),
               guide_layer(0, 1),
               lapply(kinds, figure_layer, x = x, y = y, is_main = TRUE))
  }
  if (is.null(response_levels(fit))) {
    levels <- 0:100 / 100
    return(figure("Held-out quantile",
                  paste("Share of", fit$labels$y[response], "at or below it"), levels,
                  pit_shares(scores[, c("below", "at_most")], weights, levels), "line"))
  }
  chances <- scores[, colnames(scores) == "", drop = FALSE]
  bins <- findInterval(chances, 1:9 / 10)
  mean_by_bin <- function(values) {
    drop(rowsum(as.vector(weights * values), bins) / rowsum(rep_len(weights, length(bins)), bins))
  }
  figure(paste("Held-out probability of", fit$labels$y), "Observed frequency",
         mean_by_bin(chances), mean_by_bin(scores[, "code"] == col(chances)), c("line", "points"))
}

tuning_figure <- function(fit) {
  if (!"lambda" %in% fit$chosen) abort("There is no tuning path, because {.arg lambda} was given.")
  path <- fit$tuning[is.finite(fit$tuning$risk), ]
  # The risk can soar as lambda vanishes, which would flatten the part that matters.
  limits <- c(min(path$risk), min(max(path$risk), 2 * path$risk[1L]))
  new_figure(
    figure_axis("lambda", log = TRUE), figure_axis("Leave-one-out risk", limits = limits),
    figure_layer("line", x = path$lambda, y = path$risk, is_main = TRUE),
    figure_layer("points", x = fit$lambda, y = limits[1L], colour = plot_colours(2L)[2L],
                 size = 1.3)
  )
}
