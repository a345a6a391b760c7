# Drawing functions of a fit's states.

# Where to evaluate them: `values` on a grid if the states are a line, else some training states,
# with the `axes` and `labels` to show those on. One axis is then shown against time.
state_view <- function(fit, columns) {
  labels <- state_labels(fit)
  states <- training_states(fit, held_rows(fit$design, max_plotted_rows))
  shown <- optional(pick_columns, columns, labels, "columns", 2L)
  if (length(labels) == 1L) {
    grid <- column_grid(states, 1L, 300L)
    return(list(is_line = TRUE, values = cbind(grid), grid = grid,
                levels = states$columns$levels[[1L]],
                axis = axis_values(range(grid), states$columns, 1L), label = labels,
                data = states$values))
  }
  # Neighbouring delays are nearly equal, so a lone series is shown against an older one.
  shown <- shown %||% c(1L, if (length(fit$labels) == 1L) 1L + ceiling(fit$delays / 5) else 2L)
  axes <- lapply(shown, function(j) axis_values(states$values[, j], states$columns, j))
  if (length(shown) == 1L) {
    rows <- fit$rows[fit$design$from[held_rows(fit$design, max_plotted_rows)]]
    axes <- c(list(observation_times(fit, rows)), axes)
  }
  list(is_line = FALSE, values = states$values, axes = axes,
       labels = utils::tail(c("Time", labels[shown]), 2L))
}

# On the clock of the last trajectory, if that is a ts.
observation_times <- function(fit, rows) {
  tsp <- fit$series$form$tsp
  last <- nrow(fit$series$values)
  positions <- fit$series[["positions"]]
  if (!is.null(positions)) {
    rows <- positions[pmin(rows, last)] + pmax(rows - last, 0)
    last <- positions[last]
  }
  if (is.null(tsp)) rows * fit$dt else tsp[2L] + (rows - last) / tsp[3L]
}

plot_state_curves <- function(view, curves, label, names, ...) {
  colours <- plot_colours(ncol(curves))
  heights <- range(curves)
  plot_path_frame(view, heights + c(0, 0.15) * diff(heights), label, ...)
  draw_curves(view, curves, colours)
  if (is.null(view$levels)) graphics::rug(view$data[spread_rows(length(view$data), 500L)],
                                          col = data_colour, quiet = TRUE)
  draw_legend(names, col = colours, lwd = 2, seg.len = 1)
}

plot_state_map <- function(view, shades, ...) {
  plot_with(list(x = view$axes[[1L]], y = view$axes[[2L]], col = shades, pch = 20, cex = 0.7,
                 xlab = view$labels[1L], ylab = view$labels[2L]), ...)
}
