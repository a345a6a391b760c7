#' Plots with ggplot2
#'
#' Each `plot()` method has an `autoplot()` method that draws the same data, with the same
#' arguments. They are registered when ggplot2 is loaded. Add themes, labels and scales as to any
#' ggplot.
#'
#' @param object What the `plot()` method takes as `x`.
#' @param ... Arguments of [plot.kembed_cme()], [plot.kembed_kedmd()], [plot.kembed_kme()],
#'   [plot.kembed_test()] and the other `plot()` methods, except graphical parameters.
#' @return A ggplot.
#' @examplesIf requireNamespace("ggplot2", quietly = TRUE)
#' fit <- cme(eruptions ~ waiting, faithful)
#' ggplot2::autoplot(fit) + ggplot2::theme_minimal()
#' ggplot2::autoplot(fit, "density")
#' ggplot2::autoplot(kedmd(log(lynx)), "forecast", n.ahead = 15)
#' @name autoplot.kembed
NULL

# Series and shades are mapped, so that the user's own scales can replace ours.
autoplot_figure <- function(object, ...) {
  figure <- as_figure(object, ...)
  series <- figure_levels(figure, "series")
  panels <- figure_levels(figure, "panel")
  layers <- lapply(figure$layers, ggplot_layer, figure)
  kinds <- vapply(Filter(function(layer) !is.null(layer$data[["series"]]), figure$layers), `[[`, "",
                  "kind")
  limits <- lapply(c(x = "x", y = "y"), function(side) {
    on_axis(axis_range(figure, side), figure[[side]])
  })
  ggplot2::ggplot() + layers + list(
    ggplot_scale(figure$x, "x"), ggplot_scale(figure$y, "y"),
    lapply(unique(ifelse(kinds %in% filled_kinds, "fill", "colour")),
           ggplot2::scale_discrete_manual, values = plot_colours(length(series)), name = NULL),
    if (any(vapply(figure$layers, function(layer) !is.null(layer$data[["shade"]]), NA))) {
      ggplot2::scale_colour_gradientn(colours = shade_colours(), limits = c(-1, 1), guide = "none")
    },
    if (length(panels) > 0L) ggplot2::facet_wrap("panel"),
    if (is.na(figure$asp)) {
      ggplot2::coord_cartesian(limits$x, limits$y)
    } else {
      ggplot2::coord_fixed(figure$asp, limits$x, limits$y)
    },
    ggplot2::labs(x = figure$x$label, y = figure$y$label, caption = figure$key)
  )
}

# nolint start: object_name_linter. The linter cannot see a generic in Suggests.

#' @rdname autoplot.kembed
#' @method autoplot kembed_cme
#' @exportS3Method ggplot2::autoplot kembed_cme
autoplot.kembed_cme <- autoplot_figure

#' @rdname autoplot.kembed
#' @method autoplot kembed_kedmd
#' @exportS3Method ggplot2::autoplot kembed_kedmd
autoplot.kembed_kedmd <- autoplot_figure

#' @rdname autoplot.kembed
#' @method autoplot kembed_kme
#' @exportS3Method ggplot2::autoplot kembed_kme
autoplot.kembed_kme <- autoplot_figure

#' @rdname autoplot.kembed
#' @method autoplot kembed_witness
#' @exportS3Method ggplot2::autoplot kembed_witness
autoplot.kembed_witness <- autoplot_figure

#' @rdname autoplot.kembed
#' @method autoplot kembed_factor
#' @exportS3Method ggplot2::autoplot kembed_factor
autoplot.kembed_factor <- autoplot_figure

#' @rdname autoplot.kembed
#' @method autoplot kembed_test
#' @exportS3Method ggplot2::autoplot kembed_test
autoplot.kembed_test <- autoplot_figure

#' @rdname autoplot.kembed
#' @method autoplot kembed_ck_test
#' @exportS3Method ggplot2::autoplot kembed_ck_test
autoplot.kembed_ck_test <- autoplot_figure

#' @rdname autoplot.kembed
#' @method autoplot kembed_sets
#' @exportS3Method ggplot2::autoplot kembed_sets
autoplot.kembed_sets <- autoplot_figure

#' @rdname autoplot.kembed
#' @method autoplot kembed_timescales
#' @exportS3Method ggplot2::autoplot kembed_timescales
autoplot.kembed_timescales <- autoplot_figure

#' @rdname autoplot.kembed
#' @method autoplot kembed_backtest
#' @exportS3Method ggplot2::autoplot kembed_backtest
autoplot.kembed_backtest <- autoplot_figure

# nolint end

filled_kinds <- c("band", "bars")

ggplot_scale <- function(axis, side) {
  scale <- function(kind, ...) getExportedValue("ggplot2", paste0("scale_", side, "_", kind))(...)
  if (axis$log) {
    scale("log10")
  } else if (!is.null(axis$levels)) {
    scale("continuous", breaks = seq_along(axis$levels), labels = axis$levels, minor_breaks = NULL)
  }
}

ggplot_layer <- function(layer, figure) {
  data <- layer$data
  kind <- layer$kind
  for (name in intersect(c("x", "xmax", "y", "ymin", "ymax"), names(data))) {
    data[[name]] <- on_axis(data[[name]], figure[[substr(name, 1L, 1L)]])
  }
  mapping <- stats::setNames(nm = setdiff(names(data), c("series", "panel", "shade")))
  names(mapping)[mapping == "x"] <- switch(kind, bars = "xmin", vertical = "xintercept", "x")
  paint <- if (kind %in% filled_kinds) "fill" else "colour"
  mapped <- intersect(c("series", "shade"), names(data))
  fixed <- ggplot_style(layer, length(mapped) > 0L)
  if (length(mapped) > 0L) mapping[paint] <- mapped else fixed[[paint]] <- layer$colour
  geom <- c(line = "path", points = "point", text = "text", band = "ribbon", segments = "linerange",
            bars = "rect", contour = "contour", rug = "rug", vertical = "vline", slope = "abline")
  do.call(getExportedValue("ggplot2", paste0("geom_", geom[[kind]])),
          c(list(mapping = do.call(ggplot2::aes, lapply(mapping, as.name)), data = data,
                 na.rm = TRUE), fixed))
}

# Base graphics' widths and sizes in ggplot2's millimetres.
ggplot_style <- function(layer, is_mapped) {
  switch(layer$kind,
    points = list(size = 1.6 * layer$size),
    text = list(vjust = -1),
    band = list(alpha = if (is_mapped) band_strength else 1),
    bars = list(colour = "white"),
    contour = list(),
    list(linewidth = 0.35 * layer$width, linetype = layer$dashes)
  )
}
