#' Draw from a predictive distribution
#'
#' Draws responses from the distribution that [predict.kembed_cme()] describes. The columns of a
#' multivariate response keep their marginal distributions, and are joined by the ranks of the
#' training rows' residuals; that dependence does not vary with the input.
#'
#' @inheritParams predict.kembed_cme
#' @param nsim Count: the number of draws for each row.
#' @param seed As in [simulate()]: `NULL` continues R's random stream, and a number starts one for
#'   this call alone.
#' @return A data frame with one row for each row of `newdata` and columns `sim_1`, `sim_2` and so
#'   on, which are numeric vectors, factors, or for a multivariate response matrices. It has the
#'   attribute `"seed"`.
#' @examples
#' fit <- cme(eruptions ~ waiting, faithful)
#' draws <- simulate(fit, 1000, seed = 1, newdata = data.frame(waiting = 68))
#' hist(unlist(draws), breaks = 30)
#' @export
simulate.kembed_cme <- function(object, nsim = 1, seed = NULL, newdata = NULL,
                                new_levels = c("error", "population"), ...) {
  object <- migrate(object)
  check_no_dots(...)
  nsim <- check_count(nsim, "nsim")
  inputs <- read_inputs(object, newdata, new_levels)
  check_result_size(object, inputs, nsim)
  draw <- if (is.null(response_levels(object))) draw_values else draw_classes
  with_simulation_seed(seed, as_simulations(draw(object, inputs, nsim)))
}

draw_classes <- function(fit, inputs, nsim) {
  probabilities <- class_probabilities(fit, inputs, raw = FALSE)
  lapply(seq_len(nsim), function(i) {
    as_classes(draw_codes(probabilities, stats::runif(nrow(probabilities))), fit)
  })
}

draw_values <- function(fit, inputs, nsim) {
  count <- length(fit$labels$y)
  draws <- ask_all(fit, inputs, function(predictions, rows) {
    levels <- draw_levels(fit, length(rows) * nsim, stats::runif)
    do.call(cbind, lapply(seq_len(count), function(j) {
      quantiles_at(predictions[[j]], matrix(levels[, j], length(rows), nsim))
    }))
  })
  lapply(seq_len(nsim), function(i) {
    shape_columns(draws[, i + nsim * (seq_len(count) - 1L), drop = FALSE], fit$labels$y)
  })
}

# Rows of uniform levels, with a column for each response. For several responses it picks a held-out
# row, and takes a point in the cell that its ranks span. `uniform(count)` is the source of chance.
draw_levels <- function(fit, count, uniform) {
  model <- predictive(fit)
  if (length(model$distributions) == 1L) {
    return(cbind(uniform(count)))
  }
  weights <- model$weights / sum(model$weights)
  ends <- vapply(model$distributions, function(own) {
    below <- own$scores[, "below"]
    sorted <- order(below + uniform(length(below)) * (own$scores[, "at_most"] - below))
    replace(weights, sorted, cumsum(weights[sorted]))
  }, weights)
  picked <- findInterval(uniform(count), cumsum(weights)[-length(weights)]) + 1L
  clamp(ends[picked, , drop = FALSE] - weights[picked] * uniform(count * ncol(ends)), 0:1)
}
