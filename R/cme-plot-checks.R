plot_calibration <- function(fit, response, ...) {
  rows <- scored_rows(fit)
  weights <- fit$weights[rows]
  curve <- if (is.null(response_levels(fit))) {
    levels <- 0:100 / 100
    list(x = levels, y = pit_shares(held_out_pits(fit, rows)[[response]], weights, levels),
         type = "l", xlab = "Level of the leave-one-out quantile",
         ylab = paste("Share of", fit$labels$y[response], "at or below it"))
  } else {
    held_out <- held_out_probabilities(fit, rows)
    bins <- findInterval(held_out$probabilities, 1:9 / 10)
    mean_by_bin <- function(values) {
      drop(rowsum(as.vector(weights * values), bins) / rowsum(rep_len(weights, length(bins)), bins))
    }
    list(x = mean_by_bin(held_out$probabilities), y = mean_by_bin(held_out$truth), type = "o",
         xlab = paste("Leave-one-out probability of", fit$labels$y), ylab = "Observed frequency")
  }
  plot_with(c(curve, list(xlim = 0:1, ylim = 0:1, pch = 19, lwd = 2, col = plot_colours(1L))), ...)
  graphics::abline(0, 1, col = data_colour, lty = 2)
}

plot_tuning <- function(fit, ...) {
  if (is.null(fit$tuning)) abort("This fit has no tuning path, because {.arg lambda} was given.")
  path <- fit$tuning[is.finite(fit$tuning$risk), ]
  colours <- plot_colours(2L)
  # The risk can soar as lambda vanishes, which would flatten the part that matters.
  top <- min(max(path$risk), 2 * path$risk[1L])
  plot_with(list(x = path$lambda, y = path$risk, type = "l", log = "x", lwd = 2, col = colours[1L],
                 ylim = c(min(path$risk), top), xlab = "lambda", ylab = "Leave-one-out risk"), ...)
  graphics::points(fit$lambda, min(path$risk), pch = 19, col = colours[2L])
}
