#' Plot the spectrum of a transition operator
#'
#' The eigenvalues in the complex plane. Those near the unit circle decay slowly, and their angle
#' gives their period. The longest-lived oscillation is marked, with its period.
#'
#' @param x A fit from [kedmd()].
#' @param k Count, or `NULL` for all: how many of the leading eigenvalues to show.
#' @param ... Graphical parameters, such as `main` or `xlim`.
#' @return `x`, invisibly.
#' @examples
#' plot(kedmd(nottem))
#' @export
plot.kembed_kedmd <- function(x, k = 50, ...) {
  values <- eigenvalues(x, k)
  limits <- c(-1.05, 1.05) * max(1, Mod(values))
  colours <- plot_colours(2L)
  plot_with(list(x = Re(values), y = Im(values), asp = 1, xlim = limits, ylim = limits, pch = 19,
                 col = colours[1L], xlab = "Real part", ylab = "Imaginary part"), ...)
  graphics::lines(exp(1i * seq(0, 2 * pi, length.out = 361L)), col = data_colour)
  graphics::abline(h = 0, v = 0, col = data_colour, lty = 3)
  cycle <- utils::head(values[Im(values) > 0], 1L)
  if (length(cycle) == 1L) {
    graphics::points(c(cycle, Conj(cycle)), pch = 19, col = colours[2L])
    period <- format_number(cycle_periods(cycle, x$lag * x$dt))
    graphics::mtext(paste("period", period), line = 0.2, adj = 1, col = colours[2L],
                    cex = graphics::par("cex"))
  }
  invisible(x)
}
