#' Fitted values and residuals
#'
#' The raw conditional mean at the training rows, and three kinds of residual.
#'
#' Leave-one-out residuals come in closed form. For Tikhonov regularisation and the pseudo-inverse
#' they equal those of refitting without the row, at the same kernel and the same \eqn{n \lambda};
#' for other filters they approximate them. A row that the fit interpolates gives `NA`. If `lambda`
#' was tuned, a row's copies leave with it.
#'
#' @inheritParams predict.kembed_cme
#' @param type String: `"response"` is the response less its fitted mean, and `"loo"` the same with
#'   each row left out of its own fit. `"pit"` is the probability integral transform: the level of
#'   each response in its leave-one-out law, at the middle of any point mass. It is uniform if the
#'   laws are right.
#' @return A numeric vector with one element for each row used, or a matrix if the response has
#'   several columns or levels. With `na.exclude`, rows that were not used give `NA`.
#' @examples
#' fit <- cme(dist ~ speed, cars)
#' plot(fitted(fit), residuals(fit, "loo"))
#' hist(residuals(fit, "pit"))
#' @export
residuals.kembed_cme <- function(object, type = c("response", "loo", "pit"), ...) {
  object <- migrate(object)
  check_no_dots(...)
  type <- check_choice(type, "type", c("response", "loo", "pit"))
  object <- materialise(object, "Residuals")
  rows <- seq_len(nobs(object))
  if (type == "pit") {
    result <- do.call(cbind, lapply(held_out_pits(object, rows), rowMeans))
  } else {
    result <- one_hot(object$y) - predict_means(object, object$design$points)
    if (type == "loo") result <- result / (1 - own_leverages(object, rows, allow_na = TRUE))
  }
  shape_columns(stats::naresid(object$padding, result),
                if (type == "pit") object$labels$y else mean_names(object))
}

#' @rdname residuals.kembed_cme
#' @export
fitted.kembed_cme <- function(object, ...) {
  check_no_dots(...)
  predict(object, type = "mean")
}

# The leverages of rows in the fit's own operator. A row that it interpolates has no closed form.
own_leverages <- function(fit, rows, allow_na = FALSE) {
  if (!has_leave_one_out(fit)) {
    abort("The original kernel Bayes' rule has no leave-one-out residuals.")
  }
  leverages <- leverages(as_regression(fit), rows)
  interpolated <- leverages > 1 - if ("lambda" %in% fit$chosen) 1e-9 else 1e-7
  if (any(interpolated) && !allow_na) {
    abort("The fit interpolates row {first_few(rows[interpolated])}, so leave-one-out has no",
          "closed form. Use a larger {.arg lambda}.", kind = "numerical")
  }
  replace(leverages, interpolated, NA)
}

has_leave_one_out <- function(fit) {
  !identical(fit$bayes, "original")
}
