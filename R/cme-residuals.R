#' Fitted values and residuals
#'
#' The mean at the training rows, as [predict()][predict.kembed_cme] gives it, and three kinds of
#' residual.
#'
#' Leave-one-out residuals are those of the linear estimator, in closed form. For Tikhonov
#' regularisation and the pseudo-inverse they equal those of refitting without the row, at the same
#' kernel and the same \eqn{n \lambda}; for other filters they approximate them. A row that the fit
#' interpolates gives `NA`. If `lambda` was tuned, a row's duplicates leave with it. So does its
#' cluster or group, if the fit has those.
#'
#' @inheritParams predict.kembed_cme
#' @param type String: `"response"` is the response less its fitted mean, and `"loo"` the same with
#'   each row left out of its own fit. `"pit"` is the probability integral transform: the level of
#'   each response in its held-out distribution, at the middle of any point mass. It is uniform if
#'   the distributions are right. With clusters, groups or times, it is `NA` for rows that were not
#'   scored: those of the first half of the time, and all but 10,000. If the kernel has a
#'   [local part][kernels], it is `NA` for the few hundred rows that are pivots.
#' @return A numeric vector with one element for each row used, or a matrix if the response has
#'   several columns or levels. With `na.exclude`, rows that were not used give `NA`.
#' @examples
#' fit <- cme(dist ~ speed, cars)
#' plot(fitted(fit), residuals(fit, "loo"))
#' hist(residuals(fit, "pit"))
#' @export
residuals.kembed_cme <- function(object, type = c("response", "loo", "pit"), raw = NULL, ...) {
  check_no_dots(...)
  type <- check_choice(type, "type", c("response", "loo", "pit"))
  if (type != "response" && !is.null(raw)) abort("{.arg raw} needs {.code type = \"response\"}.")
  object <- migrate(object)
  whole <- materialise(object, "Residuals")
  if (type == "pit") {
    return(shape_columns(stats::naresid(object$padding, held_out_pit(object, whole)),
                         object$labels$y))
  }
  inputs <- list(values = whole$design$points, exposure = whole$exposure)
  result <- one_hot(whole$y) - predict_means(object, inputs, type == "loo" || uses_raw(object, raw))
  if (type == "loo") result <- held_out_residuals(whole, result)
  shape_columns(stats::naresid(object$padding, result), mean_names(object))
}

# `whole` is the fit with all its rows.
held_out_pit <- function(fit, whole) {
  if (!has_numeric_response(fit)) abort("This {.arg type} needs a numeric response, not a factor.")
  model <- predictive(fit)
  if (model$is_folded && is_streamed(fit$design)) {
    abort("This fit held out only a sample of its related rows. Use {.fn score_predictions}.")
  }
  if (model$is_folded || model$is_nested && length(model$scored) == nobs(whole)) {
    return(do.call(cbind, lapply(model$distributions, function(own) {
      rowMeans(own$scores[, c("below", "at_most")])[match(seq_len(nobs(whole)), model$scored)]
    })))
  }
  pit <- by_batches(nobs(whole), function(rows) {
    do.call(cbind, lapply(seq_along(model$distributions), function(j) {
      rowMeans(pit_at(held_out_prediction(model, whole, rows, j), whole$y$values[rows, j]))
    }))
  })
  pit[is_unscored_pivot(model, whole$design$points), ] <- NA
  pit
}

is_unscored_pivot <- function(model, values) {
  if (!isTRUE(model$path[["local"]]$skips_pivots)) {
    return(logical(nrow(values)))
  }
  is_pivot(values, model$path$scores$points)
}

# The prediction of one response column at training rows that are each left out in turn. A fit
# to related rows has let its folds go, and gives its own.
held_out_prediction <- function(model, fit, rows, column) {
  if (model$is_folded) {
    site <- new_site(model$path, design_points(fit$design, rows), fit$exposure[rows])
    return(predict_distribution(model$distributions[[column]], site))
  }
  left_out <- fit$training_rows$left_out[rows]
  # Neighbours know a row by the first of its copies, and may be only a sample of all.
  near <- optional(local_neighbours, model$path[["local"]],
                   design_points(fit$design, fit$training_rows$group[rows]),
                   left_out * effective_count(fit$training_rows) / model$path$count)
  site <- new_site(model$path, design_points(fit$design, rows), fit$exposure[rows],
                   response_rates(fit)$values[rows, column], left_out, near = near)
  predict_distribution(model$distributions[[column]], site)
}

#' @rdname residuals.kembed_cme
#' @export
fitted.kembed_cme <- function(object, raw = NULL, ...) {
  check_no_dots(...)
  predict(object, type = "mean", raw = raw)
}

# From those of the fit's own operator. A row that it interpolates has no closed form.
held_out_residuals <- function(fit, residuals) {
  if (!has_leave_one_out(fit)) {
    abort("The original kernel Bayes' rule has no leave-one-out residuals.")
  }
  rows <- seq_len(nobs(fit))
  clusters <- fit_clusters(fit)
  if (!is.null(clusters)) {
    exposure <- fit$exposure %||% 1
    return(exposure * cluster_residuals(as_regression(fit), residuals / exposure,
                                        split(rows, clusters)))
  }
  leverages <- leverages(as_regression(fit), rows)
  least <- if ("lambda" %in% fit$chosen) 1e-9 else 1e-7
  residuals / replace(1 - leverages, leverages > 1 - least, NA)
}

has_leave_one_out <- function(fit) {
  !identical(fit$bayes, "original")
}
