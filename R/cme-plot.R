#' Plot a conditional mean embedding
#'
#' With one input, the data and the conditional mean, or for a factor response the mean of each
#' level's indicator. With several inputs, the observed response against the fitted one.
#'
#' @param x A fit from [cme()].
#' @param response Name or position of the response column to show.
#' @param ... Graphical parameters, such as `main` or `xlab`.
#' @return `x`, invisibly.
#' @examples
#' plot(cme(eruptions ~ waiting, faithful))
#' plot(cme(mpg ~ ., mtcars))
#' plot(cme(Species ~ Petal.Length, iris))
#' @export
plot.kembed_cme <- function(x, response = 1, ...) {
  column <- pick_columns(response, x$labels$y, "response", 1L)
  y <- select_columns(x$y, column)
  source <- rep(seq_along(x$labels$y), pmax(lengths(x$y$columns$levels), 1L))
  means <- function(values) evaluate_expansion(x$mean, values)[, source == column, drop = FALSE]
  if (length(x$labels$x) == 1L) {
    plot_mean_curve(x, y, x$labels$y[column], means, ...)
  } else {
    plot_against_fitted(means(x$design$points), y, x$labels$y[column], ...)
  }
  invisible(x)
}

plot_mean_curve <- function(fit, y, label, means, ...) {
  inputs <- list(values = fit$design$points, columns = fit$columns)
  grid <- column_grid(inputs, 1L, 300L)
  curves <- means(cbind(grid))
  groups <- fit$columns$levels[[1L]]
  classes <- y$columns$levels[[1L]]
  colours <- plot_colours(ncol(curves))
  heights <- if (is.null(classes)) y$values[, 1L] else rep(0, nobs(fit))

  plot_with(list(
    x = axis_values(inputs$values[, 1L], fit$columns, 1L), y = heights,
    type = if (is.null(classes)) "p" else "n", pch = 20, col = data_colour,
    ylim = range(heights, curves, if (!is.null(classes)) 1.15),
    xlim = range(grid) + if (is.null(groups)) 0 else c(-0.5, 0.5),
    xaxt = if (is.null(groups)) "s" else "n",
    xlab = fit$labels$x, ylab = if (is.null(classes)) label else paste("Share of", label)
  ), ...)
  if (!is.null(groups)) graphics::axis(1L, grid, groups)
  graphics::matlines(grid, curves, type = if (is.null(groups)) "l" else "p", lty = 1, lwd = 2,
                     pch = 18, cex = 2, col = colours)
  if (!is.null(classes)) {
    graphics::legend("top", classes, col = colours, lwd = 2, horiz = TRUE, bty = "n")
  }
}

plot_against_fitted <- function(fitted, y, label, ...) {
  classes <- y$columns$levels[[1L]]
  labels <- list(xlab = paste("Fitted", label), ylab = paste("Observed", label))
  if (is.null(classes)) {
    points <- list(x = fitted[, 1L], y = y$values[, 1L], pch = 20, col = data_colour)
    plot_with(c(points, labels), ...)
    graphics::abline(0, 1, col = plot_colours(1L), lwd = 2)
    return(invisible())
  }
  as_class <- function(codes) factor(classes[codes], classes)
  counts <- table(as_class(y$values[, 1L]), as_class(max.col(fitted, ties.method = "first")))
  plot_with(list(
    height = counts, col = plot_colours(length(classes)), xlab = labels$xlab,
    ylab = paste("Rows, by observed", label), ylim = c(0, 1.15 * max(colSums(counts))),
    legend.text = TRUE, args.legend = list(x = "top", horiz = TRUE, bty = "n")
  ), ..., draw = graphics::barplot)
}
