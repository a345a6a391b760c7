#' Chapman-Kolmogorov test
#'
#' Tests whether a [kedmd()] model's states are Markov at its lag: whether several of its steps
#' agree with one long step in the data.
#'
#' For each of the slowest modes it compares the autocorrelation \eqn{c(s)} after \eqn{s} steps with
#' the fitted eigenvalue's \eqn{\mu^s}, and tolerates a 2% error in the decay rate; see
#' `vignette("methods")`. A small p-value calls for a longer lag, more delays, a narrower kernel or
#' a smaller `lambda`. The plot shows how large the gaps are. The result does not depend on
#' [set.seed()].
#'
#' @param object A fit from [kedmd()] to trajectories.
#' @param steps Count from 2: the most steps to compare.
#' @param k Count: how many modes to test. A conjugate pair counts once.
#' @param level Number between 0 and 1: the coverage of the intervals.
#' @param x A result of `ck_test()`.
#' @param ... For `plot()`, graphical parameters.
#' @return A list of class `c("kembed_ck_test", "kembed_test", "htest")`. Beside the usual fields it
#'   has `curves`, a data frame with columns `index` (into [eigenvalues()]), `step`, `time`, and the
#'   real parts of \eqn{\mu^s} (`predicted`), of \eqn{c(s)} (`observed`), and of the range in which
#'   the model expects that (`lwr`, `upr`).
#' @references Prinz, J.-H. and others (2011). Markov models of molecular kinetics: generation and
#' validation. *The Journal of Chemical Physics*, 134, 174105.
#' @examples
#' rings <- as.vector(treering)
#' test <- ck_test(kedmd(rings, delays = 1, differences = 0), k = 1) # one year is no Markov state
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
  if (steps * object$lag >= longest_run(object)) {
    abort("No trajectory is {steps} {.arg steps} long.")
  }
  found <- correlation_gaps(object, modes, seq_len(steps))
  if (found$count < least_stretches) {
    abort("The data hold {found$count} stretch{?es} of {steps} {.arg steps}; this needs",
          "{least_stretches}.")
  }
  excess <- pmax(Mod(found$gaps) - tolerated_gaps(object, found), 0)
  statistic <- max(excess / found$errors)
  resampled <- apply(scale_columns(Mod(found$noise), 1 / found$errors), 1L, max)
  predicted <- Re(as.vector(outer(object$koopman$values[modes], seq_len(steps), `^`)))
  margins <- column_quantiles(Re(found$noise), c(1 - level, 1 + level) / 2)
  step <- rep(seq_len(steps), each = length(modes))
  structure(list(
    statistic = c(`largest z` = statistic), parameter = c(modes = length(modes), steps = steps),
    p.value = (1 + sum(resampled >= statistic)) / (1 + length(resampled)),
    method = "Chapman-Kolmogorov test", alternative = "the states are not Markov at this lag",
    data.name = paste(first_few(object$labels), "at lag", object$lag),
    curves = list2DF(list(
      index = rep(modes, steps), step = step, time = step * step_time(object),
      predicted = predicted,
      observed = Re(found$predicted + found$gaps),
      lwr = Re(found$predicted) + margins[1L, ], upr = Re(found$predicted) + margins[2L, ]
    ))
  ), class = c("kembed_ck_test", "kembed_test", "htest"))
}

# Of the decay rate.
tolerated_rate_error <- 0.02
least_stretches <- 20L

# No finite feature map is exactly Markov, and a fit to single steps is optimistic about them. Nor
# is a ridge at fault that moves an eigenvalue by less than its sampling error, or that was chosen
# to damp fast modes. The last term is rounding.
tolerated_gaps <- function(fit, found) {
  decay <- pmin(Mod(found$predicted), 1)
  is_fast <- rep_len(Mod(found$values) <= least_slow_modulus & "lambda" %in% fit$chosen,
                     length(decay))
  optimism <- fit$operator$df * fit$lag / effective_rows(fit$design)
  -tolerated_rate_error * decay * log(decay + 1e-300) + optimism * (1 - decay^2) +
    pmin(found$shrinkage, ifelse(is_fast, Inf, 2 * found$sampling)) + 1e-8
}

# For each mode at each of the `steps` in turn, of which the first is 1:
#   predicted            the eigenvalue, as these stretches have it, to that power
#   gaps                 how far the autocorrelation lies from that
#   noise, errors        the gaps' resampled changes, and their standard errors
#   shrinkage, sampling  what the ridge and chance each do to the prediction
# `count` is that of the stretches that are long enough.
correlation_gaps <- function(fit, modes, steps) {
  sums <- mode_covariances(fit, fit$design, modes, steps, fit)
  blocks <- nrow(sums[[1L]])
  if (attr(sums, "pairs") < least_stretches) {
    return(list(count = attr(sums, "pairs")))
  }
  counts <- rbind(0, block_excess(blocks)) + 1
  observed <- lapply(sums[-1L], function(by_block) counts %*% by_block / counts %*% sums[[1L]])
  first <- observed[[1L]]
  # The stretches are not all the pairs, so the ridge's share is taken from the whole fit.
  whole <- mode_covariances(fit, fit$design, modes, 1L, fit)
  shares <- fit$koopman$values[modes] * colSums(whole[[1L]]) / colSums(whole[[2L]])
  powers <- function(values) do.call(cbind, lapply(steps, function(step) values^step))
  predicted <- powers(scale_columns(first, ifelse(is.finite(shares), shares, 1)))
  gaps <- do.call(cbind, observed) - predicted
  changes <- function(values) shift_columns(values[-1L, , drop = FALSE], -values[1L, ])
  noise <- changes(gaps) * few_blocks_inflation(blocks, 0.95)
  list(count = attr(sums, "pairs"), values = fit$koopman$values[modes], predicted = predicted[1L, ],
       gaps = gaps[1L, ], noise = noise,
       errors = sqrt(colMeans(Mod(noise)^2)) + 1e-16,
       shrinkage = Mod(powers(first)[1L, ] - predicted[1L, ]),
       sampling = sqrt(colMeans(Mod(changes(predicted))^2)))
}
