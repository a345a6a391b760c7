#' Kernel extended dynamic mode decomposition
#'
#' Estimates the transition (Koopman) operator \eqn{f \mapsto E[f(X_{t + lag}) \mid X_t = x]} of a
#' time series, and its spectrum. This is the estimator of [cme()] with the next state as output and
#' one kernel on both sides.
#'
#' An eigenvalue \eqn{\mu} belongs to a pattern with period \eqn{2 \pi \tau / |\arg \mu|} that
#' decays on the timescale \eqn{-\tau / \log |\mu|}, where \eqn{\tau} is `lag * dt`. `print()` lists
#' both for the leading eigenvalues. The centred estimator has the stationary eigenvalue 1 exactly,
#' and the uncentred one approximately. Timescales move with `lambda` far more than periods do, and
#' noise alone gives eigenvalues of moderate size.
#'
#' The reversible estimator has real eigenvalues of modulus at most 1. It is biased unless the data
#' are in equilibrium and the dynamics are reversible.
#'
#' @section Defaults:
#' What is `NULL` is chosen by held-out scores, for the sake of the slowest modes:
#' * Among several numeric columns, the kernel sees only the directions in which something persists.
#'   [kernels()] returns it. Any `kernel` or `lambda` of your own switches that off.
#' * `delays` (up to 256) and `differences` are 1 and 0 if one row is a Markov state. Otherwise the
#'   window is long enough to predict from, and holds any cycle. Of a process that is seen through
#'   noise, the kernel sees a few exponential means of that window.
#' * Pairs, irregular times and `reversible` keep one delay and no difference. So do data other than
#'   one evenly timed series if you give a bandwidth or `lambda`.
#'
#' Forecasts have regressions of their own; see [predict.kembed_kedmd()]. `vignette("methods")` has
#' the rules.
#'
#' @section Times:
#' A `ts`, zoo or xts series has its own times. A table may have them in a column, and may hold
#' several trajectories. Rows are put in order of time, absent times are gaps, and results are in
#' the times' unit: days for dates, and seconds for date-times. Months, weekends that are always
#' absent, and changes of the clocks are allowed for.
#'
#' Unless `time` is given, it is a column of dates, or one that rises by even steps as row numbers
#' do, or a rising one with a name such as `time` or `year`. None of those is part of the state.
#' Unless `id` is given, it is the grouping of a tibble, or a column named so, or those that tell
#' repeated times apart, or without times one whose values come in one run each. `print()` shows
#' what was found.
#'
#' At irregular times, each observation is paired with the next. Periods and timescales are then
#' those of the process in continuous time, provided that the gaps do not depend on the state. The
#' eigenvalues and forecasts are for a gap drawn at random, and `dt` is its mean.
#'
#' @param x One trajectory, a [sample][kembed-package] with its rows in time order, a list of
#'   trajectories, or [shards()] of them. No pair spans two trajectories, and pairs that touch or
#'   span an `NA` are dropped. Complex values count as their real and imaginary parts.
#' @param y A sample, or `NULL`. If given, row `i` of `y` is the successor of row `i` of `x`. A
#'   series that starts before `x`, as `stats::lag(x, 1)` does, is matched to it by time instead.
#' @param id,time Unquoted columns of `x`: each row's trajectory, and its time. `NULL` looks for
#'   them, and `FALSE` does not; `time = FALSE` looks for neither.
#' @param lag Count: the observations between a state and its successor.
#' @param delays Count, or `NULL`: the number of consecutive observations in a state.
#' @param differences Count from 0, or `NULL`: how often to difference the series first.
#' @param dt Positive number, or `NULL`: the time between observations. `NULL` takes it from their
#'   times, and is otherwise 1.
#' @param kernel A [kernel][kembed_kernel] on states, or `NULL` for the Gaussian, and the delta
#'   kernel on factors. Columns and bandwidths given for the series apply to each of its delays.
#' @param reversible Logical: use the reversible estimator? It needs one delay and no difference.
#' @param weights Numeric, or `NULL`: non-negative relative weights, one for each pair, or one for
#'   each observation, which the pair that starts there takes.
#' @param ... Unused; must be empty.
#' @inheritParams cme
#' @return A list of class `kembed_kedmd`, with fields
#'   * `lag`, `delays`, `differences`, `dt`: numbers, as given or chosen;
#'   * `chosen`: character, which of `"delays"`, `"differences"`, `"bandwidth"` and `"lambda"` the
#'     data chose;
#'   * `dropped`: integer, the pairs lost to `NA`;
#'   * `tuning`: a data frame of `lambda` and its held-out `risk`, or `NULL` if `lambda` was given;
#'   * `reversible`: logical, as given;
#'   * `lambda`, `center`, `filter`, `kernels`, `solver`, `call`: as in [cme()].
#'
#'   Other fields are internal. [nobs()] gives the number of pairs used. `print()` lists the modes
#'   that explain most variance and the two slowest, and `summary()` adds how far to trust them.
#' @references Williams, M. O., Rowley, C. W. and Kevrekidis, I. G. (2015). A kernel-based method
#' for data-driven Koopman spectral analysis. *Journal of Computational Dynamics*, 2, 247-265.
#'
#' Klus, S., Schuster, I. and Muandet, K. (2020). Eigendecompositions of transfer operators in
#' reproducing kernel Hilbert spaces. *Journal of Nonlinear Science*, 30, 283-315.
#'
#' Kostic, V., Novelli, P., Maurer, A., Ciliberto, C., Rosasco, L. and Pontil, M. (2022). Learning
#' dynamical systems via Koopman operator regression in reproducing kernel Hilbert spaces. *Advances
#' in Neural Information Processing Systems*, 35, 4017-4031.
#' @seealso Spectra: [eigenvalues()], [modes()], [singular_functions()], [operator_matrix()],
#'   [metastable_sets()]. Checks: [timescales()], [ck_test()], [vamp_score()], [backtest()].
#'   Forecasts: [predict.kembed_kedmd()]. Plots: [plot.kembed_kedmd()]. Data: [sim_ou()].
#' @examples
#' fit <- kedmd(log(lynx))
#' fit
#' plot(fit)
#' predict(fit, n.ahead = 5)
#'
#' months <- seq(as.Date("1920-01-01"), by = "month", length.out = 240)
#' predict(kedmd(data.frame(months, degrees = c(nottem))), n.ahead = 3)
#' @export
kedmd <- function(x, y = NULL, lag = 1, delays = NULL, differences = NULL, dt = NULL, kernel = NULL,
                  lambda = NULL, regularizer = "tikhonov", rank = NULL,
                  rank_method = c("principal", "reduced"), center = TRUE, reversible = FALSE,
                  weights = NULL, control = fit_control(), iterations = 2, ..., id = NULL,
                  time = NULL) {
  check_no_dots(...)
  label <- short_label(substitute(x), "x")
  request <- c(
    operator_settings(lambda, center, control, regularizer, iterations, rank, rank_method),
    list(kernel = optional(kernel_argument, kernel), lag = check_count(lag, "lag"),
         delays = optional(check_count, delays, "delays"),
         differences = optional(check_count, differences, "differences", min = 0L),
         reversible = check_flag(reversible, "reversible"))
  )
  check_given(missing(x), "x")
  dt <- optional(check_positive, dt, "dt")
  roles <- list(id = substitute(id), time = substitute(time))
  data <- read_dynamics(x, y, weights, roles, parent.frame())
  fit <- if (is_shards(x) || is_large_series(data$x, data$y, request)) {
    stream <- series_stream(data$x, data$y, data$weights, request, roles)
    dt <- dt %||% stream[["dt"]]
    if (is_shards(x)) label <- "x"
    fit_dynamics_stream(stream, request)
  } else {
    series <- read_series(data$x, data$y)
    check_series(series, request)
    series$weights <- observation_weights(data$weights, series, plain_window(request),
                                          lag_in_rows(series, request$lag))
    fit_dynamics(series, request)
  }
  dt <- dt %||% data$dt
  fit[c("dt", "labels", "call")] <- list(dt, column_labels(fit$series$columns, label), match.call())
  fit
}

# `x`, `y` and `weights` with their rows in order of time, and the step `dt` that they have.
read_dynamics <- function(x, y, weights, roles, env) {
  if (is_shards(x)) {
    return(list(x = x, y = y, weights = weights, dt = 1))
  }
  if (is.null(y)) {
    timed <- timed_trajectories(x, roles, env)
    return(list(x = timed$x, y = NULL, weights = moved_weights(weights, timed),
                dt = time_step(timed$x)))
  }
  if (any(lengths(roles) > 0L)) {
    abort("{.arg id} and {.arg time} need trajectories; with {.arg y}, rows are pairs.")
  }
  c(stats::setNames(timed_pairs(x, y), c("x", "y")), list(weights = weights, dt = time_step(x)))
}

check_window <- function(series, request) {
  window <- plain_window(request)
  if (window_span(window) > 1 && series$paired) {
    abort("{.arg delays} and {.arg differences} need a trajectory; with {.arg y}, rows are pairs.")
  }
  if (window_span(window) > 1 && request$reversible) {
    abort("{.arg reversible} cannot be used with {.arg delays} or {.arg differences}, because such",
          "states have a direction in time.")
  }
  if (window$differences > 0L && any(is_factor_column(series$columns))) {
    abort("{.arg differences} must be 0, because {.arg x} holds a factor.")
  }
}

check_series <- function(series, request) {
  if (window_span(plain_window(request)) > 1 && !is.null(series_grid(series)$gaps)) {
    abort("{.arg delays} and {.arg differences} need evenly spaced times, and {.arg x} has not.")
  }
  check_window(series, request)
  if (is.null(request$kernel)) {
    check_no_identifiers(series, "x", series[["count"]] %||% sum(series$lengths))
  }
}

fit_dynamics <- function(series, request) {
  state <- choose_state(series_stretches(series), series, request)
  row_lag <- lag_in_rows(series, request$lag)
  fit <- fit_pairs(series_pairs(series, state, row_lag, request$min_rows), series, state, request)
  fit$dropped <- dropped_pairs(series, state, row_lag)
  fit
}

# `pairs` is as from series_pairs(), and may be the sample of a `stream`.
fit_pairs <- function(pairs, series, state, request) {
  row_lag <- lag_in_rows(series, request$lag)
  dependence <- window_span(state) + row_lag - 1
  tuned <- tune_kernel(state_kernel(request, series, state), pairs, state, dependence, request)
  design_for <- function(kernel, states) {
    new_design(kernel, states, pairs$weights, request$center, pairs$from, pairs$to)
  }
  design <- c(design_for(tuned$kernel, pairs$states),
              pairs[intersect(c("rows", "stream", "positions"), names(pairs))])
  # A view's few coordinates have the same kernel values as the states, and cost far less.
  is_viewed <- !is.null(tuned[["view"]]) && !is_streamed(design)
  seen <- if (is_viewed) view_states(tuned$view, pairs$states) else pairs$states
  working <- if (is_viewed) design_for(tuned$seen_by, seen) else design
  model <- fit_transition(working, request, list(
    row_lag = row_lag, dependence = dependence,
    targets = lazily(bound_targets(tuned$targets, design)),
    folds = lazily(design_folds(working, seen$columns, dependence))
  ), tuned[["lambda"]])
  is_one_run <- !is_streamed(design) &&
    row_count(design) + window_span(state) == nrow(series$values)
  invariant <- if (!is_one_run) invariant_modes(model, working, request$control)
  if (is_viewed) {
    model$nystrom[c("program", "points")] <- model$operator$scores[c("program", "points")] <-
      list(design$program, design$points[model$nystrom$rows, , drop = FALSE])
  }
  new_object("kembed_kedmd",
    lag = request$lag, delays = state$delays, differences = state$differences,
    chosen = c(state$chosen, tuned$chosen, if (is.null(request$lambda)) "lambda"),
    lambda = model$lambda, tuning = model$tuning,
    center = request$center, reversible = request$reversible, filter = request$filter,
    kernels = list(x = tuned$kernel, y = tuned$kernel), solver = model$operator$solver,
    labels = column_labels(series$columns, "x"), request = request, series = series,
    rows = pairs$rows, state_columns = pairs$states$columns,
    view = state$view, design = bare_design(design), nystrom = model$nystrom,
    operator = model$operator, transition = model$transition, koopman = model$koopman,
    invariant = invariant
  )
}

state_kernel <- function(request, series, window) {
  delay_kernel(request$kernel %||% kernel_for_type(series$columns), series$columns, window$delays)
}

#' @export
nobs.kembed_kedmd <- function(object, ...) {
  as_count(row_count(object$design))
}

check_kedmd <- function(object) {
  migrate(check_class(object, "object", "kembed_kedmd", "a fit from kedmd()"))
}

check_trajectory_fit <- function(object) {
  object <- check_kedmd(object)
  if (object$series$paired) abort("This needs a fit to trajectories, not to pairs.")
  object
}

# The time that one application of the operator takes.
step_time <- function(fit) {
  fit$lag * fit$dt
}

# The eigenvalues that a fit would have over steps of that time, if its times are irregular.
even_eigenvalues <- function(values, fit) {
  on_even_steps(values, series_grid(fit$series)$gaps, fit$lag)
}

# The pairs that the operator is a regression on.
regression_design <- function(fit) {
  design <- training_design(fit)
  if (fit$reversible) with_swaps(design) else design
}

#' @export
as_regression.kembed_kedmd <- function(fit) { # nolint: object_name_linter. A method.
  new_regression(regression_design(fit), fit$operator, fit$request$control)
}
