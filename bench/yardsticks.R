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

# For `rows` and a feature map, with so many further r x r products.
feature_flops <- function(nystrom, rows, products = 0, rank = nrow(nystrom$points)) {
  entries <- as.double(rows) * rank
  kernel_flops(nystrom$program, entries) + entries * rank * (1 + 2 * products)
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
  features = function(out, nystrom, x) feature_flops(nystrom, nrow(x)),
  residuals = function(out, nystrom, ...) feature_flops(nystrom, length(out)),
  moments = function(out, nystrom, points, pairs) {
    feature_flops(nystrom, length(pairs$from),
                  0.5 + ncol(out$next_sum) * (1 + pairs$both_squares / 2))
  },
  extend_pivots = function(out, map, x, ...) feature_flops(map, nrow(x), 0, nrow(out$upper)),
  block_risks = function(out, program, blocks, ...) {
    sum(vapply(blocks, function(block) {
      n <- nrow(block$x)
      2 * kernel_flops(program, n^2) + 2 * n^3 * length(block$terms)
    }, 0))
  },
  product = function(out, a, b) 2 * length(out) * NCOL(a),
  weighted_square = function(out, values, weights) length(out) * length(weights),
  loo_risks = function(out, rows, ...) length(out) * length(rows$scores) * ncol(rows$cross),
  block_sums = function(out, program, x, y, ...) {
    kernel_flops(program, as.double(nrow(x)) * nrow(y))
  },
  kernel_subset_sums = function(out, program, x, ...) kernel_flops(program, nrow(x)^2 / 2)
)

# These are one or two BLAS or LAPACK calls, and count for the time that they take.
library_entries <- c("dense_factor", "dense_solve", "complete_pivots", "covariance_axes",
                     "project_cross", "koopman_eigen", "invariant_subspace", "definite_inverse")
library_functions <- c("%*%", "crossprod", "tcrossprod", "backsolve", "chol2inv", "svd", "eigen")

# The package, adding to `meter$limit` the time that its arithmetic would take at the `rates`, and
# to `meter$spent` the time that each entry and library function does take.
metered_package <- function(meter, rates) {
  timed <- function(name, fun, is_limit, ...) {
    list(...)
    start <- Sys.time()
    result <- fun(...)
    time <- as.double(Sys.time()) - as.double(start)
    meter$spent[name] <- sum(meter$spent[name], time, na.rm = TRUE)
    meter$limit <- meter$limit + is_limit * time
    result
  }
  wrappers <- Map(function(name) function(...) timed("BLAS", get(name), TRUE, ...),
                  library_functions)
  package_with(c(wrappers, .Call = function(entry, ...) {
    is_library <- entry$name %in% library_entries
    out <- timed(paste0("`", entry$name, "`"), .Call, is_library, entry, ...)
    flops <- if (is.null(entry_flops[[entry$name]])) 0 else entry_flops[[entry$name]](out, ...)
    bytes <- if (is_library) 0 else as.double(utils::object.size(out))
    meter$limit <- meter$limit + max(flops / rates$flops, bytes / rates$bytes)
    out
  }))
}

# Of a few runs on the metered package, the least `limit`; and the `shares` of the quickest run's
# time, the largest first.
metered_cost <- function(run, meter, runs) {
  readings <- replicate(runs, simplify = FALSE, {
    meter$limit <- 0
    meter$spent <- numeric()
    time <- seconds(run)
    list(time = time, limit = meter$limit, spent = c(meter$spent, R = time - sum(meter$spent)))
  })
  quickest <- readings[[which.min(vapply(readings, `[[`, 0, "time"))]]
  list(limit = min(vapply(readings, `[[`, 0, "limit")),
       shares = sort(quickest$spent / quickest$time, decreasing = TRUE))
}
