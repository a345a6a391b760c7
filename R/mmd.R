#' Maximum mean discrepancy
#'
#' `mmd()` is the distance between the mean embeddings of two samples. `mmd2()` is the unbiased
#' estimate of the squared distance between their laws, which leaves out each row's product with
#' itself and may be negative:
#' \deqn{\frac{1}{n(n-1)} \sum_{i \ne j} k(x_i, x_j) + \frac{1}{m(m-1)} \sum_{i \ne j} k(y_i, y_j)
#'   - \frac{2}{nm} \sum_{i, j} k(x_i, y_j).}
#' With weights \eqn{p_i}, the mean over \eqn{i \ne j} is weighted by \eqn{p_i p_j}. Neither
#' function stores a Gram matrix.
#'
#' With [kernel_energy()], `mmd()^2` is half of the energy distance.
#'
#' @param x,y [Samples][kembed-package] with the same columns, or embeddings from [kme()].
#' @param kernel A [kernel][kembed_kernel]; missing bandwidths are chosen on the pooled sample.
#'   `NULL` takes the kernel of the embeddings if they agree on one. Otherwise it is chosen on the
#'   pooled sample: of the family that both embeddings were asked to use, or else Gaussian, and the
#'   delta kernel on factors.
#' @return One number. `mmd()` is never negative.
#' @examples
#' growth <- split(ToothGrowth$len, ToothGrowth$supp)
#' mmd(growth$OJ, growth$VC)
#' mmd2(growth$OJ, growth$VC)
#' @export
mmd <- function(x, y, kernel = NULL) {
  sqrt(mmd_squared(x, y, kernel, unbiased = FALSE))
}

#' @rdname mmd
#' @export
mmd2 <- function(x, y, kernel = NULL) {
  mmd_squared(x, y, kernel, unbiased = TRUE)
}

mmd_squared <- function(x, y, kernel, unbiased) {
  check_given(missing(x), "x")
  check_given(missing(y), "y")
  first <- if (is_kme(x)) x$sample else as_sample(x, "x")
  second <- if (is_kme(y)) {
    conform_encoded(y$sample, first$columns, "y", extend = TRUE)
  } else {
    conform_sample(y, first$columns, "y", extend = TRUE)
  }
  weights <- function(side, sample, arg) {
    check_enough_rows(nrow(sample$values), 1L + unbiased, arg)
    if (is_kme(side)) side$weights else as_weights(NULL, nrow(sample$values))
  }
  x_weights <- weights(x, first, "x")
  y_weights <- weights(y, second, "y")

  kernel <- kernel %||% shared_kernel(Filter(is_kme, list(x, y))) %||%
    kernel_for_type(first$columns)
  kernel <- resolve_on(kernel_argument(kernel), pool_samples(list(first, second)))
  program <- compile_kernel(kernel, second$columns, origin_in(kernel, first$values))
  .Call(C_mmd_squared, program, first$values, x_weights, second$values, y_weights, unbiased)
}

is_kme <- function(x) {
  inherits(x, "kembed_kme")
}

# The resolved kernel that the embeddings share, else the unresolved one, else NULL.
shared_kernel <- function(embeddings) {
  resolved <- unique(lapply(embeddings, function(embedding) embedding$kernels$x))
  requested <- unique(lapply(embeddings, `[[`, "requested_kernel"))
  # A column that is constant within each sample may still differ between them.
  if (length(resolved) == 1L && !ignores_a_column(resolved[[1L]])) {
    return(resolved[[1L]])
  }
  if (length(requested) == 1L) requested[[1L]]
}

ignores_a_column <- function(kernel) {
  any(vapply(kernel_leaves(kernel), function(leaf) any(is.infinite(leaf[["bandwidth"]])), NA))
}
