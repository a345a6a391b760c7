#' Draw from a conditional law
#'
#' Draws responses from the repaired law that [predict.kembed_cme()] describes. The columns of a
#' multivariate response keep their marginal laws, and are joined by the ranks of the training rows'
#' residuals; that dependence does not vary with the input.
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
simulate.kembed_cme <- function(object, nsim = 1, seed = NULL, newdata = NULL, ...) {
  object <- migrate(object)
  check_no_dots(...)
  nsim <- check_count(nsim, "nsim")
  inputs <- read_inputs(object, newdata)
  check_result_size(object, inputs, nsim)
  draw <- if (is.null(response_levels(object))) draw_values else draw_classes
  with_simulation_seed(seed, as_simulations(draw(object, inputs, nsim)))
}

draw_classes <- function(fit, inputs, nsim) {
  probabilities <- at_inputs(inputs, class_probabilities, fit)
  lapply(seq_len(nsim), function(i) {
    as_classes(draw_codes(probabilities, stats::runif(nrow(probabilities))), fit)
  })
}

draw_values <- function(fit, inputs, nsim) {
  laws <- response_laws(fit)
  draw_levels <- level_sampler(fit, laws)
  draws <- at_inputs(inputs, function(values) {
    by_batches(nrow(values), function(rows) {
      levels <- draw_levels(length(rows) * nsim)
      do.call(cbind, lapply(seq_along(laws), function(j) {
        state <- law_state(laws[[j]], values[rows, , drop = FALSE])
        state_quantiles(state, matrix(levels[, j], length(rows), nsim))
      }))
    })
  })
  lapply(seq_len(nsim), function(i) {
    shape_columns(draws[, i + nsim * (seq_along(laws) - 1L), drop = FALSE], fit$labels$y)
  })
}

# A function that draws rows of uniform levels, one column for each distribution. For several
# distributions it picks a training row, and takes a point in the cell that its ranks span.
level_sampler <- function(fit, laws) {
  if (length(laws) == 1L) {
    return(function(count) cbind(stats::runif(count)))
  }
  rows <- scored_rows(fit)
  weights <- fit$weights[rows] / sum(fit$weights[rows])
  ends <- vapply(seq_along(laws), function(j) {
    pit <- state_pit(law_state(laws[[j]], design_points(fit$design, rows)), fit$y$values[rows, j])
    sorted <- order(stats::runif(length(rows), pit[, 1L], pit[, 2L]))
    replace(weights, sorted, cumsum(weights[sorted]))
  }, weights)
  function(count) {
    picked <- sample.int(length(rows), count, replace = TRUE, prob = weights)
    ends[picked, , drop = FALSE] - weights[picked] * stats::runif(count * length(laws))
  }
}
