#' Modes of a transition operator, and how far to trust them
#'
#' One row for each real eigenvalue or conjugate pair of a [kedmd()] fit, without the stationary
#' one, in order of the variance explained. Noise alone gives eigenvalues of large modulus, the more
#' so with many delays; `reliable` tells which modes to believe.
#'
#' * `explained` is the share of the states' variance that the mode accounts for. Eigenfunctions
#'   need not be orthogonal, so the shares can add up to more than 1. With delays, only what
#'   lasts a step counts.
#' * `residual` is the eigenfunction's relative error in one step, on held-out data. It vanishes
#'   only for deterministic dynamics: an exact mode of a stationary process has
#'   \eqn{\sqrt{1 - |\mu|^2}}.
#' * `reliable` says that the mode persists on held-out data, has a residual near that of an exact
#'   one and an eigenvalue clear of zero, and can be told from a trend or a random walk. Its rate
#'   must hold at longer lags, and its decay must not be an artefact of a deterministic system.
#'
#' Intervals cover sampling error, the ridge's shrinkage, and any bias that longer lags clearly
#' show. They do not depend on [set.seed()]. `vignette("methods")` defines all of these.
#'
#' @param object A fit from [kedmd()].
#' @param k Count, or `NULL` for all: how many modes to return.
#' @param level Number between 0 and 1: the intervals' coverage.
#' @param ... Unused; must be empty.
#' @return `modes()`: a data frame with columns
#'   * `index`: integer, the position in [eigenvalues()];
#'   * `eigenvalue`: complex, with an imaginary part that is not negative;
#'   * `period`, `timescale`: numeric, in the series' unit of time; `Inf` for a mode that does not
#'     oscillate, or does not decay, as between trajectories that never meet;
#'   * `explained`, `residual`: numeric; `reliable`: logical;
#'   * `eigenvalue_lwr` and `eigenvalue_upr`, which bound the real and the imaginary part, and
#'     likewise `period_lwr`, `period_upr`, `timescale_lwr` and `timescale_upr`.
#'
#'   `summary()`: a list of class `summary.kembed_kedmd`, with the `fit` and its `modes`, which
#'   include the two slowest.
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
  checked_modes(object, mode_table(object, k), level)
}

checked_modes <- function(fit, table, level) {
  fit <- materialise_slices(fit)
  draws <- bootstrap_eigenvalues(fit, fit$design, table$index, fit)
  lagged <- lagged_values(fit, table$index)
  held_out <- held_out_modes(fit, table$index)
  held_out$systematic <- systematic_residuals(fit, table$index, held_out$residual)
  doubts <- exp(1i * Arg(table$eigenvalue)) * pmin(held_out$systematic, Mod(table$eigenvalue))
  attr(draws, "others") <- c(attr(draws, "others"),
                             list(lagged, table$eigenvalue - doubts, table$eigenvalue + doubts))
  intervals <- mode_intervals(table$eigenvalue, draws, level, fit)
  intervals$timescale_upr[is.infinite(table$timescale)] <- Inf
  cbind(table, residual = held_out$residual,
        reliable = is_reliable(fit, table, draws, held_out, lagged), intervals)
}

# What is cheap to say of the `k` leading modes, or of all, and of so many of the `slowest` too. The
# attribute `rank` has each one's place by the variance that it explains.
mode_table <- function(fit, k = NULL, slowest = 0L) {
  k <- optional(check_count, k, "k") %||% Inf
  index <- nonstationary_modes(fit, fit$design)
  values <- fit$koopman$values[index]
  explained <- fit[["cache"]]$explained %||% explained_variance(fit, index)
  table <- list2DF(list(
    index = index, eigenvalue = values,
    period = 2 * pi * step_time(fit) / abs(Arg(even_eigenvalues(values, fit))),
    timescale = mode_timescales(fit, index, fit), explained = explained
  ))
  sorted <- order(-signif(explained, 8L))
  rows <- union(utils::head(sorted, k), utils::head(seq_along(index), slowest))
  structure(`row.names<-`(table[rows, ], NULL), rank = match(rows, sorted))
}

# `fit` has the settings.
mode_timescales <- function(model, modes, fit) {
  replace(decay_times(even_eigenvalues(model$koopman$values[modes], fit), step_time(fit)),
          modes %in% model[["invariant"]], Inf)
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
  shares <- (rowSums(covariances^2)[real] * inverse(squares[real]) +
               rowSums(rest^2) * inverse(squares[imaginary] - slope * overlap)) /
                 max(ncol(covariances), 1)
  # The noise in a window is itself a set of modes, whose eigenvalues are near zero.
  if (fit$delays > 1L) shares * pmin(Mod(fit$koopman$values[modes]), 1)^2 else shares
}
