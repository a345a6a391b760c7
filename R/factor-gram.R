#' Pivoted Cholesky factor of a Gram matrix
#'
#' Finds a matrix \eqn{L} with few columns such that \eqn{L L'} is close to `gram(x)`, without
#' forming the Gram matrix. No entry of the difference exceeds the largest residual
#' \eqn{k(x_i, x_i) - |L_i|^2}. `predict()` maps any point to its row of Nystrom features.
#'
#' @inheritParams gram
#' @param kernel A [kernel][kembed_kernel].
#' @param control A list from [fit_control()]. The solver `"dense"` pivots greedily on the whole
#'   Gram matrix.
#' @param object A `kembed_factor`.
#' @param newdata A sample with the columns of `x`, or `NULL` for `x` itself.
#' @param ... For `plot()`, graphical parameters; otherwise unused.
#' @return `gram_factor()`: a list of class `kembed_factor`, with fields
#'   * `features`: numeric matrix, \eqn{L};
#'   * `pivots`: integer, the rows of `x` that are pivots; `features[pivots, ]` is lower triangular;
#'   * `rank`: integer, their number;
#'   * `error`: number, the largest residual relative to the largest \eqn{k(x_i, x_i)};
#'   * `converged`: logical, whether that meets the tolerance.
#'
#'   `predict()` and `as.matrix()`: a numeric matrix with `rank` columns. `plot()` shows the mean
#'   residual against the rank.
#' @references Chen, Y., Epperly, E. N., Tropp, J. A. and Webber, R. J. (2025). Randomly pivoted
#' Cholesky: practical approximation of a kernel matrix with few entry evaluations. *Communications
#' on Pure and Applied Mathematics*, 78, 995-1041.
#' @examples
#' factor <- gram_factor(faithful)
#' factor
#' max(abs(tcrossprod(predict(factor)) - gram(faithful)))
#' plot(factor)
#' @export
gram_factor <- function(x, kernel = kernel_gaussian(), control = fit_control()) {
  x <- as_sample(x, "x")
  check_control(control)
  kernel <- resolve_on(kernel_argument(kernel), x)
  geometry <- new_geometry(kernel, x)
  tolerance <- factor_tolerance(geometry, NULL, control)
  nystrom <- if (control$solver == "dense") {
    complete_nystrom(geometry, control, tolerance)
  } else {
    low_rank_nystrom(geometry, tolerance, control$max_pivots %||% default_max_pivots, control)
  }
  mapped <- map_to_features(nystrom, x$values, control$max_memory)
  residuals <- mapped$residuals
  check_definite(min(residuals), geometry)
  new_object("kembed_factor",
    features = mapped$features, pivots = as.integer(nystrom$rows), rank = length(nystrom$rows),
    error = relative_error(max(residuals), geometry), converged = !nystrom$capped,
    mean_diagonal = mean(.Call(C_gram_diagonal, geometry$program, x$values)),
    kernels = list(x = kernel), columns = x$columns, nystrom = nystrom
  )
}

#' @rdname gram_factor
#' @export
predict.kembed_factor <- function(object, newdata = NULL, ...) {
  object <- migrate(object)
  check_no_dots(...)
  if (is.null(newdata)) {
    return(object$features)
  }
  on_complete_rows(as_newdata(newdata, object$columns), function(values) {
    nystrom_features(object$nystrom, values)
  })
}

#' @rdname gram_factor
#' @export
as.matrix.kembed_factor <- function(x, ...) {
  x$features
}

#' @export
print.kembed_factor <- function(x, ...) {
  print_fields("Pivoted Cholesky factor", c(
    Rows = format_count(nrow(x$features)),
    Kernel = format(x$kernels$x),
    Factor = format_rank(x$rank, x$error, !x$converged)
  ))
  invisible(x)
}

# After each rank from 0.
trace_left <- function(factor) {
  taken <- cumsum(c(0, colMeans(factor$features^2)))
  pmax(1 - taken / max(factor$mean_diagonal, .Machine$double.xmin), .Machine$double.eps)
}
