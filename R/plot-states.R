# Figures of functions of a fit's states.

# Where to evaluate them: `values` on a grid if the states are a line, else some training states,
# with their `positions` on two `axes`. One column is then shown against time.
state_view <- function(fit, columns) {
  labels <- state_labels(fit)
  rows <- held_rows(fit$design, max_plotted_rows)
  states <- training_states(fit, rows)
  shown <- optional(pick_columns, columns, labels, "columns", 2L)
  axis <- function(j) column_axis(labels[j], states$columns, j)
  if (length(labels) == 1L) {
    return(list(is_line = TRUE, values = cbind(column_grid(states, 1L, 300L)), axis = axis(1L),
                data = states$values))
  }
  # Neighbouring delays are nearly equal, so a lone series is shown against an older one.
  shown <- shown %||% c(1L, if (length(fit$labels) == 1L) 1L + ceiling(fit$delays / 5) else 2L)
  times <- observation_times(fit, fit$rows[fit$design$from[rows]])
  list(is_line = FALSE, values = states$values,
       positions = utils::tail(c(list(times), lapply(shown, function(j) states$values[, j])), 2L),
       axes = utils::tail(c(list(figure_axis("Time")), lapply(shown, axis)), 2L))
}

state_curves <- function(view, curves, label, names) {
  new_figure(view$axis, figure_axis(label), if (is.null(view$axis$levels)) rug_layer(view$data),
             curve_layer(view$axis, view$values, curves, names))
}

state_map <- function(view, ..., key = NULL) {
  new_figure(view$axes[[1L]], view$axes[[2L]], key = key,
             figure_layer("points", x = view$positions[[1L]], y = view$positions[[2L]], ...,
                          size = 0.6, is_main = TRUE))
}
