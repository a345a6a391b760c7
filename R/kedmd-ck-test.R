#' Chapman-Kolmogorov test
#'
#' Tests whether a [kedmd()] model's states are Markov at its lag: whether several of its steps
#' agree with one long step in the data.
#'
#' For each of the slowest modes it compares the autocorrelation \eqn{c(s)} after \eqn{s} steps with
#' the model's \eqn{c(1)^s}, and tolerates a 2% error in the decay rate; see `vignette("methods")`.
#' A small p-value calls for a longer lag, more delays or a narrower kernel. The plot shows how
#' large the gaps are. The result does not depend on [set.seed()].
#'
#' @param object A fit from [kedmd()] to trajectories.
#' @param steps Count from 2: the most steps to compare.
#' @param k Count: how many modes to test. A conjugate pair counts once.
#' @param level Number between 0 and 1: the coverage of the intervals.
#' @param x A result of `ck_test()`.
#' @param ... For `plot()`, graphical parameters.
#' @return A list of class `c("kembed_ck_test", "kembed_test", "htest")`. Beside the usual fields it
#'   has `curves`, a data frame with columns `index` (into [eigenvalues()]), `step`, `time`, and the
#'   real parts of \eqn{c(1)^s} (`predicted`), of \eqn{c(s)} (`observed`), and of the range in which
#'   the model expects that (`lwr`, `upr`).
#' @references Prinz, J.-H. and others (2011). Markov models of molecular kinetics: generation and
#' validation. *The Journal of Chemical Physics*, 134, 174105.
#' @examples
#' rings <- as.vector(treering)
#' test <- ck_test(kedmd(rings), k = 1) # one year's growth is no Markov state
#' test
#' plot(test)
#' @export
ck_test <- function(object, steps = 5, k = 3, level = 0.95) {
  object <- check_trajectory_fit(object)
  steps <- check_count(steps, "steps", 2L)
  level <- check_level(level)
  modes <- utils::head(nonstationary_modes(object, object$design), check_count(k, "k"))
  if (length(modes) == 0L) abort("This fit has no mode but the stationary one.")
  object <- materialise_slices(object)
  correlations <- mode_correlations(object, modes, steps)

  later <- seq_len(steps)[-1L]
  gaps <- do.call(cbind, lapply(later, function(s) correlations[[s]] - correlations[[1L]]^s))
  noise <- shift_columns(gaps[-1L, , drop = FALSE], -gaps[1L, ]) *
    few_blocks_inflation(attr(correlations, "blocks"), 0.95)
  errors <- sqrt(colMeans(Mod(noise)^2)) + 1e-16
  statistic <- max(pmax(Mod(gaps[1L, ]) - tolerated_gaps(object, correlations[[1L]][1L, ], later),
                        0) / errors)
  resampled <- apply(scale_columns(Mod(noise), 1 / errors), 1L, max)

  predicted <- Re(as.vector(outer(correlations[[1L]][1L, ], seq_len(steps), `^`)))
  margins <- cbind(matrix(0, 2L, length(modes)),
                   column_quantiles(Re(noise), c(1 - level, 1 + level) / 2))
  step <- rep(seq_len(steps), each = length(modes))
  structure(list(
    statistic = c(`largest z` = statistic), parameter = c(modes = length(modes), steps = steps),
    p.value = (1 + sum(resampled >= statistic)) / (1 + length(resampled)),
    method = "Chapman-Kolmogorov test", alternative = "the states are not Markov at this lag",
    data.name = paste(first_few(object$labels), "at lag", object$lag),
    curves = list2DF(list(
      index = rep(modes, steps), step = step, time = step * step_time(object),
      predicted = predicted,
      observed = Re(unlist(lapply(correlations, function(values) values[1L, ]))),
      lwr = predicted + margins[1L, ], upr = predicted + margins[2L, ]
    ))
  ), class = c("kembed_ck_test", "kembed_test", "htest"))
}

# No finite feature map is exactly Markov, and a fit to single steps is optimistic about them. The
# last term is rounding.
tolerated_gaps <- function(fit, one_step, steps) {
  decay <- as.vector(outer(pmin(Mod(one_step), 1), steps, `^`))
  optimism <- fit$operator$df * fit$lag / effective_rows(fit$design)
  -0.02 * decay * log(decay + 1e-300) + optimism * (1 - decay^2) + 1e-8
}

# For each step a matrix with a column for each mode: c(s) on the data, then on each resample.
mode_correlations <- function(fit, modes, steps) {
  if (steps * fit$lag >= longest_run(fit)) abort("No trajectory is {steps} {.arg steps} long.")
  sums <- mode_covariances(fit, fit$design, modes, steps, fit)
  count <- attr(sums, "pairs")
  if (count < 20L) {
    abort("The data hold {count} stretch{?es} of {steps} {.arg steps}; this needs 20.")
  }
  blocks <- nrow(sums[[1L]])
  counts <- rbind(0, block_excess(blocks)) + 1
  structure(lapply(sums[-1L], function(by_block) counts %*% by_block / counts %*% sums[[1L]]),
            blocks = blocks)
}
