#' The witness function
#'
#' The difference of two samples' mean embeddings,
#' \eqn{t \mapsto \sum_i p_i k(x_i, t) - \sum_j q_j k(y_j, t)}. It is positive where `x` has more
#' mass than `y`. Divided by [mmd()], it is the function of norm 1 whose means over the two differ
#' most.
#'
#' @inheritParams mmd
#' @param object A result of `witness()`.
#' @param newdata A [sample][kembed-package] with the columns of `x`, or `NULL` for the rows of `x`
#'   and then those of `y`.
#' @param columns As in [plot.kembed_kme()].
#' @param ... For `plot()`, graphical parameters; otherwise unused.
#' @return A function of `newdata`, of class `kembed_witness`, that gives a number for each row.
#'   `predict()` calls it.
#' @references Gretton, A., Borgwardt, K. M., Rasch, M. J., Schölkopf, B. and Smola, A. (2012). A
#' kernel two-sample test. *Journal of Machine Learning Research*, 13, 723-773.
#' @examples
#' growth <- split(ToothGrowth$len, ToothGrowth$supp)
#' difference <- witness(growth$OJ, growth$VC, kernel_gaussian(4))
#' difference(c(10, 25))
#' plot(difference)
#' @export
witness <- function(x, y, kernel = NULL) {
  sides <- read_sides(x, y, kernel)
  pooled <- list(values = rbind(sides$x$values, sides$y$values), columns = sides$columns)
  new_witness(signed_embedding(pooled, c(sides$x$weights, -sides$y$weights), sides$kernel,
                               column_labels(sides$columns, "x")))
}

signed_embedding <- function(sample, weights, kernel, labels) {
  new_kme(sample[c("values", "columns")], NULL, weights, kernel, kernel, labels)
}

new_witness <- function(embedding) {
  force(embedding)
  structure(function(newdata = NULL) stats::predict(embedding, newdata),
            class = c("kembed_witness", "function"))
}

#' @rdname witness
#' @export
predict.kembed_witness <- function(object, newdata = NULL, ...) {
  check_no_dots(...)
  object(newdata)
}

#' @export
print.kembed_witness <- function(x, ...) {
  embedding <- environment(x)$embedding
  print_fields("Witness function",
               c(Columns = first_few(embedding$labels), Kernel = format(embedding$kernels$x)))
  invisible(x)
}
