# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
plot_colours <- function(count) {
  colours <- grDevices::palette.colors(NULL, "Okabe-Ito")[c(6L, 7L, 4L, 8L, 2L, 3L, 1L, 9L)]
  rep_len(unname(colours), count)
}

data_colour <- "grey55"

# Draws with our arguments, except those that the user gives.
plot_with <- function(defaults, ..., draw = graphics::plot) {
  given <- list(...)
  do.call(draw, c(defaults[!names(defaults) %in% names(given)], given), quote = TRUE)
}

# Each level of a factor, or evenly spaced values over a numeric column and a margin around it.
column_grid <- function(sample, j, size, margin = 0) {
  levels <- sample$columns$levels[[j]]
  if (!is.null(levels)) {
    return(as.double(seq_along(levels)))
  }
  limits <- range(sample$values[, j])
  limits <- limits + c(-1, 1) * if (diff(limits) > 0) margin * diff(limits) else 1
  seq(limits[1L], limits[2L], length.out = size)
}

# Dates get their class back, so that their axes read as dates.
axis_values <- function(values, columns, j) {
  switch(columns$units[j], Date = .Date(values), POSIXct = .POSIXct(values), values)
}

pick_columns <- function(wanted, labels, arg, most) {
  positions <- match(wanted, if (is.character(wanted)) labels else seq_along(labels))
  check_that(length(positions) %in% seq_len(most) && !anyNA(positions) && !anyDuplicated(positions),
             wanted, arg, paste("the name or position of", if (most > 1L) "one or two" else "one",
                                "of", first_few(labels)))
  positions
}

# Each column's median, or its most common level.
typical_row <- function(sample) {
  is_factor <- is_factor_column(sample$columns)
  vapply(seq_along(is_factor), function(j) {
    values <- sample$values[, j]
    if (is_factor[j]) which.max(tabulate(values)) else stats::median(values)
  }, 0)
}

fan_levels <- c(0.025, 0.1, 0.25, 0.5, 0.75, 0.9, 0.975)
max_plotted_rows <- 5000L

# A colour mixed with white, since opaque tints work on every device.
tint <- function(colour, strength) {
  grDevices::rgb(grDevices::colorRamp(c("white", colour))(strength), maxColorValue = 255)
}

draw_band <- function(x, lower, upper, colour) {
  graphics::polygon(c(x, rev(x)), c(lower, rev(upper)), col = colour, border = NA)
}

# One row along the top, in smaller type if it would not fit.
draw_legend <- function(labels, ...) {
  legend <- function(...) {
    graphics::legend("top", legend = paste0(labels, "  "), horiz = TRUE, bty = "n", ...)
  }
  width <- legend(..., plot = FALSE)$rect$w / diff(graphics::par("usr")[1:2])
  legend(..., cex = min(1 / width, 1))
}

# A note above the plot's right corner.
draw_key <- function(text, colour) {
  graphics::mtext(text, line = 0.2, adj = 1, col = colour, cex = 0.8 * graphics::par("cex"))
}

# Bands between the quantiles at `fan_levels`, or with `bars` separate bars of that width.
draw_fan <- function(x, quantiles, bars) {
  tints <- tint(plot_colours(1L), 1:3 / 7)
  for (i in 1:3) {
    if (is.null(bars)) {
      draw_band(x, quantiles[, i], quantiles[, 8L - i], tints[i])
    } else {
      graphics::segments(x, quantiles[, i], x, quantiles[, 8L - i], col = tints[i], lwd = bars,
                         lend = "butt")
    }
  }
  draw_key("median, 50%, 80%, 95%", plot_colours(1L))
}

# A path runs over one column: its `grid`, any `levels`, the ends of its `axis`, and its `label`.
plot_path_frame <- function(path, heights, label, ...) {
  discrete <- !is.null(path$levels)
  plot_with(list(x = path$axis + discrete * c(-0.5, 0.5), y = heights, type = "n",
                 xaxt = if (discrete) "n" else "s", xlab = path$label, ylab = label), ...)
  if (discrete) graphics::axis(1L, path$grid, path$levels)
}

draw_curves <- function(path, curves, colours) {
  graphics::matlines(path$grid, curves, type = if (is.null(path$levels)) "l" else "p", lty = 1,
                     lwd = 2, pch = 18, cex = 2, col = colours)
}
