# Runs the package's R code on something other than its C core.
source("bench/plain-core.R")

# A copy of the package's functions that find these objects first.
package_with <- function(objects) {
  copy <- list2env(objects, parent = asNamespace("kembed"))
  functions <- Filter(is.function, as.list(asNamespace("kembed")))
  for (name in names(functions)) {
    environment(functions[[name]]) <- copy
    copy[[name]] <- compiler::cmpfun(functions[[name]])
  }
  copy
}

plain_package <- function() {
  package_with(list(.Call = function(entry, ...) {
    if (is.null(plain_core[[entry$name]])) .Call(entry, ...) else plain_core[[entry$name]](...)
  }))
}

# Operations for so many kernel values: two for each coordinate, and twenty for a profile.
kernel_flops <- function(program, count) {
  count * sum(vapply(program, function(step) 2 * length(step$column) + 20 * (step$step == "leaf"),
                     0))
}

# For `rows` and a basis, with so many further r x r products.
feature_flops <- function(basis, rows, products = 0, rank = nrow(basis$points)) {
  kernel_flops(basis$program,
               as.double(rows) * rank) + as.double(rows) * rank^2 * (1 + 2 * products)
}

# The least arithmetic that an entry's job takes, given its result and its arguments.
entry_flops <- list(
  gram = function(out, program, x, y) kernel_flops(program, length(out) / (1 + is.null(y))),
  gram_product = function(out, program, x, y, ...) {
    kernel_flops(program, as.double(nrow(x)) * nrow(y)) + 2 * length(out) * nrow(y)
  },
  mmd_squared = function(out, program, x, x_weights, y, ...) {
    kernel_flops(program, (nrow(x) + nrow(y))^2 / 2)
  },
  features = function(out, basis, x) feature_flops(basis, nrow(x)),
  residuals = function(out, basis, ...) feature_flops(basis, length(out)),
  moments = function(out, basis, points, pairs) {
    feature_flops(basis, length(pairs$from),
                  0.5 + ncol(out$next_sum) * (1 + pairs$both_squares / 2))
  },
  extend_pivots = function(out, basis, x, ...) feature_flops(basis, nrow(x), 0, nrow(out$upper)),
  loo_gradient = function(out, program, steps, x, problems) {
    kernel_flops(program, nrow(x)^2) + 2 * nrow(x)^2 * (length(out) + ncol(out) * nrow(x))
  },
  kernel_subset_sums = function(out, program, x, ...) kernel_flops(program, nrow(x)^2 / 2)
)

# These are one or two BLAS or LAPACK calls, and count for the time that they take.
library_entries <- c("dense_factor", "dense_solve", "complete_pivots", "covariance_axes",
                     "loo_risks",
                     "project_cross", "koopman_eigen", "invariant_subspace")
library_functions <- c("%*%", "crossprod", "tcrossprod", "backsolve", "chol2inv", "svd", "eigen")

# The package, adding to `meter$seconds` the time that its arithmetic would take at the `rates`.
metered_package <- function(meter, rates) {
  timed <- function(fun) {
    force(fun)
    function(...) {
      list(...)
      start <- Sys.time()
      result <- fun(...)
      meter$seconds <- meter$seconds + as.double(Sys.time()) - as.double(start)
      result
    }
  }
  package_with(c(lapply(mget(library_functions, baseenv()), timed), .Call = function(entry, ...) {
    if (entry$name %in% library_entries) {
      return(timed(.Call)(entry, ...))
    }
    result <- .Call(entry, ...)
    flops <- if (is.null(entry_flops[[entry$name]])) 0 else entry_flops[[entry$name]](result, ...)
    meter$seconds <- meter$seconds +
      max(flops / rates$flops, as.double(utils::object.size(result)) / rates$bytes)
    result
  }))
}
