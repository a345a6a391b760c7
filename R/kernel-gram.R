#' Gram matrices
#'
#' `gram()` gives the matrix of kernel values \eqn{k(x_i, y_j)}. `gram_product()` gives
#' `gram(x, y, kernel) %*% v` without forming that matrix, so its size is not limited by memory.
#'
#' @param x A [sample][kembed-package]: a vector, matrix, data frame or `ts`.
#' @param y A second sample with the columns of `x`, or `NULL` for `x` itself.
#' @param kernel A [kernel][kembed_kernel]. With `y`, its bandwidths must be given or fixed by
#'   [resolve_kernel()], since blocks for training and test data would otherwise differ silently.
#' @param max_memory Number of bytes, or `NULL`: a larger matrix is refused. See [fit_control()].
#' @param v Numeric vector or matrix, with one row for each row of `y`.
#' @return A numeric matrix with one row for each row of `x`. `gram(x)` is exactly symmetric.
#' @examples
#' gram(faithful[1:3, ])
#' gram_product(faithful[1:3, ], faithful, v = rep(1 / 272, 272), kernel_gaussian(c(1, 10)))
#' @export
gram <- function(x, y = NULL, kernel = kernel_gaussian(), max_memory = NULL) {
  sides <- gram_sides(x, y, kernel)
  rows <- nrow(sides$x)
  cols <- nrow(sides$y %||% sides$x)
  check_memory(as.double(rows) * cols, paste("A Gram matrix of", rows, "x", cols),
               "Use gram_product() or gram_factor()", memory_limit(max_memory))
  if (is_unbounded(sides$program)) largest_diagonal(sides$program, rbind(sides$x, sides$y))
  .Call(C_gram, sides$program, sides$x, sides$y)
}

#' @rdname gram
#' @export
gram_product <- function(x, y = NULL, v, kernel = kernel_gaussian()) {
  sides <- gram_sides(x, y, kernel)
  y <- sides$y %||% sides$x
  v <- as_sample(v, "v")
  if (any(is_factor_column(v$columns))) abort("{.arg v} must be numeric, not a factor or text.")
  if (nrow(v$values) != nrow(y)) {
    abort("{.arg v} has {nrow(v$values)} row{?s}, but the Gram matrix has {nrow(y)} column{?s}.")
  }
  product <- kernel_product(sides$program, sides$x, y, v$values)
  colnames(product) <- v$columns$names
  product
}

gram_sides <- function(x, y, kernel) {
  x <- as_sample(x, "x")
  if (inherits(y, "kembed_kernel")) {
    abort("{.arg y} is a kernel, not a sample. Name the argument: {.code kernel = }.")
  }
  kernel <- kernel_argument(kernel)
  if (is.null(y)) {
    return(list(x = x$values, program = compile_kernel(resolve_on(kernel, x), x$columns)))
  }
  if (!is_resolved(kernel)) {
    abort("With two samples the {.arg kernel} needs a bandwidth. Give one, or fix it on the",
          "training data with {.fn resolve_kernel}.", kind = "kernel")
  }
  y <- conform_sample(y, x$columns, "y", extend = TRUE)
  kernel <- resolve_on(kernel, pool_samples(list(x, y)))
  list(x = x$values, y = y$values, program = compile_kernel(kernel, y$columns))
}

kernel_product <- function(program, x, y, v, intercept = numeric(NCOL(v))) {
  check_memory(as.double(nrow(x)) * NCOL(v), "The result", "Work on fewer rows at a time")
  product <- .Call(C_gram_product, program, x, y, v, intercept)
  if (is_unbounded(program) && !is.finite(sum(product))) abort_numerical("overflow")
  product
}

# The kernel's size on the data. It is an error if that overflows.
largest_diagonal <- function(program, values) {
  max(.Call(C_gram_diagonal, program, values))
}
