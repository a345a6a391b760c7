#' Modes of a transition operator, and how far to trust them
#'
#' One row for each real eigenvalue or conjugate pair of a [kedmd()] fit, without the stationary
#' one, in order of the variance explained. Noise alone gives eigenvalues of large modulus, the more
#' so with many delays; `reliable` tells which modes to believe.
#'
#' * `explained` is the share of the states' variance that the mode accounts for. Eigenfunctions
#'   need not be orthogonal, so the shares can add up to more than 1.
#' * `residual` is the eigenfunction's relative error in one step, on held-out data. It vanishes
#'   only for deterministic dynamics: an exact mode of a stationary process has
#'   \eqn{\sqrt{1 - |\mu|^2}}.
#' * `reliable` says that the mode persists on held-out data, has a residual near that of an exact
#'   one and an eigenvalue clear of zero, and can be told from a trend or a random walk.
#'
#' Intervals cover sampling error and the ridge's shrinkage, but not the bias of too wide a kernel
#' or too short a window. They do not depend on [set.seed()]. `vignette("methods")` defines all of
#' these.
#'
#' @param object A fit from [kedmd()].
#' @param k Count, or `NULL` for all: how many modes to return.
#' @param level Number between 0 and 1: the intervals' coverage.
#' @param ... Unused; must be empty.
#' @return `modes()`: a data frame with columns
#'   * `index`: integer, the position in [eigenvalues()];
#'   * `eigenvalue`: complex, with an imaginary part that is not negative;
#'   * `period`, `timescale`: numeric, in the series' unit of time; `Inf` for a mode that does not
#'     oscillate, or does not decay;
#'   * `explained`, `residual`: numeric; `reliable`: logical;
#'   * `eigenvalue_lwr` and `eigenvalue_upr`, which bound the real and the imaginary part, and
#'     likewise `period_lwr`, `period_upr`, `timescale_lwr` and `timescale_upr`.
#'
#'   `summary()`: a list of class `summary.kembed_kedmd`, with the `fit` and its `modes`.
#' @references Colbrook, M. J. and Townsend, A. (2024). Rigorous data-driven computation of spectral
#' properties of Koopman operators for dynamical systems. *Communications on Pure and Applied
#' Mathematics*, 77, 221-283.
#'
#' Künsch, H. R. (1989). The jackknife and the bootstrap for general stationary observations. *The
#' Annals of Statistics*, 17, 1217-1241.
#' @examples
#' fit <- kedmd(log(lynx))
#' modes(fit, 3)
#' summary(fit)
#' @export
modes <- function(object, k = NULL, level = 0.95) {
  object <- check_kedmd(object)
  level <- check_level(level)
  table <- mode_table(object, k)
  object <- materialise_slices(object)
  draws <- bootstrap_eigenvalues(object, object$design, table$index, object)
  intervals <- mode_intervals(table$eigenvalue, draws, level, object)
  held_out <- held_out_modes(object, table$index)
  cbind(table, residual = held_out$residual,
        reliable = is_reliable(object, table$eigenvalue, draws, held_out), intervals)
}

# What is cheap to say of the `k` leading modes, or of all.
mode_table <- function(fit, k = NULL) {
  k <- optional(check_count, k, "k") %||% Inf
  index <- nonstationary_modes(fit, fit$design)
  values <- fit$koopman$values[index]
  explained <- fit[["cache"]]$explained %||% explained_variance(fit, index)
  even <- even_eigenvalues(values, fit)
  table <- list2DF(list(
    index = index, eigenvalue = values, period = 2 * pi * step_time(fit) / abs(Arg(even)),
    timescale = decay_times(even, step_time(fit)), explained = explained
  ))
  `row.names<-`(table[utils::head(order(-signif(explained, 8L)), k), ], NULL)
}

explained_variance <- function(fit, modes) {
  rows <- held_rows(fit$design, max_loo_rows)
  weights <- as_weights(fit$design$weights[rows], length(rows))
  centred <- function(values) {
    sqrt(weights) * shift_columns(values, -weighted_means(values, weights))
  }
  states <- training_states(fit, rows)
  targets <- centred(one_hot(clip_numeric_columns(states)))
  targets <- targets / max(abs(targets), .Machine$double.xmin)
  sizes <- colSums(targets^2)
  parts <- centred(evaluate_expansion(modes_expansion(koopman_modes(fit, modes)), states$values))
  covariances <- crossprod(parts, targets[, sizes > 0, drop = FALSE])
  covariances <- scale_columns(covariances, 1 / sqrt(sizes[sizes > 0]))
  real <- seq_along(modes)
  imaginary <- length(modes) + real
  squares <- colSums(parts^2)
  # A part that only rounding makes vary explains nothing.
  inverse <- function(square) {
    ifelse(square > 1e-12 * (squares[real] + squares[imaginary]), 1 / square, 0)
  }
  overlap <- colSums(parts[, real, drop = FALSE] * parts[, imaginary, drop = FALSE])
  slope <- overlap * inverse(squares[real])
  rest <- covariances[imaginary, , drop = FALSE] - slope * covariances[real, , drop = FALSE]
  (rowSums(covariances^2)[real] * inverse(squares[real]) +
     rowSums(rest^2) * inverse(squares[imaginary] - slope * overlap)) / max(ncol(covariances), 1)
}

# The modes come by rank, and the first get most of the test's level.
is_reliable <- function(fit, values, draws, held_out) {
  steps <- renewal_steps(fit)
  rank <- seq_along(values)
  error <- resampled_errors(draws, values)
  # No filter of white noise over that many steps has a residual below this sine.
  persists <- held_out$persistence > stats::qnorm(0.01 / (rank * (rank + 1)), lower.tail = FALSE) |
    held_out$residual < Mod(values) * sin(pi / (steps + 1)) / 3
  # Trajectories may be too short to renew a state. Then the eigenvalue alone must be far from zero.
  untested <- is.nan(held_out$persistence)
  persists[untested] <- (5 * steps * error < Mod(values))[untested]
  exact_square <- pmax(1 - pmax(Mod(values) - 2 * error, 0)^2, 0)
  # A random walk's fitted timescale is seldom under a twentieth of its length.
  rates <- log(values) * nobs(fit) / lag_in_rows(fit$series, fit$lag)
  spanned <- Im(rates) >= 4 * pi | abs(Re(rates)) >= 20 |
    held_out$residual < 1e-3 * Mod(log(values))
  (persists & held_out$residual^2 <= 2 * exact_square + 1e-3 & 2 * steps * error < Mod(values) &
     spanned) %in% TRUE
}
