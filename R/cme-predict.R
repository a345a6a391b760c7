#' Predict from a conditional mean embedding
#'
#' Summaries of the predictive distribution of the response at new inputs. The mean, variance,
#' quantiles, density, probabilities, [expected_value()] and [simulate()] all describe that one
#' distribution, so they agree with each other, and stay where the response can lie. It is
#' calibrated on rows that were held out; see [score_predictions()].
#'
#' `raw = TRUE` gives the mean of the papers' linear estimator, \eqn{\sum_i w_i(x) y_i}, instead.
#' Its weights can be negative, so it can leave the response's range. For a factor, `"prob"` and
#' `"class"` then come from the probabilities that are nearest to its means.
#'
#' A confidence interval is for the true mean. It allows for smoothing bias as well as noise, and
#' holds its level on average over the inputs: less at a sharp peak, and more where the mean is
#' flat.
#'
#' A row that lies far beyond a numeric input's training range draws a warning of class
#' `kembed_warning_extrapolation`. Far is more than the spread of that input's ten most extreme
#' values, kept between 5% and 50% of its range.
#'
#' @param object A fit from [cme()].
#' @param newdata A [sample][kembed-package] with the fit's inputs, or `NULL` for the training rows.
#' @param type String. The default is `"class"` for a factor response and otherwise `"mean"`. The
#'   mean of a factor is that of its indicators, and `"response"` is the same as `"mean"`. `"prob"`
#'   gives a factor's class probabilities, or the point masses of a numeric response. `"density"`
#'   spreads the probability of a whole or listed value over the stretch that is nearest to it.
#'   `"weights"` are those of the linear estimator.
#' @param probs Numeric, from 0 to 1: the levels of `"quantile"`.
#' @param at Numeric, or `NULL`: the values of the response for `"cdf"`, `"density"` and `"prob"`.
#'   `NULL` is a grid over its range, or for `"prob"` its distinct values.
#' @param interval String: `"prediction"` adds to the mean a central interval for a new response,
#'   and `"confidence"` one for the true mean.
#' @param level Number between 0 and 1: the probability of that interval.
#' @param se.fit Logical: also give the standard errors of the mean?
#' @param raw Logical, or `NULL`: take the mean from the linear estimator? `NULL` is `TRUE` if the
#'   fit's `lambda` or `rank` was given, or its response has both numbers and factors.
#' @param new_levels String: what a factor's level that the training data lack gives. `"population"`
#'   predicts a new member of the population of levels. The first such row takes about as long as
#'   the fit did, which is then repeated without that factor, holding out whole levels.
#' @param ... Unused; must be empty.
#' @return One element or row for each row of `newdata`, `NA` where that has an `NA` and the fit
#'   did not use `na.pass`:
#'   * `"mean"`, `"variance"`: a numeric vector;
#'   * `"quantile"`, `"cdf"`, `"density"`, `"prob"`: a numeric matrix with a named column for each
#'     value. If `at` was left to its default, the values are in the attribute `"at"`. The quantiles
#'     of an ordered factor are a data frame of such factors;
#'   * an interval: a numeric matrix with columns `fit`, `lwr` and `upr`;
#'   * `"class"`: a factor;
#'   * `"weights"`: a numeric matrix with one column for each training row used.
#'
#'   A response with several columns adds a last dimension, of their marginal distributions. With
#'   `se.fit`, the result is the element `fit` of a list, beside `se.fit`, `df` and
#'   `residual.scale`, as in [predict.lm()].
#' @examples
#' fit <- cme(eruptions ~ waiting, faithful)
#' new <- data.frame(waiting = c(50, 68, 80))
#' predict(fit, new, type = "quantile", probs = c(0.1, 0.5, 0.9))
#' predict(fit, new, interval = "prediction", level = 0.9)
#' predict(fit, new, interval = "confidence")
#' predict(fit, new, type = "cdf", at = 3)
#'
#' predict(cme(Species ~ ., iris), iris[c(1, 71, 101), ], type = "prob")
#' @export
predict.kembed_cme <- function(object, newdata = NULL,
                               type = c("mean", "variance", "quantile", "cdf", "density", "prob",
                                        "class", "weights", "response"),
                               probs = c(0.05, 0.25, 0.5, 0.75, 0.95), at = NULL,
                               interval = c("none", "prediction", "confidence"), level = 0.95,
                               se.fit = FALSE, # nolint: object_name_linter. predict.lm()'s name.
                               raw = NULL, new_levels = c("error", "population"), ...) {
  object <- migrate(object)
  check_no_dots(...)
  is_factor <- !is.null(response_levels(object))
  type <- if (missing(type) && is_factor) "class" else check_choice(type, "type", prediction_types)
  if (type == "response") type <- if (is_factor) "prob" else "mean"
  interval <- check_choice(interval, "interval", c("none", "prediction", "confidence"))
  check_prediction(object, type, c(probs = !missing(probs), at = !is.null(at), raw = isTRUE(raw),
                                   interval = interval != "none",
                                   se.fit = check_flag(se.fit, "se.fit")))
  raw <- uses_raw(object, raw)
  if (type == "weights") object <- materialise(check_cme(object), "Weights")
  inputs <- read_inputs(object, newdata, new_levels)
  if (interval != "none" || se.fit) {
    return(predict_with_errors(object, inputs, raw, interval, check_level(level), se.fit))
  }
  switch(type,
    mean = shape_columns(predict_means(object, inputs, raw), mean_names(object)),
    weights = at_inputs(inputs, regression_weights, as_regression(object)),
    class = predict_classes(object, inputs, raw),
    variance = shape_columns(ask_each(object, inputs, variances_of), object$labels$y),
    quantile = predict_quantiles(object, inputs, probs),
    if (is_factor) {
      class_probabilities(object, inputs, raw)
    } else {
      predict_at(object, inputs, type, at)
    }
  )
}

prediction_types <- eval(formals(predict.kembed_cme)$type)

# An argument that the type would ignore is a sign that another type was meant.
check_prediction <- function(fit, type, is_given) {
  is_factor <- !is.null(response_levels(fit))
  types <- list(probs = "quantile", at = c("cdf", "density", "prob"), interval = "mean",
                se.fit = "mean", raw = c("mean", "weights", if (is_factor) c("prob", "class")))
  for (arg in names(which(is_given))) {
    if (!type %in% types[[arg]]) abort("{.arg {arg}} needs the type {.or {.val {types[[arg]]}}}.")
    if (is_factor && !arg %in% c("probs", "raw")) abort("{.arg {arg}} needs a numeric response.")
  }
  check_type_suits(fit, type, is_factor)
}

check_type_suits <- function(fit, type, is_factor) {
  if (type == "class" && !is_factor) {
    abort("{.code type = \"class\"} needs a response that is one factor.")
  }
  factor_types <- c("mean", "prob", "class", "weights", if (is_ordered(fit)) "quantile")
  if (is_factor && !type %in% factor_types) {
    abort("This {.arg type} needs a numeric response, not a factor. Use {.code type = \"prob\"}.")
  }
}

uses_raw <- function(fit, raw) {
  optional(check_flag, raw, "raw") %||%
    (!"lambda" %in% fit$chosen || !is.null(fit$filter$rank) || !has_distributions(fit))
}

predict_means <- function(fit, inputs, raw = uses_raw(fit, NULL)) {
  if (raw) {
    return(at_inputs(inputs, evaluate_expansion, fit$mean) *
             stats::napredict(inputs$padding, inputs$exposure %||% rep(1, nrow(inputs$values))))
  }
  ask_each(fit, inputs, function(at) if (is.matrix(at)) at else means_of(at))
}

mean_names <- function(fit) {
  colnames(one_hot(rows_of(fit$y, 0L)))
}

# Rows by values, and by response column if there are several.
shape_values <- function(result, names, fit) {
  responses <- fit$labels$y
  if (length(responses) == 1L) {
    return(array(result, c(nrow(result), length(names)), list(NULL, names)))
  }
  array(result, c(nrow(result), length(names), length(responses)), list(NULL, names, responses))
}

read_values <- function(at, fit) {
  unit <- time_unit(at)
  check_that((is.numeric(at) || is.logical(at) || nzchar(unit)) && length(at) > 0L && !anyNA(at),
             at, "at", "values of the response")
  convert_time(as.double(at), unit, fit$y$columns$units[1L], "`at`")
}

predict_quantiles <- function(fit, inputs, probs) {
  check_that(is.numeric(probs) && length(probs) > 0L && all(probs >= 0 & probs <= 1), probs,
             "probs", "numbers from 0 to 1")
  check_result_size(fit, inputs, length(probs))
  names <- paste0(signif(100 * probs, 7L), "%")
  if (is.null(response_levels(fit))) {
    return(shape_values(ask_each(fit, inputs, function(at) quantiles_at(at, as.vector(probs))),
                        names, fit))
  }
  chances <- class_probabilities(fit, inputs, raw = FALSE)
  list2DF(lapply(stats::setNames(probs, names), function(p) {
    as_classes(draw_codes(chances, p), fit)
  }))
}

# The mean with an interval or standard errors. A raw mean's distance from the distribution's is
# its bias. It hints at bias in the distribution's too, up to one standard error.
predict_with_errors <- function(fit, inputs, raw, interval, level, with_errors) {
  probs <- 0.5 + c(-1, 1) * level / 2
  answers <- ask_each(fit, inputs, function(at) {
    cbind(means_of(at), variances_of(at) * at$error_share, quantiles_at(at, probs))
  })
  own <- function(k) answers[, seq(k, ncol(answers), by = 4L), drop = FALSE]
  linear <- predict_means(fit, inputs, raw = TRUE)
  means <- if (raw) linear else own(1L)
  bias <- (linear - own(1L))^2
  errors <- sqrt(own(2L) + if (raw) bias else pmin(bias, own(2L)))
  model <- predictive(fit)
  df <- max(model$path$count - 2, 1)
  result <- shape_columns(means, mean_names(fit))
  if (interval != "none") {
    result <- shape_values(do.call(cbind, lapply(seq_len(ncol(means)), function(j) {
      cbind(means[, j], if (interval == "prediction") {
        answers[, 4L * j - 1:0, drop = FALSE]
      } else {
        clamp(means[, j] + outer(errors[, j], stats::qt(probs, df)),
              model$distributions[[j]]$support$bounds)
      })
    })), c("fit", "lwr", "upr"), fit)
  }
  if (!with_errors) {
    return(result)
  }
  list(fit = result, se.fit = shape_columns(errors, mean_names(fit)), df = df,
       residual.scale = held_out_scores(fit)$rmse)
}

predict_at <- function(fit, inputs, type, at) {
  values <- if (is.null(at)) default_values(fit, type) else read_values(at, fit)
  check_result_size(fit, inputs, length(values))
  ask <- switch(type, cdf = cdf_at, density = density_at, prob = mass_at)
  result <- ask_each(fit, inputs, function(prediction) ask(prediction, values))
  structure(shape_values(result, as.character(signif(values, 12L)), fit),
            at = if (is.null(at)) values)
}

default_values <- function(fit, type) {
  y <- fit$y$values
  if (type == "prob") {
    listed <- lapply(predictive(fit)$distributions, function(own) own$support$values)
    return(sort(unique(c(y, unlist(listed)))))
  }
  margin <- if (type == "density") diff(range(y)) / 4 else 0
  unique(seq(min(y) - margin, max(y) + margin, length.out = 201L))
}
