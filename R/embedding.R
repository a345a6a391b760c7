#' The conditional law as a mean embedding
#'
#' The raw estimate \eqn{F(x) = \sum_i w_i(x) \psi(y_i)} as a [kme()] in the fit's output kernel.
#' Its weights can be negative, and those of an uncentred fit need not sum to one.
#'
#' @param object A fit from [cme()].
#' @param newdata A [sample][kembed-package] with the fit's inputs, and no `NA`.
#' @return A `kembed_kme` if `newdata` has one row, and otherwise a list with one for each row.
#' @examples
#' fit <- cme(eruptions ~ waiting, faithful)
#' laws <- embedding(fit, data.frame(waiting = c(50, 55, 85)))
#' mmd(laws[[1]], laws[[2]])
#' mmd(laws[[1]], laws[[3]])
#' @export
embedding <- function(object, newdata) {
  check_cme(object)
  check_given(missing(newdata), "newdata")
  object <- whole_cme(object, "An embedding")
  values <- check_values(read_inputs(object, newdata), "newdata", allow_na = FALSE)$values
  weights <- operator_weights(object$operator, object$design, values)
  kernel <- object$kernels$y
  laws <- lapply(seq_len(nrow(weights)), function(i) {
    new_kme(object$y, object$response, weights[i, ], kernel, kernel, object$labels$y)
  })
  if (length(laws) == 1L) laws[[1L]] else laws
}
