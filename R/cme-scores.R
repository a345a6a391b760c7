#' Score the predictions of a fit
#'
#' How well the predictive distributions of a [cme()] fit do on new data: measured on `newdata`, or
#' estimated from the training rows. These are the predictions of `raw = FALSE`.
#'
#' The estimate allows for the tuning and calibration that went before it. It averages over up to
#' 10,000 rows, each held out of its own prediction. Where the rows are few beside the settings that
#' were tuned, the whole fit is cross-validated in five folds; it then describes a fit to four
#' fifths of the rows, and errs on the safe side. It cannot allow for a kernel that you chose on the
#' same rows and passed in. For a fit with clusters, groups or times, it is the score in new
#' clusters or groups, or of forecasts over the next tenth of the time.
#'
#' @param object A fit from [cme()].
#' @param newdata A data frame or matrix that holds the inputs and the response, or `NULL`. Rows
#'   with an `NA` are left out.
#' @param by `NULL`; or the name of a column of `newdata`, or without that of an input; or a vector
#'   with an element for each row of `newdata`, or each training row used. Each of its values gets
#'   its own scores.
#' @param y A [sample][kembed-package] of responses, where `newdata` does not hold them by name; or
#'   `NULL`.
#' @inheritParams predict.kembed_cme
#' @return A data frame with the number of rows `n`, and their mean scores. It starts with the
#'   values of `by`, and with `response` if there are several. Lower is better, but for accuracy and
#'   coverage.
#'   * For numbers: the `rmse` of the mean; the continuous ranked probability score `crps`, in the
#'     response's units; `log_score`, minus the log of the density, or of the probability at a point
#'     mass; and `coverage_50`, `coverage_90` and `coverage_95` of central intervals. A point mass
#'     at an interval's end counts in proportion, so right distributions of counts also score 0.9.
#'   * For a factor: `accuracy`, the `brier` score summed over classes, and `log_score`.
#' @references Gneiting, T. and Raftery, A. E. (2007). Strictly proper scoring rules, prediction,
#'   and estimation. *Journal of the American Statistical Association* 102, 359-378.
#' @examples
#' odd <- seq(1, 272, by = 2)
#' fit <- cme(eruptions ~ waiting, faithful[odd, ])
#' score_predictions(fit)
#' new <- faithful[-odd, ]
#' score_predictions(fit, new, by = new$waiting > 70)
#' @export
score_predictions <- function(object, newdata = NULL, by = NULL, y = NULL,
                              new_levels = c("error", "population")) {
  object <- migrate(check_class(object, "object", "kembed_cme", "a fit from cme()"))
  if (is.null(newdata)) {
    if (!is.null(y)) abort("{.arg y} needs {.arg newdata}, the inputs that go with it.")
    return(held_out_scores(object, by))
  }
  inputs <- read_inputs(object, newdata, new_levels)
  y <- conform_sample(y %||% response_in(newdata, object), object$y$columns, "y", allow_na = TRUE)
  check_same_rows(inputs, y)
  rows <- which(stats::complete.cases(inputs$values, inputs$exposure, y$values))
  check_enough_rows(length(rows), 1L, "newdata")
  inputs <- input_rows(inputs, rows)
  all <- ask_all(object, inputs, function(predictions, batch) {
    do.call(cbind, lapply(seq_along(predictions), function(j) {
      score_rows(predictions[[j]], y$values[rows[batch], j])
    }))
  })
  count <- ncol(y$values)
  score_table(lapply(seq_len(count), column_group, values = all, width = ncol(all) / count),
              rep(1, length(rows)), read_by(by, newdata, nrow(y$values), rows), object)
}

held_out_scores <- function(fit, by = NULL, model = predictive(fit)) {
  if (!is.null(by) && is_streamed(fit$design)) {
    abort("This fit holds only a sample of its rows, so {.arg by} needs {.arg newdata}.")
  }
  inputs <- function() stats::setNames(decode_sample(training_inputs(fit), TRUE), fit$labels$x)
  score_table(lapply(model$distributions, `[[`, "scores"), model$weights,
              read_by(by, inputs(), nobs(fit), model$scored), fit)
}

# A named list of one vector, for these of `count` rows; or NULL.
read_by <- function(by, data, count, rows) {
  if (is.null(by)) {
    return(NULL)
  }
  if (is.character(by) && length(by) == 1L) {
    check_has_columns(colnames(data), by, "newdata")
    return(stats::setNames(list(as.data.frame(data)[[by]][rows]), by))
  }
  check_that(is.atomic(by) && length(by) == count, by, "by",
             paste("a column's name, or a vector of length", count))
  list(by = by[rows])
}

# `scores` has a matrix for each response column, as from score_rows().
score_table <- function(scores, weights, by, fit) {
  values <- sort(unique(by[[1L]]), na.last = TRUE)
  groups <- split(seq_along(weights), if (is.null(by)) 1L else match(by[[1L]], values))
  table <- do.call(rbind, lapply(scores, function(own) {
    do.call(rbind, lapply(groups, function(rows) {
      mean_scores(own[rows, , drop = FALSE], weights[rows])
    }))
  }))
  list2DF(c(if (!is.null(by)) stats::setNames(list(rep(values, length(scores))), names(by)),
            if (length(scores) > 1L) list(response = rep(fit$labels$y, each = length(groups))),
            list(n = rep(lengths(groups, use.names = FALSE), length(scores))),
            as.data.frame(table, row.names = seq_len(nrow(table)))))
}
