#' Kernel mean embedding
#'
#' Represents a sample by the function \eqn{\mu(x) = \sum_i p_i k(x_i, x)}, where the weights
#' \eqn{p_i} sum to one. `predict()` evaluates it, [expected_value()] integrates a function against
#' the sample, and [mmd()] gives the distance between two embeddings.
#'
#' @param x A [sample][kembed-package]: a vector, matrix, data frame or `ts`.
#' @param kernel A [kernel][kembed_kernel], or `NULL` for the Gaussian, and the delta kernel on
#'   factors.
#' @param weights Numeric, or `NULL`: non-negative relative weights of the rows. Zero drops a row.
#' @param object A `kembed_kme`.
#' @param newdata A sample with the columns of `x`, or `NULL` for the rows of `x` that were used.
#' @param ... Unused; must be empty.
#' @return `kme()`: a list of class `kembed_kme`, with fields `weights` (numeric, summing to one),
#'   `data` (the rows used, as they were given) and `kernels` (see [kernels()]); others are
#'   internal.
#'
#'   `predict()`: a numeric vector with one element for each row of `newdata`.
#' @references Smola, A., Gretton, A., Song, L. and Schölkopf, B. (2007). A Hilbert space embedding
#' for distributions. *Algorithmic Learning Theory*, 13-31.
#'
#' Muandet, K., Fukumizu, K., Sriperumbudur, B. and Schölkopf, B. (2017). Kernel mean embedding of
#' distributions: a review and beyond. *Foundations and Trends in Machine Learning*, 10, 1-141.
#' @seealso [plot.kembed_kme()], [embedding()]
#' @examples
#' embedding <- kme(faithful$waiting, kernel_gaussian(3))
#' embedding
#' predict(embedding, c(55, 67, 80))
#' plot(embedding)
#' @export
kme <- function(x, kernel = NULL, weights = NULL) {
  label <- short_label(substitute(x), "x")
  sample <- as_sample(x, "x")
  weights <- as_weights(weights, nrow(sample$values))
  used <- which(weights > 0)
  sample <- select_rows(sample, used)
  requested <- kernel_argument(kernel %||% kernel_for_type(sample$columns))
  new_kme(sample, select_user_rows(x, used), weights[used], resolve_on(requested, sample),
          requested, column_labels(sample$columns, label))
}

new_kme <- function(sample, data, weights, kernel, requested_kernel, labels) {
  new_object("kembed_kme",
    weights = weights, data = data, kernels = list(x = kernel), requested_kernel = requested_kernel,
    program = compile_kernel(kernel, sample$columns), sample = sample, labels = labels
  )
}

#' @rdname kme
#' @export
predict.kembed_kme <- function(object, newdata = NULL, ...) {
  check_no_dots(...)
  sample <- object$sample
  values <- if (is.null(newdata)) sample$values else as_newdata(newdata, sample$columns)
  as.vector(on_complete_rows(values, function(complete) evaluate_kme(object, complete)))
}

evaluate_kme <- function(embedding, values) {
  kernel_product(embedding$program, values, embedding$sample$values, embedding$weights)
}

#' @export
nobs.kembed_kme <- function(object, ...) {
  length(object$weights)
}

#' @export
print.kembed_kme <- function(x, ...) {
  print_fields("Kernel mean embedding", c(
    Columns = first_few(x$labels),
    Rows = paste0(format_count(nobs(x)), if (diff(range(x$weights)) > 0) ", weighted"),
    Kernel = format(x$kernels$x)
  ))
  invisible(x)
}
