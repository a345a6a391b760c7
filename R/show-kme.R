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
plot.kembed_kme <- plot_columns

embedding_figure <- function(x, ..., columns = NULL, height_label = "Mean embedding") {
  sample <- x$sample
  is_factor <- is_factor_column(sample$columns)
  default <- if (all(is_factor)) 1L else utils::head(which(!is_factor), 2L)
  shown <- pick_columns(columns %||% default, x$labels, "columns", 2L)
  if (length(shown) == 2L && any(is_factor[shown])) {
    abort("Two {.arg columns} must both be numeric. Plot a factor by itself.")
  }
  grids <- lapply(shown, column_grid, sample = sample, size = c(300L, 70L)[length(shown)],
                  margin = 0.1)
  points <- matrix(typical_row(sample), prod(lengths(grids)), length(is_factor), byrow = TRUE)
  points[, shown] <- as.matrix(expand.grid(grids))
  heights <- drop(evaluate_kme(x, points))
  axes <- lapply(shown, function(j) column_axis(x$labels[j], sample$columns, j))
  atoms <- sample$values[spread_rows(nobs(x), max_plotted_rows), shown, drop = FALSE]
  at <- points[, shown[1L]]

  if (length(shown) == 2L) {
    return(new_figure(
      axes[[1L]], axes[[2L]],
      figure_layer("points", x = atoms[, 1L], y = atoms[, 2L], colour = data_colour, size = 0.7,
                   is_main = TRUE),
      if (diff(range(heights)) > 0) {
        figure_layer("contour", x = at, y = points[, shown[2L]], z = heights)
      }
    ))
  }
  new_figure(axes[[1L]], figure_axis(height_label, span = 0), guide_layer(0, 0, dashes = 3L),
             if (is_factor[shown]) {
               figure_layer("bars", x = at - 0.4, xmax = at + 0.4, ymin = 0, ymax = heights,
                            is_main = TRUE)
             } else {
               list(rug_layer(atoms), curve_layer(axes[[1L]], at, heights))
             })
}

#' @rdname witness
#' @export
plot.kembed_witness <- plot_columns

witness_figure <- function(witness, ..., columns = NULL) {
  embedding_figure(environment(witness)$embedding, columns = columns, height_label = "Witness")
}

#' @rdname gram_factor
#' @export
plot.kembed_factor <- plot_whole

factor_figure <- function(factor, ...) {
  new_figure(figure_axis("Rank"), figure_axis("Share of the trace left", log = TRUE),
             figure_layer("line", x = 0:factor$rank, y = trace_left(factor), is_main = TRUE))
}
