#' Plot a kernel mean embedding
#'
#' The embedding as a curve over one numeric column, as bars over a factor, or as contours over two
#' numeric columns. Other columns are held at their median, or their most common level.
#'
#' @param x An embedding from [kme()].
#' @param columns Names or positions of one or two columns, or `NULL` for the first two numeric
#'   ones.
#' @param ... Graphical parameters, such as `main` or `xlab`.
#' @return `x`, invisibly.
#' @examples
#' plot(kme(faithful, kernel_gaussian(c(0.3, 4))))
#' @export
plot.kembed_kme <- function(x, ..., columns = NULL) {
  plot_embedding(x, columns, "Mean embedding", ...)
  invisible(x)
}

plot_embedding <- function(x, shown_columns, height_label, ...) {
  sample <- x$sample
  is_factor <- is_factor_column(sample$columns)
  default <- if (all(is_factor)) 1L else utils::head(which(!is_factor), 2L)
  shown <- pick_columns(shown_columns %||% default, x$labels, "columns", 2L)
  if (length(shown) == 2L && any(is_factor[shown])) {
    abort("Two {.arg columns} must both be numeric. Plot a factor by itself.")
  }
  grids <- lapply(shown, column_grid, sample = sample, size = c(300L, 70L)[length(shown)],
                  margin = 0.1)
  points <- matrix(typical_row(sample), prod(lengths(grids)), length(is_factor), byrow = TRUE)
  points[, shown] <- as.matrix(expand.grid(grids))
  heights <- drop(evaluate_kme(x, points))
  along <- function(values, i) axis_values(values, sample$columns, shown[i])
  labels <- list(xlab = x$labels[shown[1L]], ylab = c(x$labels[shown[-1L]], height_label)[1L])
  colour <- plot_colours(1L)

  if (length(shown) == 2L) {
    plot_with(c(labels, list(
      x = along(sample$values[, shown[1L]], 1L), y = along(sample$values[, shown[2L]], 2L),
      xlim = range(grids[[1L]]), ylim = range(grids[[2L]]), pch = 20, col = data_colour
    )), ...)
    if (diff(range(heights)) > 0) {
      graphics::contour(grids[[1L]], grids[[2L]], matrix(heights, length(grids[[1L]])),
                        col = colour, add = TRUE)
    }
  } else if (is_factor[shown]) {
    plot_with(c(labels, list(height = heights, names.arg = sample$columns$levels[[shown]],
                             col = colour)), ..., draw = graphics::barplot)
  } else {
    plot_with(c(labels, list(x = along(grids[[1L]], 1L), y = heights, type = "l", lwd = 2,
                             col = colour, ylim = range(0, heights))), ...)
    ticks <- sample$values[spread_rows(nobs(x), 2000L), shown]
    graphics::rug(ticks, col = data_colour, quiet = TRUE)
    graphics::abline(h = 0, col = data_colour, lty = 3)
  }
}
