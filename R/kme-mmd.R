#' Maximum mean discrepancy
#'
#' `mmd()` is the distance between the mean embeddings of two samples. `mmd2()` is the unbiased
#' estimate of the squared distance between their distributions, and may be negative. Neither stores
#' a Gram matrix. With [kernel_energy()], `mmd()^2` is half of the energy distance.
#'
#' @param x,y [Samples][kembed-package] with the same columns, or embeddings from [kme()]. `mmd()`
#'   also takes those of [embedding()].
#' @param kernel A [kernel][kembed_kernel]; missing bandwidths are chosen on the pooled sample.
#'   `NULL` takes the kernel of the embeddings if they agree on one. Otherwise it is chosen on the
#'   pooled sample: of the family that both embeddings were asked to use, or else Gaussian, and the
#'   delta kernel on factors.
#' @return One number. `mmd()` is never negative.
#' @references Gretton, A., Borgwardt, K. M., Rasch, M. J., Schölkopf, B. and Smola, A. (2012). A
#' kernel two-sample test. *Journal of Machine Learning Research*, 13, 723-773.
#'
#' Sejdinovic, D., Sriperumbudur, B., Gretton, A. and Fukumizu, K. (2013). Equivalence of
#' distance-based and RKHS-based statistics in hypothesis testing. *The Annals of Statistics*, 41,
#' 2263-2291.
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
  sides <- read_sides(x, y, kernel, unbiased)
  same_mass <- abs(sum(sides$x$weights) - sum(sides$y$weights)) < 1e-9
  program <- compile_kernel(sides$kernel, sides$columns,
                            if (same_mass) origin_in(sides$kernel, sides$x$values))
  .Call(C_mmd_squared, program, sides$x$values, sides$x$weights, sides$y$values, sides$y$weights,
        unbiased)
}

# Two samples or embeddings, `x` and `y`, in the same `columns` and with one resolved `kernel`.
read_sides <- function(x, y, kernel, unbiased = FALSE) {
  check_given(missing(x), "x")
  check_given(missing(y), "y")
  sides <- list(x = x, y = y)
  # A kernel that comes from an embedding is in that embedding's columns and units.
  if (is.null(kernel) && is_kme(y) && !is_kme(x)) sides <- rev(sides)
  first <- read_side(sides[[1L]], names(sides)[1L], NULL, unbiased)
  second <- read_side(sides[[2L]], names(sides)[2L], first$columns, unbiased)

  kernel <- kernel %||% shared_kernel(Filter(is_kme, sides)) %||% kernel_for_type(first$columns)
  kernel <- resolve_on(kernel_argument(kernel), pool_samples(list(first, second)))
  c(stats::setNames(list(first, second), names(sides)),
    list(columns = second$columns, kernel = kernel))
}

# A sample with its `weights`, in the `columns` of an earlier one if there is any.
read_side <- function(side, arg, columns, unbiased = FALSE, extend = TRUE) {
  sample <- if (is_kme(side)) {
    conform_encoded(side$sample, columns, arg, extend)
  } else {
    conform_sample(side, columns, arg, extend)
  }
  check_enough_rows(nrow(sample$values), 1L + unbiased, arg)
  sample$weights <- if (is_kme(side)) side$weights else as_weights(NULL, nrow(sample$values))
  if (unbiased && (any(sample$weights < 0) || abs(sum(sample$weights) - 1) > 1e-9)) {
    abort("{.arg {arg}} has signed weights, so it is not a sample. Use {.fn mmd}.")
  }
  sample
}

is_kme <- function(x) {
  inherits(x, "kembed_kme")
}

# The resolved kernel that the embeddings share, else the unresolved one, else NULL.
shared_kernel <- function(embeddings) {
  resolved <- unique(lapply(embeddings, function(embedding) embedding$kernels$x))
  requested <- unique(lapply(embeddings, `[[`, "requested_kernel"))
  layouts <- unique(lapply(embeddings, function(embedding) {
    lapply(embedding$sample$columns[c("names", "units")], function(values) values[nzchar(values)])
  }))
  same_layout <- length(Filter(function(layout) sum(lengths(layout)) > 0L, layouts)) <= 1L
  # A column that is constant within each sample may still differ between them.
  uses_all <- function(leaf) all(is.finite(leaf[["bandwidth"]]))
  if (length(resolved) == 1L && same_layout &&
        all(vapply(kernel_leaves(resolved[[1L]]), uses_all, NA))) {
    return(resolved[[1L]])
  }
  if (length(requested) != 1L) {
    return(NULL)
  }
  if (!same_layout && is_resolved(requested[[1L]])) {
    abort("The embeddings' columns differ in order or unit, so their kernel means something else",
          "for each. Give {.arg kernel}, for the columns of {.arg x}.", kind = "kernel")
  }
  requested[[1L]]
}
