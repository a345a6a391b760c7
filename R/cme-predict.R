#' Predict from a conditional mean embedding
#'
#' Summaries of the law of the response at new inputs.
#'
#' `"mean"` and `"weights"`, like [expected_value()] and [embedding()], are the raw linear
#' estimator, whose weights can be negative. `"variance"`, `"quantile"`, `"cdf"`, `"prob"`,
#' intervals and [simulate()] describe one repaired probability law, so they agree with each other:
#' quantiles never cross, and they stay in the response's support. `"density"` is that law smoothed,
#' with a width that follows its spread at each input. See "From weights to a law" in [cme()].
#'
#' A row that lies far beyond a numeric input's training range draws a warning of class
#' `kembed_warning_extrapolation`. Far is more than the spread of that input's ten most extreme
#' values, kept between 5% and 50% of its range.
#'
#' @param object A fit from [cme()].
#' @param newdata A [sample][kembed-package] with the fit's inputs, or `NULL` for the training rows.
#' @param type String. The default is `"class"` for a factor response and otherwise `"mean"`. The
#'   mean of a factor is that of its indicators. `"prob"` gives a factor's class probabilities, or
#'   the point masses of a numeric response.
#' @param probs Numeric, from 0 to 1: the levels of `"quantile"`.
#' @param at Numeric, or `NULL`: the values of the response for `"cdf"`, `"density"` and `"prob"`.
#'   `NULL` is a grid over its range, or for `"prob"` its distinct values.
#' @param interval String: `"prediction"` adds the law's central interval to the mean.
#' @param level Number between 0 and 1: the probability of that interval.
#' @param ... Unused; must be empty.
#' @return One element or row for each row of `newdata`, `NA` where that has an `NA`:
#'   * `"mean"`, `"variance"`: a numeric vector;
#'   * `"quantile"`, `"cdf"`, `"density"`, `"prob"`: a numeric matrix with a named column for each
#'     value. If `at` was left to its default, the values are in the attribute `"at"`;
#'   * an interval: a numeric matrix with columns `fit`, `lwr` and `upr`;
#'   * `"class"`: a factor;
#'   * `"weights"`: a numeric matrix with one column for each training row used.
#'
#'   A response with several columns adds a last dimension, of their marginal laws.
#' @examples
#' fit <- cme(eruptions ~ waiting, faithful)
#' new <- data.frame(waiting = c(50, 68, 80))
#' predict(fit, new, type = "quantile", probs = c(0.1, 0.5, 0.9))
#' predict(fit, new, interval = "prediction", level = 0.9)
#' predict(fit, new, type = "cdf", at = 3)
#'
#' predict(cme(Species ~ ., iris), iris[c(1, 71, 101), ], type = "prob")
#' @export
predict.kembed_cme <- function(object, newdata = NULL,
                               type = c("mean", "variance", "quantile", "cdf", "density", "prob",
                                        "class", "weights"),
                               probs = c(0.05, 0.25, 0.5, 0.75, 0.95), at = NULL,
                               interval = c("none", "prediction"), level = 0.95, ...) {
  object <- migrate(object)
  check_no_dots(...)
  is_factor <- !is.null(response_levels(object))
  type <- if (missing(type) && is_factor) "class" else check_choice(type, "type", prediction_types)
  interval <- check_choice(interval, "interval", c("none", "prediction")) == "prediction"
  check_prediction_settings(type, !missing(probs), !is.null(at), interval, is_factor)
  if (type == "weights") object <- materialise(object, "Weights")
  inputs <- read_inputs(object, newdata)
  if (interval) {
    return(predict_interval(object, inputs, check_level(level)))
  }
  switch(type,
    mean = shape_columns(at_inputs(inputs, predict_means, object), mean_names(object)),
    weights = at_inputs(inputs, regression_weights, as_regression(object)),
    class = predict_classes(object, inputs),
    variance = shape_columns(predict_laws(object, inputs, state_variance), object$labels$y),
    quantile = predict_quantiles(object, inputs, probs),
    if (is_factor && type == "prob") {
      at_inputs(inputs, class_probabilities, object)
    } else {
      predict_at(object, inputs, type, at)
    }
  )
}

prediction_types <- eval(formals(predict.kembed_cme)$type)

# An argument that the type would ignore is a sign that another type was meant.
check_prediction_settings <- function(type, has_probs, has_at, interval, is_factor) {
  if (has_probs && type != "quantile") abort("{.arg probs} needs {.code type = \"quantile\"}.")
  if (has_at && (is_factor || !type %in% c("cdf", "density", "prob"))) {
    abort("{.arg at} needs a numeric response, and the type \"cdf\", \"density\" or \"prob\".")
  }
  if (interval && type != "mean") {
    abort("{.arg interval} needs a numeric response and {.code type = \"mean\"}.")
  }
  if (type == "class" && !is_factor) {
    abort("{.code type = \"class\"} needs a response that is one factor.")
  }
}

predict_means <- function(fit, values) {
  evaluate_expansion(fit$mean, values)
}

mean_names <- function(fit) {
  colnames(one_hot(rows_of(fit$y, 0L)))
}

# The encoded inputs, and for the training rows the `padding` that na.exclude asks for.
read_inputs <- function(fit, newdata) {
  if (is.null(newdata)) {
    return(list(values = materialise(fit, "A result")$design$points, padding = fit$padding))
  }
  values <- if (is.null(fit$recipe)) {
    as_newdata(newdata, fit$columns)
  } else {
    conform_encoded(formula_newdata(newdata, fit$recipe), fit$columns, "newdata")$values
  }
  warn_outside(values, fit$range)
  list(values = values)
}

# `compute(..., values)` returns a matrix with a row for each input.
at_inputs <- function(inputs, compute, ...) {
  result <- on_complete_rows(inputs$values, function(values) compute(..., values = values))
  stats::napredict(inputs$padding, result)
}

# The matrices that `ask(state)` gives for each response column, side by side.
predict_laws <- function(fit, inputs, ask, laws = response_laws(fit)) {
  force(laws)
  at_inputs(inputs, function(values) {
    by_batches(nrow(values), function(rows) {
      do.call(cbind, lapply(laws, function(law) ask(law_state(law, values[rows, , drop = FALSE]))))
    })
  })
}

# Rows by values, and by response column if there are several.
shape_values <- function(result, names, fit) {
  responses <- fit$labels$y
  if (length(responses) == 1L) {
    return(array(result, c(nrow(result), length(names)), list(NULL, names)))
  }
  array(result, c(nrow(result), length(names), length(responses)), list(NULL, names, responses))
}

check_result_size <- function(fit, inputs, count) {
  check_memory(3 * nrow(inputs$values) * count * length(fit$labels$y), "The result",
               "Work on fewer rows at a time", fit$control$max_memory)
}

predict_quantiles <- function(fit, inputs, probs) {
  check_that(is.numeric(probs) && length(probs) > 0L && all(probs >= 0 & probs <= 1), probs,
             "probs", "numbers from 0 to 1")
  check_result_size(fit, inputs, length(probs))
  quantiles <- predict_laws(fit, inputs, function(state) state_quantiles(state, as.vector(probs)))
  shape_values(quantiles, paste0(signif(100 * probs, 7L), "%"), fit)
}

predict_interval <- function(fit, inputs, level) {
  probs <- 0.5 + c(-1, 1) * level / 2
  ends <- predict_laws(fit, inputs, function(state) state_quantiles(state, probs))
  means <- at_inputs(inputs, predict_means, fit)
  by_response <- order(c(seq_len(ncol(means)), rep(seq_len(ncol(means)), each = 2L)))
  shape_values(cbind(means, ends)[, by_response, drop = FALSE], c("fit", "lwr", "upr"), fit)
}

predict_at <- function(fit, inputs, type, at) {
  laws <- response_laws(fit)
  values <- if (is.null(at)) default_values(fit, type, laws) else read_values(at, fit)
  check_result_size(fit, inputs, length(values))
  ask <- switch(type, cdf = state_cdf, density = state_density, prob = state_mass)
  result <- predict_laws(fit, inputs, function(state) ask(state, values), laws)
  structure(shape_values(result, as.character(signif(values, 12L)), fit),
            at = if (is.null(at)) values)
}

read_values <- function(at, fit) {
  unit <- time_unit(at)
  check_that((is.numeric(at) || is.logical(at) || nzchar(unit)) && length(at) > 0L && !anyNA(at),
             at, "at", "values of the response")
  convert_time(as.double(at), unit, fit$y$columns$units[1L], "`at`")
}

default_values <- function(fit, type, laws) {
  y <- fit$y$values
  if (type == "prob") {
    return(sort(unique(c(y, unlist(lapply(laws, function(law) law$support$values))))))
  }
  margin <- if (type == "density") diff(range(y)) / 4 else 0
  unique(seq(min(y) - margin, max(y) + margin, length.out = 201L))
}
