calibration_figure <- function(fit, response) {
  rows <- scored_rows(fit)
  weights <- fit$weights[rows]
  figure <- function(x_label, y_label, x, y, kinds) {
    new_figure(figure_axis(x_label, span = 0:1), figure_axis(y_label, span = 0:1),
               guide_layer(0, 1),
               lapply(kinds, figure_layer, x = x, y = y, is_main = TRUE))
  }
  if (is.null(response_levels(fit))) {
    levels <- 0:100 / 100
    return(figure("Leave-one-out quantile",
                  paste("Share of", fit$labels$y[response], "at or below it"), levels,
                  pit_shares(held_out_pits(fit, rows)[[response]], weights, levels), "line"))
  }
  held_out <- held_out_probabilities(fit, rows)
  bins <- findInterval(held_out$probabilities, 1:9 / 10)
  mean_by_bin <- function(values) {
    drop(rowsum(as.vector(weights * values), bins) / rowsum(rep_len(weights, length(bins)), bins))
  }
  figure(paste("Leave-one-out probability of", fit$labels$y), "Observed frequency",
         mean_by_bin(held_out$probabilities), mean_by_bin(held_out$truth), c("line", "points"))
}

tuning_figure <- function(fit) {
  if (is.null(fit$tuning)) abort("This fit has no tuning path, because {.arg lambda} was given.")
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
