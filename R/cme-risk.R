#' Risk of a conditional mean embedding
#'
#' The mean of \eqn{\|\psi(y) - F(x)\|^2} over pairs \eqn{(x, y)}, where \eqn{F(x)} is the raw
#' embedding of the conditional distribution and \eqn{\psi} the feature map of the fit's `kernel_y`.
#' For a centred fit it is the Brier score with [kernel_delta()], the squared error with
#' [kernel_linear()], and the CRPS (or energy score) of the raw weights with [kernel_energy()]. Past
#' 2,000 training and new rows together, it is approximate for a rough kernel or many columns.
#'
#' @param object A fit from [cme()].
#' @param newdata A [sample][kembed-package] with the fit's inputs, and its response unless `y` is
#'   given. `NULL` gives the weighted risk on the training rows.
#' @param y A sample of responses, or `NULL` to take them from `newdata`.
#' @return One number. Rows with an `NA` are left out.
#' @references Grünewälder, S., Lever, G., Baldassarre, L., Patterson, S., Gretton, A. and Pontil,
#' M. (2012). Conditional mean embeddings as regressors. *International Conference on Machine
#' Learning*.
#'
#' Gneiting, T. and Raftery, A. E. (2007). Strictly proper scoring rules, prediction, and
#' estimation. *Journal of the American Statistical Association*, 102, 359-378.
#' @examples
#' odd <- seq(1, 272, by = 2)
#' fit <- cme(eruptions ~ waiting, faithful[odd, ], kernel_y = kernel_energy())
#' risk(fit, faithful[-odd, ])
#' @export
risk <- function(object, newdata = NULL, y = NULL) {
  object <- check_cme(object)
  if (is.null(newdata)) object <- materialise(object, "The risk")
  pairs <- scored_pairs(object, newdata, y)
  n <- nrow(object$y$values)
  outputs <- pool_samples(list(object$y, pairs$y))
  geometry <- new_geometry(object$kernels$y, outputs, object$center)
  control <- object$control
  nystrom <- low_rank_nystrom(geometry, tolerance_floor * geometry$size, default_max_pivots,
                              control)
  expansion <- regress(as_regression(object),
                       centred_partial(partial(output_features, nystrom), training_design(object)))
  losses <- by_batches(nrow(pairs$x), function(rows) {
    new <- outputs$values[n + rows, , drop = FALSE]
    predicted <- evaluate_expansion(expansion, pairs$x[rows, , drop = FALSE])
    cbind(.Call(C_gram_diagonal, geometry$program, new) +
            rowSums(predicted * (predicted - 2 * nystrom_features(nystrom, new))))
  })
  max(sum(pairs$weights * losses), 0)
}

scored_pairs <- function(fit, newdata, y) {
  if (is.null(newdata)) {
    if (!is.null(y)) abort("{.arg y} needs {.arg newdata}, the inputs that go with it.")
    return(list(x = fit$design$points, y = fit$y, weights = fit$weights))
  }
  x <- read_inputs(fit, newdata)
  y <- conform_sample(y %||% response_in(newdata, fit), fit$y$columns, "y", extend = TRUE,
                      allow_na = TRUE)
  check_same_rows(x, y)
  complete <- stats::complete.cases(x$values, y$values)
  check_enough_rows(sum(complete), 1L, "newdata")
  y$values <- y$values[complete, , drop = FALSE]
  list(x = x$values[complete, , drop = FALSE], y = y, weights = 1 / sum(complete))
}

response_in <- function(newdata, fit) {
  if (!is.null(fit$recipe)) {
    return(formula_response(newdata, fit$recipe))
  }
  names <- fit$y$columns$names
  if (is.null(names) || !all(names %in% colnames(newdata))) {
    abort("{.arg newdata} does not hold the response by name. Give it as {.arg y}.")
  }
  newdata
}
