#' Test forecasts on the past
#'
#' Forecasts the later part of the training series from a rolling origin, and compares the errors
#' with those of [ar()], of the naive forecast, which repeats the last observation, and of the
#' seasonal naive one, which repeats the last season. That is the frequency of the series' times, or
#' else the period that its values show, or else one observation.
#'
#' No forecast uses anything after its origin. Before each of `refits` runs of origins, both models
#' are fitted again on the data so far, and whatever [kedmd()] chose the first time it chooses
#' again. Several trajectories count as following one another, and no forecast spans two.
#'
#' @param object A fit from [kedmd()] to numeric trajectories.
#' @param n.ahead Count: the steps, of `lag` observations each, to forecast from each origin.
#' @param origins Count: the most origins to use.
#' @param initial Number between 0 and 1: the share of the series that comes before the first
#'   origin.
#' @param refits Count: how often to fit the models.
#' @param level Number between 0 and 1: the coverage of the intervals that are checked.
#' @param x A result of `backtest()`.
#' @param ... For `plot()`, graphical parameters.
#' @return A data frame of class `kembed_backtest`, with a row for each step and columns `step`;
#'   `kedmd`, `ar`, `naive` and `snaive`, the root mean squared errors; and `coverage`, the share of
#'   observations inside our intervals. Several columns are pooled, each in units of its standard
#'   deviation. `ar` is `NA` if `ar()` cannot fit the series. The attribute `origins` holds their
#'   positions in the series.
#' @references Tashman, L. J. (2000). Out-of-sample tests of forecasting accuracy: an analysis and
#' review. *International Journal of Forecasting*, 16, 437-450.
#' @examples
#' errors <- backtest(kedmd(UKgas), n.ahead = 4, origins = 5, refits = 1)
#' errors
#' plot(errors)
#' @export
backtest <- function(object, n.ahead = 1, # nolint: object_name_linter. predict.ar()'s name.
                     origins = 40, initial = 0.6, refits = 4, level = 0.95) {
  object <- materialise(check_trajectory_fit(object), "A backtest")
  series <- object$series
  if (any(is_factor_column(series$columns))) abort("This needs a numeric series, not a factor.")
  request <- forecast_request(n.ahead, "prediction", level, 400L)
  check_level(initial, "initial")
  ahead <- object$lag * seq_len(request$steps)
  rows <- rows_within(complete_runs(series), 1L, max(ahead))
  rows <- rows[rows >= initial * nrow(series$values)]
  if (length(rows) == 0L) {
    abort("No origin has {.arg n.ahead} steps after it. Lower {.arg n.ahead} or {.arg initial}.")
  }
  rows <- rows[unique(round(seq(1L, length(rows), length.out = check_count(origins, "origins"))))]
  runs <- split(rows, equal_blocks(length(rows), check_count(refits, "refits")))
  trials <- do.call(c, unname(lapply(runs, backtest_run, object, request, ahead)))
  if (length(trials) == 0L) abort("No origin has a whole state before it.")

  # Errors are squared at a size that cannot overflow.
  size <- max(abs(series$values), .Machine$double.xmin, na.rm = TRUE)
  units <- size * apply(series$values / size, 2L, stats::sd, na.rm = TRUE)
  unit <- if (length(units) == 1L) units else 1
  pooled <- function(name, measure) {
    rowMeans(do.call(cbind, lapply(trials, function(trial) measure(trial[[name]]))))
  }
  squares <- function(errors) scale_columns(errors, ifelse(units > 0, 1 / units, 0))^2
  errors <- lapply(c(kedmd = "kedmd", ar = "ar", naive = "naive", snaive = "snaive"),
                   function(name) unit * sqrt(pooled(name, squares)))
  table <- list2DF(c(list(step = seq_along(ahead)), errors,
                     list(coverage = pooled("covered", identity))))
  structure(table, origins = vapply(trials, `[[`, 0L, "origin"),
            class = c("kembed_backtest", class(table)))
}

# The errors from each of these origins, steps by columns, under models fitted up to the first.
backtest_run <- function(origins, fit, request, ahead) {
  series <- fit$series
  past <- series_head(series, origins[1L])
  refit <- fit_dynamics(past, fit$request)
  forecaster <- forecaster_of(refit)
  autoregression <- fit_autoregression(past)
  season <- c(series_seasons(past), 1L)[1L]
  trials <- lapply(origins, function(origin) {
    known <- series_head(series, origin)
    start <- forecast_origins(refit, known, forecaster$span, max(which(known$lengths > 0L)))[[1L]]
    if (is.null(start)) {
      return(NULL)
    }
    ours <- forecast_means(forecaster, start, request)
    truth <- series$values[origin + ahead, , drop = FALSE]
    part <- function(position) column_group(ours, position, ncol(truth))
    list(origin = origin, kedmd = part(1L) - truth, covered = part(2L) <= truth & truth <= part(3L),
         ar = autoregression(known, max(ahead))[ahead, , drop = FALSE] - truth,
         naive = shift_columns(-truth, series$values[origin, ]),
         snaive = last_season(known, season, ahead) - truth)
  })
  Filter(length, trials)
}

# The latest observations in the phase of each step `ahead`; the last of all where there is none.
last_season <- function(series, season, ahead) {
  end <- nrow(series$values)
  rows <- seq(end - series$lengths[last_trajectory(series$lengths)] + 1L, end)
  rows <- rev(rows[stats::complete.cases(series$values[rows, ])])
  series$values[rows[match((end + ahead) %% season, rows %% season, nomatch = 1L)], , drop = FALSE]
}

# A function from a series and a count to the next so many observations.
fit_autoregression <- function(series) {
  # A missing observation keeps ar() from pairing the end of a trajectory with the next one's start.
  spaced <- function(series) {
    lengths <- series$lengths[series$lengths > 0L]
    rows <- sequence(lengths + 1L, from = cumsum(lengths) - lengths + 1L)
    series$values[utils::head(replace(rows, cumsum(lengths + 1L), NA), -1L), , drop = FALSE]
  }
  values <- drop(spaced(series))
  fit_to <- function(order) {
    tryCatch(suppressWarnings(stats::ar(values, order.max = order, na.action = stats::na.pass)),
             error = function(cause) NULL)
  }
  # Between gaps, the past that a high order needs is seldom there. On smooth series its equations
  # are singular.
  lengths <- complete_runs(series)$lengths
  highest <- if (anyNA(values)) as.integer(min(max(mean(lengths[lengths > 0L]) / 8, 1), 16))
  model <- Reduce(function(model, order) model %||% fit_to(order), 2^(4:0), fit_to(highest))
  function(known, count) {
    if (is.null(model)) {
      return(matrix(NA_real_, count, ncol(known$values)))
    }
    recent <- utils::tail(spaced(known), max(model$order, 2L))
    # The mean stands in for what is missing, as it does before a series begins.
    recent[is.na(recent)] <- model$x.mean[col(recent)[is.na(recent)]]
    matrix(stats::predict(model, drop(recent), n.ahead = count, se.fit = FALSE), count)
  }
}
