#' Kernel extended dynamic mode decomposition
#'
#' Estimates the transition (Koopman) operator \eqn{f \mapsto E[f(X_{t + lag}) \mid X_t = x]} of a
#' time series, and its spectrum. This is the estimator of [cme()] with the next state as output and
#' one kernel on both sides. Its eigenvalues are those of the matrix \eqn{T_{ij} = w_j(y_i)}.
#'
#' An eigenvalue \eqn{\mu} belongs to a pattern with period \eqn{2 \pi \tau / |\arg \mu|} that
#' decays on the timescale \eqn{-\tau / \log |\mu|}, where \eqn{\tau} is `lag * dt`. `print()` lists
#' both for the leading eigenvalues. The centred estimator has the stationary eigenvalue 1 exactly,
#' and the uncentred one approximately. Timescales move with `lambda` far more than periods do, and
#' noise alone gives eigenvalues of moderate size.
#'
#' @section Defaults:
#' For a univariate `ts`, `delays = NULL` makes the state a window of one dominant cycle: the period
#' at the peak of [spec.ar()], up to 256 observations, or one observation if the series holds fewer
#' than four such cycles. `differences = NULL` then differences once if a straight line explains
#' more than 80% of the variance. In all other cases the two mean 1 and 0. Bandwidths are those of
#' [resolve_kernel()] on the states. `lambda = NULL` minimises the leave-one-out error of the next
#' state's embedding. The regularisers are those of [cme()].
#'
#' @param x One trajectory, a [sample][kembed-package] with its rows in time order, or a list of
#'   trajectories. No pair spans two trajectories, and pairs that touch or span an `NA` are dropped.
#' @param y A sample, or `NULL`. If given, row `i` of `y` is the successor of row `i` of `x`.
#' @param lag Count: the observations between a state and its successor.
#' @param delays Count, or `NULL`: the number of consecutive observations in a state.
#' @param differences Count from 0, or `NULL`: how often to difference the series first.
#' @param dt Positive number, or `NULL`: the time between observations. `NULL` takes it from a `ts`,
#'   and is otherwise 1.
#' @param kernel A [kernel][kembed_kernel] on states, or `NULL` for the Gaussian, and the delta
#'   kernel on factors. Columns and bandwidths given for the series apply to each of its delays.
#' @param weights Numeric, or `NULL`: non-negative relative weights, one for each pair, or one for
#'   each observation, which the pair that starts there takes.
#' @param ... Unused; must be empty.
#' @inheritParams cme
#' @return A list of class `kembed_kedmd`, with fields
#'   * `lag`, `delays`, `differences`, `dt`: numbers, as given or chosen;
#'   * `dropped`: integer, the pairs lost to `NA`;
#'   * `lambda`, `tuning`, `center`, `filter`, `kernels`, `solver`, `call`: as in [cme()].
#'
#'   Other fields are internal. [nobs()] gives the number of pairs used.
#' @seealso [eigenvalues()], [eigenfunctions()], [plot.kembed_kedmd()]
#' @examples
#' fit <- kedmd(log(lynx))
#' fit
#' plot(fit)
#' @export
kedmd <- function(x, y = NULL, lag = 1, delays = NULL, differences = NULL, dt = NULL, kernel = NULL,
                  lambda = NULL, regularizer = "tikhonov", rank = NULL,
                  rank_method = c("principal", "reduced"), center = TRUE, weights = NULL,
                  control = fit_control(), iterations = 2, ...) {
  check_no_dots(...)
  label <- short_label(substitute(x), "x")
  settings <- operator_settings(lambda, center, control, regularizer, iterations, rank, rank_method)
  kernel <- optional(kernel_argument, kernel)
  data <- read_dynamics(x, y, check_count(lag, "lag"), optional(check_count, delays, "delays"),
                        optional(check_count, differences, "differences", min = 0L), weights)
  dt <- optional(check_positive, dt, "dt") %||% time_step(x)
  check_enough_rows(length(data$from), settings$min_rows, "x", "pair")

  states <- data$states
  kernel <- delay_kernel(kernel %||% kernel_for_type(states$columns), data$columns, data$delays)
  kernel <- resolve_on(kernel, states)
  design <- new_design(kernel, states, data$weights, center, data$from, data$to)
  side <- function(rows) replace(states, "values", list(states$values[rows, , drop = FALSE]))
  operator <- fit_operator(design, settings, list(
    leaving = function() leave_out(side(design$from), side(design$to), design$weights),
    targets = function() list(output_features(design, design$to, max_tuning_features, control)),
    features = function() output_features(design, design$to, max_edmd_pivots, control),
    max_pivots = max_edmd_pivots
  ))$operator
  koopman <- koopman_spectrum(operator, center)
  operator$transition <- NULL

  new_object("kembed_kedmd",
    lag = as.integer(lag), delays = data$delays, differences = data$differences, dt = dt,
    dropped = data$dropped, lambda = operator$lambda, tuning = operator$tuning, center = center,
    filter = settings$filter,
    kernels = list(x = kernel, y = kernel), solver = operator$solver, call = match.call(),
    columns = data$columns, state_columns = states$columns, design = design, operator = operator,
    koopman = koopman, labels = column_labels(data$columns, label)
  )
}

# The nonsymmetric eigenproblem costs several times the symmetric one.
max_edmd_pivots <- 1000L

# The pairs, with the window that made their states and the `columns` of one observation.
read_dynamics <- function(x, y, lag, delays, differences, weights) {
  if (is.null(y)) {
    series <- as_trajectories(x)
    window <- choose_window(x, delays, differences)
    pairs <- trajectory_pairs(series, lag, window$delays, window$differences, weights)
    return(c(pairs, window, list(columns = series$sample$columns)))
  }
  if (!identical(c(delays %||% 1L, differences %||% 0L), c(1L, 0L))) {
    abort("{.arg delays} and {.arg differences} need a trajectory; with {.arg y}, rows are pairs.")
  }
  pairs <- given_pairs(x, y, weights)
  c(pairs, list(delays = 1L, differences = 0L, columns = pairs$states$columns))
}

#' @export
nobs.kembed_kedmd <- function(object, ...) {
  length(object$design$from)
}
