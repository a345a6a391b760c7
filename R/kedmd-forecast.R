#' Forecast a time series, or any observable of it
#'
#' Continues a trajectory in steps of `lag` observations, on the scale of the series itself, with
#' any differences undone.
#'
#' Unless `raw` says otherwise, a numeric series is forecast by an average of autoregressions,
#' linear and with kernels: over windows, with and without logs, and with and without a seasonal
#' pattern. The season is the frequency of the series' times, or one that its values show. Giving
#' [kedmd()] `delays` or `differences = 0` limits them to that. They are fitted at the first
#' forecast, and kept for the session.
#'
#' `simulate()` draws paths that keep the skewness, the changing spread and the limits of the data:
#' a series that was never negative stays so, unless the kernel is linear or polynomial. `predict()`
#' gives their mean, and `expected_value()` that of `f` over them. Columns that a periodic kernel
#' wraps are averaged on their circle. `vignette("methods")` says how paths are drawn.
#'
#' Intervals include the error of the fitted mean. They cannot allow for dynamics that change;
#' [backtest()] measures their coverage.
#'
#' `predict()` and `expected_value()` draw the same paths each time, and leave R's generator alone.
#' If a trajectory ends in a gap, they start from before it. If it has nothing to start from, they
#' give `NA`.
#'
#' @param object A fit from [kedmd()].
#' @param newdata A trajectory with the columns of the training series, a list of them, or `NULL`
#'   for the last training trajectory. Its time step must be the fit's. A seasonal pattern is read
#'   from it, so give two cycles or more where you can. A
#'   long table gives a forecast for each `id`. To start from each row of a sample, pass the rows as
#'   a list.
#' @param n.ahead Count: the number of steps.
#' @param interval String: `"none"` or `"prediction"`.
#' @param level Number between 0 and 1: the intervals' coverage.
#' @param type String: for a series that is one factor, `"class"` or `"prob"`; otherwise `"mean"`.
#' @param paths Count: how many paths to draw. `predict()` takes a quarter as many for its means.
#' @param f Function. It takes observations of the series, one a row, and returns a number, or a row
#'   of numbers, for each.
#' @param raw Logical, or `NULL`: forecast with the fitted operator itself? Then paths follow its
#' own
#'   regression, and `expected_value()` is the linear estimator from its powers, unless the series
#'   is differenced. `NULL` means `TRUE` if you gave a `kernel`, `lambda` or `rank`. Series with
#'   factors or angles, or under eight pairs, are always forecast so.
#' @param nsim Count: how many paths to return.
#' @param seed Integer, or `NULL`: as in [stats::simulate()].
#' @param ... Unused; must be empty.
#' @return `predict()` and `expected_value()`: one element or row for each step, on the trajectory's
#'   time axis: as a `ts`, zoo or xts series if it was one, or as a data frame if it had a time
#'   column; for a list of trajectories, a list of those. Each level of a factor has a column of
#'   probabilities. Intervals have columns `fit`, `lwr` and `upr`, and for several outputs are an
#'   array whose last dimension runs over those. `simulate()`: a data frame with a row for each step
#'   and a column for each path.
#' @inherit kedmd references
#' @examples
#' fit <- kedmd(nottem)
#' predict(fit, n.ahead = 6, interval = "prediction")
#' expected_value(fit, function(degrees) degrees < 45, n.ahead = 6)
#' simulate(fit, nsim = 3, seed = 1, n.ahead = 6)
#' plot(fit, "forecast", n.ahead = 36)
#' @export
predict.kembed_kedmd <- function(object, newdata = NULL,
                                 n.ahead = 1, # nolint: object_name_linter. predict.ar()'s name.
                                 interval = c("none", "prediction"), level = 0.95,
                                 type = c("mean", "class", "prob"), paths = 1000, ..., raw = NULL) {
  object <- migrate(object)
  check_no_dots(...)
  request <- forecast_request(n.ahead, interval, level, paths)
  columns <- object$series$columns
  is_chain <- is_one_factor(columns)
  if (missing(type) && is_chain) type <- "class"
  type <- check_choice(type, "type", c("mean", "class", "prob"))
  if (type != "mean" && !is_chain) abort("This {.arg type} needs a series that is one factor.")
  if (!is.null(request$probs) && any(is_factor_column(columns))) {
    abort("{.arg interval} needs a numeric series, not a factor.")
  }
  if (is_chain) {
    return(forecast_chain(object, newdata, request, type))
  }
  forecaster <- forecaster_of(object, raw)
  names <- colnames(one_hot(rows_of(object$series, integer())))
  for_each_origin(object, newdata, forecaster$span, request, names, function(origin) {
    forecast_means(forecaster, origin, request)
  })
}

forecast_request <- function(steps, interval = "none", level = 0.95, paths = 1000) {
  wanted <- check_choice(interval, "interval", c("none", "prediction")) == "prediction"
  request <- list(steps = check_count(steps, "n.ahead"), paths = check_count(paths, "paths", 2L),
                  probs = if (wanted) (1 + c(-1, 1) * check_level(level)) / 2)
  check_memory(64 * request$steps + 256 * request$paths, "The forecast",
               "Lower `n.ahead` or `paths`")
  request
}

# Steps by outputs: the means, then the quantiles at each of `request$probs`.
forecast_means <- function(forecaster, origin, request) {
  # One step's mean needs no draws, and later ones fewer than a quantile does.
  is_first <- request$steps == 1L && origin$start == nrow(origin$values) &&
    origin$lag == forecaster$stride
  is_single <- is_first && sum(vapply(forecaster$models, `[[`, 0, "weight") > 0) == 1L
  paths <- if (is_single) 1L else max(request$paths %/% 4L, 2L)
  supports <- forecaster$supports
  # Means are one-hot, and no factor is on a circle.
  own <- forecaster$source[forecaster$source <= length(supports$periods)]
  if (!is.null(forecaster[["basis"]])) own <- seq_along(supports$periods)
  means <- run_paths(forecaster, origin, request$steps, paths, if (is_first) "first" else "mean",
                     function(observations, means) {
                       circular_means(means, 1 / paths, supports$periods[own], supports$from[own])
                     })
  cbind(means, forecast_quantiles(forecaster, origin, request, function(observations) {
    around_mean(observations, supports)
  }))
}

# Angles are moved to within half a turn of their mean, so that an interval is one stretch.
around_mean <- function(observations, supports) {
  turning <- which(!is.na(supports$periods))
  means <- circular_means(observations[, turning, drop = FALSE], 1 / nrow(observations),
                          supports$periods[turning], supports$from[turning])
  periods <- rep(supports$periods[turning], each = nrow(observations))
  observations[, turning] <- wrap(observations[, turning], periods,
                                  down_columns(means, observations) - periods / 2)
  observations
}

# Steps by outputs of `observe(observations)`, for each of `request$probs` in turn.
forecast_quantiles <- function(forecaster, origin, request, observe) {
  if (is.null(request$probs)) {
    return(NULL)
  }
  quantiles <- function(observations, means) {
    values <- observe(confine(observations, forecaster$supports, snap = TRUE))
    as.vector(t(column_quantiles(values, request$probs, type = 1L)))
  }
  run_paths(forecaster, origin, request$steps, request$paths, "interval", quantiles)
}

#' @rdname predict.kembed_kedmd
#' @export
expected_value.kembed_kedmd <- function(object, f, # nolint: object_name_linter. A method.
                                        newdata = NULL, n.ahead = 1, # nolint: object_name_linter.
                                        interval = c("none", "prediction"), level = 0.95,
                                        paths = 1000, ..., raw = NULL) {
  check_no_dots(...)
  check_given(missing(f), "f")
  request <- forecast_request(n.ahead, interval, level, paths)
  fit <- materialise_slices(migrate(object))
  series <- fit$series
  is_frame <- series$form$is_frame
  decode <- function(values) decode_sample(replace(series, "values", list(values)), is_frame)
  observe <- function(values) function_values(f, decode(values))
  is_linear <- fit$differences == 0L && is_raw_forecast(fit, raw)
  covariance <- if (is_linear) {
    design <- regression_design(fit)
    upcoming <- decode(next_observations(design, held_rows(design))$values)
    values <- function_values(f, upcoming)
    check_by_row(f, upcoming, design)
    observable_covariance(fit, values, partial(observe_successors, f, is_frame))
  }
  forecaster <- if (!is_linear || !is.null(request$probs)) forecaster_of(fit, raw)
  example <- observe(series$values[utils::head(fit$rows, 2L), , drop = FALSE])
  average <- function(observations, means) {
    colMeans(observe(confine(observations, forecaster$supports, snap = TRUE)))
  }
  names <- colnames(example) %||% character(ncol(example))
  span <- forecaster$span %||% window_span(fit)
  for_each_origin(fit, newdata, span, request, names, function(origin) {
    means <- if (is_linear) {
      operator_powers(fit, covariance, origin, request$steps)
    } else {
      run_paths(forecaster, origin, request$steps, request$paths, "mean", average)
    }
    cbind(means, forecast_quantiles(forecaster, origin, request, observe))
  })
}

#' @rdname predict.kembed_kedmd
#' @export
simulate.kembed_kedmd <- function(object, nsim = 1, seed = NULL, newdata = NULL,
                                  n.ahead = 1, # nolint: object_name_linter. As above.
                                  ..., raw = NULL) {
  object <- migrate(object)
  check_no_dots(...)
  request <- list(steps = check_count(n.ahead, "n.ahead"))
  nsim <- check_count(nsim, "nsim")
  width <- length(object$labels)
  check_memory((3 * request$steps + 256) * nsim * width, "The simulation",
               "Lower `nsim` or `n.ahead`")
  forecaster <- forecaster_of(object, raw)
  draw <- function(origin) {
    run_paths(forecaster, origin, request$steps, nsim, "simulation",
              function(observations, means) c(t(observations)))
  }
  as_paths <- function(values, request, names, form) {
    as_simulations(lapply(seq_len(nsim), function(i) {
      path <- decode_sample(list(values = column_group(values, i, width),
                                 columns = object$series$columns))
      if (is.numeric(path)) on_time_axis(path, form[c("tsp", "lag")]) else path
    }))
  }
  with_simulation_seed(seed, for_each_origin(object, newdata, forecaster$span, request,
                                             character(nsim * width),
                                             draw, as_paths))
}

observe_successors <- function(part, rows, f, is_frame) {
  function_values(f, decode_sample(next_observations(part, rows), is_frame))
}

forecast_chain <- function(fit, newdata, request, type) {
  levels <- fit$series$columns$levels[[1L]]
  upcoming <- next_covariance(fit)
  covariance <- list(cross = upcoming$cross[, seq_along(levels), drop = FALSE],
                     mean = upcoming$mean[seq_along(levels)])
  for_each_origin(fit, newdata, window_span(fit), request, levels, function(origin) {
    means <- operator_powers(fit, covariance, origin, request$steps)
    if (type == "mean") means else project_to_simplex(means)
  }, shape = function(values, ...) {
    if (type == "class") most_likely(values, levels) else `colnames<-`(values, levels)
  })
}

# The covariance of the features with `values` at the ends of the pairs, which a partial gives if
# those are `streamed`.
observable_covariance <- function(fit, values, streamed) {
  design <- regression_design(fit)
  score_covariance(fit$operator$scores, design, centred_targets(values, design, streamed),
                   fit$request$control)[c("cross", "mean")]
}

# E[f(Y) | origin] at each step, by powers of the operator. `covariance` is that of the features
# with f at the end of each pair, as from score_covariance().
operator_powers <- function(fit, covariance, origin, steps) {
  features <- evaluate_expansion(fit$operator$scores, origin$state)
  gap <- (nrow(origin$values) - origin$start) %/% origin$lag
  course <- matrix(0, gap + steps, ncol(features))
  for (step in seq_len(nrow(course))) {
    course[step, ] <- features
    features <- fit$transition$intercept + features %*% fit$transition$matrix
  }
  shift_columns(course[gap + seq_len(steps), , drop = FALSE] %*% covariance$cross,
                covariance$mean)
}
