#' Implied timescales
#'
#' Refits a [kedmd()] model at several lags, and gives the timescales of its slowest modes:
#' \eqn{-\tau / \log |\mu|} for an eigenvalue \eqn{\mu} at a lag of time \eqn{\tau}. If the states
#' are Markov and the kernel resolves those modes, the timescales do not depend on the lag. They
#' typically rise and then level off, and the shortest lag on the plateau is the one to use.
#'
#' All lags share the fit's kernel and `lambda`. Intervals are those of [modes()]. A timescale below
#' the lag itself is mostly noise, and the plot shades those.
#'
#' @param object A fit from [kedmd()] to trajectories.
#' @param lags Counts of observations, or `NULL` for up to ten from the fit's lag to 32 times that.
#' @param k Count: how many modes to follow. A conjugate pair counts once, and the stationary mode
#'   not at all.
#' @param level Number between 0 and 1: the intervals' coverage.
#' @param x A result of `timescales()`.
#' @param ... For `plot()`, graphical parameters.
#' @return A data frame of class `kembed_timescales`, with a row for each lag and mode, and columns
#'   `lag`; `time`, the lag in the series' unit; `mode`, from 1 for the slowest; `eigenvalue`;
#'   `timescale`; and its interval, `lwr` and `upr`.
#' @inherit ck_test references
#' @examples
#' rings <- kedmd(treering[1:2000], delays = 1, differences = 0)
#' timescales(rings, 1:3, k = 1) # they rise, so one year is no Markov state
#'
#' set.seed(1)
#' fit <- kedmd(sim_langevin(5000, potential = "prinz"), delays = 1, differences = 0)
#' plot(timescales(fit, c(1, 2, 4)))
#' @export
timescales <- function(object, lags = NULL, k = 3, level = 0.95) {
  object <- check_trajectory_fit(object)
  k <- check_count(k, "k")
  level <- check_level(level)
  object <- materialise_slices(object)
  lags <- check_lags(lags, object)
  # This bounds the r x r matrices that are held at once.
  per_pass <- if (is_streamed(object$design)) 1L else 12L
  tables <- lapply(unname(split(lags, (seq_along(lags) - 1L) %/% per_pass)), function(lags) {
    designs <- lagged_designs(object, lags)
    do.call(rbind, Map(function(lag, design, moments) {
      slowest_modes(refit_model(object, moments), design, replace(object, "lag", lag), k, level)
    }, lags, designs, lagged_moments(object, designs)))
  })
  structure(do.call(rbind, tables), class = c("kembed_timescales", "data.frame"))
}

check_lags <- function(lags, fit) {
  room <- longest_run(fit) - window_span(fit)
  lags <- lags %||% round(fit$lag * max(min(room / 4 / fit$lag, 32), 1)^(0:9 / 9))
  check_that(is.numeric(lags) && length(lags) > 0L, lags, "lags", "whole numbers")
  lags <- sort(unique(vapply(lags, check_count, 0L, "lags", USE.NAMES = FALSE)))
  pairs <- if (is_streamed(fit$design)) {
    room - max(lags) + 1
  } else {
    length(pair_starts(fit$series, fit, max(lags)))
  }
  if (pairs < 2L) abort("{.arg lags} holds {max(lags)}, which leaves fewer than 2 pairs.")
  lags
}

# The fit's design at each lag, all on the same states.
lagged_designs <- function(fit, lags) {
  if (is_streamed(fit$design)) {
    return(lapply(lags, function(lag) {
      replace(fit$design, "stream",
              list(restream(fit$design$stream, fit, lag, fit$request$control)))
    }))
  }
  series <- fit$series
  rows <- rows_within(complete_runs(series), window_span(fit), 0L)
  position <- replace(integer(nrow(series$values)), rows, seq_along(rows))
  design <- replace(fit$design, "points", states_at(series, rows, fit)["values"])
  lapply(lags, function(lag) {
    starts <- pair_starts(series, fit, lag)
    mass <- series$weights[starts] %||% rep(1, length(starts))
    c(design[setdiff(names(design), c("from", "to", "weights"))],
      list(from = position[starts], to = position[starts + lag], weights = mass / sum(mass),
           mass = sum(mass)))
  })
}

# The starts of the longest lag serve every lag, so their features are computed once. Each shorter
# lag has a few starts more.
lagged_moments <- function(fit, designs) {
  sums <- function(design) feature_moments(fit$nystrom, design, fit$request$control, fit$reversible)
  shared <- designs[[length(designs)]]
  if (length(designs) == 1L) {
    return(list(sums(shared)))
  }
  common <- lapply(designs, function(design) findInterval(shared$from, design$from))
  shared$to <- do.call(cbind, Map(function(design, rows) design$to[rows], designs, common))
  together <- sums(shared)
  rank <- nrow(together$square)
  Map(function(design, position) {
    moments <- together
    moments$next_sum <- column_group(together$next_sum, position, 1L)
    moments$cross <- column_group(together$cross, position, rank)
    if (fit$reversible) moments$next_square <- column_group(together$next_square, position, rank)
    moments <- normalise_moments(moments, design$mass / shared$mass)
    own <- seq_along(design$from)[-common[[position]]]
    if (length(own) > 0L) add_moments(moments, sums(design_rows(design, own))) else moments
  }, designs, seq_along(designs))
}

slowest_modes <- function(model, design, fit, k, level) {
  modes <- utils::head(nonstationary_modes(model, design), k)
  values <- model$koopman$values[modes]
  step <- step_time(fit)
  if (length(fit[["invariant"]]) > 0L) {
    model$invariant <- invariant_modes(model, design, fit$request$control)
  }
  draws <- bootstrap_eigenvalues(model, design, modes, fit)
  intervals <- mode_intervals(values, draws, level, fit)
  list2DF(list(lag = rep(fit$lag, length(modes)), time = rep(step, length(modes)),
               mode = seq_along(modes), eigenvalue = values,
               timescale = mode_timescales(model, modes, fit),
               lwr = intervals$timescale_lwr,
               upr = replace(intervals$timescale_upr, modes %in% model$invariant, Inf)))
}
