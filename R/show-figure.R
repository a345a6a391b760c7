# A figure is all that a plot shows, as data. show-base.R and show-ggplot.R draw it.
#   x, y    axes, as from figure_axis()
#   layers  as from figure_layer(), bottom first
#   key     a short note on how to read it, or NULL
#   asp     1 if both axes have one scale, or NA
new_figure <- function(x, y, ..., key = NULL, asp = NA) {
  as_layers <- function(part) if (inherits(part, "kembed_layer")) list(part) else part
  list(x = x, y = y, layers = do.call(c, lapply(list(...), as_layers)), key = key, asp = asp)
}

# An axis spans its layers' data and `span`; or exactly `limits`.
figure_axis <- function(label, log = FALSE, span = NULL, limits = NULL) {
  list(label = label, log = log, span = span, limits = limits, unit = "", zone = "", levels = NULL)
}

# The axis of one of the user's columns, with its levels or its unit of time.
column_axis <- function(label, columns, j) {
  unit <- columns$units[j]
  levels <- columns$levels[[j]]
  if (is_duration(unit)) label <- paste0(label, " (", unit, ")")
  axis <- replace(figure_axis(label), c("unit", "zone", "levels"),
                  list(unit, columns$zones[j], levels))
  if (!is.null(levels)) axis$span <- c(0.5, length(levels) + 0.5)
  axis
}

# `data` has `x`, and by kind
#   "line", "points", "text"   `y`; for text a `label`, and for points perhaps a signed `shade`
#   "band", "segments"         `ymin` and `ymax`
#   "bars"                     those two, and `xmax`
#   "contour"                  `y` and `z`, on a grid whose x runs fastest
#   "rug", "vertical"          nothing else
#   "slope"                    in place of `x`, an `intercept` and a `slope`
# A factor `series` colours any of them and makes the legend; a factor `panel` splits the figure.
# `is_main` marks the layer that takes the user's graphical parameters, and `sizes_axes` those that
# must be in view.
figure_layer <- function(kind, ..., colour = plot_colours(1L), width = 2, dashes = 1L, size = 1,
                         is_main = FALSE, sizes_axes = TRUE) {
  data <- Filter(Negate(is.null), list(...))
  count <- max(lengths(data))
  structure(class = "kembed_layer", list(
    kind = kind, data = list2DF(lapply(data, function(column) rep(c(column), length.out = count))),
    colour = colour, width = width, dashes = dashes, size = size, is_main = is_main,
    sizes_axes = sizes_axes
  ))
}

axis_range <- function(figure, side) {
  axis <- figure[[side]]
  fields <- paste0(side, c("", "min", "max"))
  values <- unlist(lapply(figure$layers, function(layer) {
    if (layer$sizes_axes) layer$data[intersect(fields, names(layer$data))]
  }), use.names = FALSE)
  axis$limits %||% range(values[!axis$log | values > 0], axis$span, finite = TRUE)
}

on_axis <- function(values, axis) {
  as_time(values, axis$unit, axis$zone)
}

# The levels of a factor, such as "series", that the layers use.
figure_levels <- function(figure, name) {
  unique(unlist(lapply(figure$layers, function(layer) levels(layer$data[[name]]))))
}

as_series <- function(names, each = 1L) {
  names <- make.unique(as.character(names), " ")
  factor(rep(names, each = each), names)
}

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
# Past their eight, viridis.
plot_colours <- function(count) {
  if (count > 8L) {
    return(grDevices::hcl.colors(count))
  }
  order <- c(6L, 7L, 4L, 8L, 2L, 3L, 1L, 9L)
  unname(grDevices::palette.colors(NULL, "Okabe-Ito")[order[seq_len(count)]])
}

data_colour <- "grey55"

# For negative, zero and positive values.
shade_colours <- function() {
  c(plot_colours(1L), "grey88", plot_colours(2L)[2L])
}

# A colour mixed with white, since opaque tints work on every device.
tint <- function(colour, strength) {
  mixed <- 255 - strength * (255 - grDevices::col2rgb(colour))
  grDevices::rgb(t(mixed), maxColorValue = 255)
}

band_strength <- 0.25

guide_layer <- function(intercept, slope, dashes = 2L) {
  figure_layer("slope", intercept = intercept, slope = slope, colour = data_colour, width = 1,
               dashes = dashes)
}

rug_layer <- function(x) {
  figure_layer("rug", x = x[spread_rows(length(x), 1000L)], colour = data_colour, width = 0.5,
               sizes_axes = FALSE)
}

fan_levels <- c(0.025, 0.1, 0.25, 0.5, 0.75, 0.9, 0.975)
fan_key <- "median, 50%, 80%, 95%"

# Bands between the quantiles at `fan_levels`, or with `bars` separate bars of that width.
fan_layers <- function(x, quantiles, bars = NULL) {
  lapply(1:3, function(i) {
    figure_layer(if (is.null(bars)) "band" else "segments", x = x, ymin = quantiles[, i],
                 ymax = quantiles[, 8L - i], colour = tint(plot_colours(1L), (i + 0.5) / 7),
                 width = bars %||% 0)
  })
}

# A curve for each column of `heights`, or points if the axis has levels.
curve_layer <- function(axis, x, heights, names = NULL) {
  figure_layer(if (is.null(axis$levels)) "line" else "points", x = x, y = heights,
               series = optional(as_series, names, length(x)), size = 1.5, is_main = TRUE)
}

# What the figures of samples share.

max_plotted_rows <- 5000L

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

# Each column's median, or its most common level.
typical_row <- function(sample) {
  is_factor <- is_factor_column(sample$columns)
  vapply(seq_along(is_factor), function(j) {
    values <- sample$values[, j]
    if (is_factor[j]) which.max(tabulate(values)) else stats::median(values)
  }, 0)
}

# What plot() and autoplot() both draw of an object.
as_figure <- function(object, ...) {
  figure <- switch(grep("^kembed_", class(object), value = TRUE)[1L],
    kembed_cme = cme_figure, kembed_kedmd = kedmd_figure, kembed_kme = embedding_figure,
    kembed_witness = witness_figure, kembed_factor = factor_figure, kembed_test = test_figure,
    kembed_ck_test = ck_figure, kembed_sets = sets_figure, kembed_timescales = timescales_figure,
    kembed_backtest = backtest_figure
  )
  figure(migrate(object), ...)
}
