#' Convert to a kernel
#'
#' Every `kernel` argument in the package goes through this conversion.
#'
#' @param x A `kembed_kernel`; a kernel object of the kernlab package; or a function, which is given
#'   to [kernel_custom()]. kernlab's Gaussian, Laplace, polynomial and linear kernels become the
#'   built-in ones, and its others, user-defined ones too, become custom kernels.
#' @return An object of class `kembed_kernel`.
#' @examplesIf requireNamespace("kernlab", quietly = TRUE)
#' as_kernel(kernlab::rbfdot(sigma = 0.5))
#' @export
as_kernel <- function(x) {
  kernel_argument(x, "x")
}

kernel_argument <- function(kernel, arg = "kernel") {
  check_given(missing(kernel), arg)
  if (inherits(kernel, "kembed_kernel")) {
    return(kernel)
  }
  is_kernlab <- identical(attr(class(kernel), "package"), "kernlab") || inherits(kernel, "kernel")
  if (is_kernlab && is.function(kernel)) {
    return(kernel_from_kernlab(kernel))
  }
  # A constructor that was not called is a function too.
  is_custom <- is.function(kernel) && !"columns" %in% names(formals(kernel))
  check_that(is_custom, kernel, arg, "a kernel such as kernel_gaussian()")
  kernel_custom(kernel)
}

kernel_from_kernlab <- function(kernel) {
  settings <- if (isS4(kernel)) kernlab::kpar(kernel)
  switch(class(kernel)[1L],
    rbfkernel = kernel_gaussian(1 / sqrt(2 * settings$sigma)),
    laplacekernel = kernel_laplace(1 / settings$sigma),
    vanillakernel = kernel_linear(),
    polykernel = settings$scale^settings$degree *
      kernel_polynomial(settings$degree, settings$offset / settings$scale),
    kernel_custom(function(x, y) kernlab::kernelMatrix(kernel, x, y)@.Data)
  )
}
