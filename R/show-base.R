# Draws a figure in base graphics. `...` are the user's graphical parameters.
draw_figure <- function(figure, ...) {
  given <- list(...)
  if ("add" %in% names(given)) abort("These plots cannot be added to another; drop {.arg add}.")
  panels <- figure_levels(figure, "panel")
  if (length(panels) > 1L) {
    old <- graphics::par(c("mfrow", "cex", "mex"))
    on.exit(graphics::par(old))
    graphics::par(mfrow = rev(grDevices::n2mfrow(length(panels))))
  }
  is_style <- (names(given) %||% character(length(given))) %in% c("col", "lwd", "lty", "pch", "cex")
  series <- figure_levels(figure, "series")
  palette <- rep_len(given[["col"]] %||% plot_colours(length(series)), length(series))
  for (panel in panels %||% NA) {
    draw_frame(figure, given[!is_style], length(series) > 0L)
    for (layer in figure$layers) draw_layer(layer, panel, palette, given[is_style])
    graphics::box()
    if (length(series) > 0L) draw_legend(series, palette)
    key <- c(if (!is.na(panel)) panel, figure$key)
    if (length(key) > 0L) {
      graphics::mtext(paste(key, collapse = "; "), line = 0.2, adj = 1,
                      cex = 0.8 * graphics::par("cex"))
    }
  }
}

draw_frame <- function(figure, given, has_legend) {
  x <- axis_range(figure, "x")
  y <- axis_range(figure, "y")
  if (has_legend) {
    y[2L] <- if (figure$y$log) y[2L] * (y[2L] / y[1L])^0.15 else y[2L] + 0.15 * diff(y)
  }
  defaults <- list(
    x = on_axis(x, figure$x), y = on_axis(y, figure$y), asp = figure$asp,
    xlab = figure$x$label, ylab = figure$y$label,
    log = paste(c("x", "y")[c(figure$x$log, figure$y$log)], collapse = ""),
    xaxt = if (is.null(figure$x$levels)) "s" else "n",
    yaxt = if (is.null(figure$y$levels)) "s" else "n"
  )
  given[["type"]] <- "n"
  do.call(graphics::plot.default, c(defaults[!names(defaults) %in% names(given)], given),
          quote = TRUE)
  for (side in c("x", "y")) {
    levels <- figure[[side]]$levels
    if (!is.null(levels) && !identical(given[[paste0(side, "axt")]], "n")) {
      graphics::axis(1L + (side == "y"), seq_along(levels), levels)
    }
  }
}

draw_layer <- function(layer, panel, palette, given) {
  data <- layer$data
  if (!is.null(data[["panel"]])) data <- data[data$panel == panel, , drop = FALSE]
  style <- list(col = layer$colour, lwd = layer$width, lty = layer$dashes, cex = 0.8 * layer$size,
                pch = 19L)
  if (layer$is_main) style[names(given)] <- given
  if (!is.null(data[["shade"]])) {
    style$col <- grDevices::colorRampPalette(shade_colours())(65L)[33L + round(32 * data$shade)]
  }
  if (is.null(data[["series"]])) {
    return(draw_marks(layer$kind, data, style))
  }
  for (i in seq_len(nlevels(data$series))) {
    style$col <- if (layer$kind == "band") tint(palette[i], band_strength) else palette[i]
    draw_marks(layer$kind, data[as.integer(data$series) == i, , drop = FALSE], style)
  }
}

draw_marks <- function(kind, data, style) {
  draw <- function(fun, ...) do.call(fun, c(list(...), style))
  x <- data[["x"]]
  switch(kind,
    line = draw(graphics::lines, x, data$y),
    points = draw(graphics::points, x, data$y),
    text = graphics::text(x, data$y, data$label, pos = 3L, xpd = NA),
    band = graphics::polygon(c(x, rev(x)), c(data$ymin, rev(data$ymax)), col = style$col,
                             border = NA),
    segments = draw(graphics::segments, x, data$ymin, x, data$ymax, lend = "butt"),
    bars = graphics::rect(x, data$ymin, data$xmax, data$ymax, col = style$col, border = "white"),
    contour = graphics::contour(unique(x), unique(data$y), matrix(data$z, length(unique(x))),
                                col = style$col, add = TRUE),
    rug = graphics::rug(x, col = style$col, quiet = TRUE),
    vertical = draw(graphics::abline, v = x),
    slope = draw(graphics::abline, data$intercept, data$slope)
  )
}

# Along the top, in smaller type if it would not fit.
draw_legend <- function(labels, colours) {
  legend <- function(...) {
    graphics::legend("top", legend = paste0(labels, "  "), fill = colours, border = NA, bty = "n",
                     ncol = min(length(labels), 8L), x.intersp = 0.4, ...)
  }
  width <- legend(plot = FALSE)$rect$w / diff(graphics::par("usr")[1:2])
  legend(cex = min(1 / width, 1))
}

# The plot() methods that take no arguments of their own, or only `columns`.
plot_whole <- function(x, ...) {
  draw_figure(as_figure(x), ...)
  invisible(x)
}

plot_columns <- function(x, ..., columns = NULL) {
  draw_figure(as_figure(x, columns = columns), ...)
  invisible(x)
}
