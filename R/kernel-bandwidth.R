#' Fix a kernel's bandwidths on a sample
#'
#' `resolve_kernel()` replaces every `NULL` bandwidth by one chosen from the data, and `kernels()`
#' returns the resolved kernels of a fit.
#'
#' The choice is the median heuristic on robustly standardised columns; see `vignette("methods")`.
#' So the kernel does not depend on any column's unit or origin, and one outlier cannot widen it. A
#' constant column gets the bandwidth `Inf`, which ignores it.
#'
#' @section The kernel that cme() learns:
#' Unless it is given `kernel_x`, [cme()] learns a Matern 3/2 kernel with further fields. That
#' kernel can be used in any other call on the same columns. [kedmd()] learns a Gaussian kernel with
#' a `map` alone.
#' * `bandwidth`: for each column, the change that takes a row one unit of distance away. It is in
#'   the data's units, on average over the column, and is wide for a column that does not matter.
#'   All else is relative to it.
#' * `warp`: for each numeric column, the increasing broken line through the points `from` and `to`,
#'   with rounded corners. It is steep where the response changes fast, flat across outliers, and
#'   keeps the column's spread. Below, \eqn{d} holds the differences of the warped columns over
#'   their bandwidths.
#' * `map`, if the response follows combinations of columns: a matrix \eqn{M} with a row for each.
#'   The squared distance is then \eqn{|M d|^2 + \sum_j (1 - |M_j|^2) d_j^2}, with \eqn{M_j} its
#'   columns.
#' * `rough`, if the response has steps or kinks: a `share` of the kernel is instead the Manhattan
#'   Laplace kernel, at bandwidths that are `stretch` times as wide.
#' * `local`, if neighbouring rows have more in common than the fit can hold: the `stretch` of a
#'   Laplace kernel, and the `noise` beside it. Only the predictive distribution of [cme()] uses
#'   these, to correct each prediction by its neighbours.
#'
#' @param kernel A [kernel][kembed_kernel].
#' @param x A [sample][kembed-package]: a vector, matrix, data frame or `ts`.
#' @param object A fit from [cme()], [kedmd()], [kme()] or [gram_factor()], or a test.
#' @param ... Unused; must be empty.
#' @return `resolve_kernel()`: a `kembed_kernel`, with bandwidths in the data's units.
#'   `kernels()`: a list of such kernels, with `x` for the inputs and, for [cme()] and [kedmd()],
#'   `y` for the outputs.
#' @inherit witness references
#' @examples
#' kernel <- resolve_kernel(kernel_gaussian(), faithful)
#' kernel
#' gram(faithful[1:2, ], faithful[3:5, ], kernel)
#'
#' kernels(cme(dist ~ speed, cars))
#' @export
resolve_kernel <- function(kernel, x) {
  resolve_on(kernel_argument(kernel), as_sample(x, "x"))
}

#' @rdname resolve_kernel
#' @export
kernels <- function(object, ...) {
  check_no_dots(...)
  check_class(object, "object",
              c("kembed_cme", "kembed_kedmd", "kembed_kme", "kembed_factor", "kembed_test"),
              "a fit from cme(), kedmd(), kme() or gram_factor(), or a test")
  object$kernels
}

lacks_bandwidth <- function(leaf) {
  "bandwidth" %in% names(leaf) && is.null(leaf$bandwidth)
}

# The positions of the leaves whose bandwidths are still to be chosen.
free_leaves <- function(kernel) {
  which(vapply(kernel_leaves(kernel), lacks_bandwidth, NA))
}

is_resolved <- function(kernel) {
  length(free_leaves(kernel)) == 0L
}

# `sample` is not touched unless it is needed, so a caller may pass one that is dear to build.
resolve_on <- function(kernel, sample) {
  map_leaves(kernel, function(leaf) {
    if (lacks_bandwidth(leaf)) leaf$bandwidth <- default_bandwidth(leaf, sample)
    if (leaf$family == "custom") check_custom_leaf(leaf, sample)
    leaf
  })
}

default_bandwidth <- function(leaf, sample) {
  positions <- leaf_positions(leaf, sample$columns)
  sample <- without_sentinels(sample, positions)
  summary <- if (leaf$family == "periodic") {
    circular_spreads(leaf, select_columns(sample, positions))
  } else {
    column_spreads(sample, positions)
  }
  leaf$bandwidth <- ifelse(summary$spreads > 0, summary$spreads, Inf)
  if (!all(is.finite(1 / leaf$bandwidth))) abort_numerical("overflow")

  step <- compile_leaf(leaf, sample$columns)
  step$profile <- if (step$metric == "squared") "root" else "identity"
  rows <- rows_by_size(summary$sizes, 512L)
  typical <- .Call(C_median_entry, list(step), sample$values[rows, , drop = FALSE])
  names <- sample$columns$names[positions]
  stats::setNames(leaf$bandwidth * if (typical > 0) typical else 1,
                  if (has_usable_names(names)) names)
}

# The standard deviation of each column's points on its circle, where no value is an outlier.
circular_spreads <- function(leaf, sample) {
  values <- sample$values
  period <- per_column(leaf$period, sample$columns, "period")
  turns <- t(t(values) %% period / period)
  points <- exp(2i * pi * turns)
  squares <- Mod(sweep(points, 2L, colMeans(points)))^2
  spreads <- sqrt(colMeans(squares)) * period / (2 * pi)
  # Values that are whole periods apart differ on the circle by rounding alone.
  rounding <- 16 * .Machine$double.eps * (colMeans(abs(values)) + period)
  list(spreads = unname(spreads * (spreads > rounding)), sizes = rowSums(turns))
}

# Multiplies the bandwidths of the leaves at these positions, each by its element of `factors`.
scale_bandwidths <- function(kernel, positions, factors) {
  seen <- 0L
  map_leaves(kernel, function(leaf) {
    seen <<- seen + 1L
    if (seen %in% positions) leaf$bandwidth <- leaf$bandwidth * factors[[match(seen, positions)]]
    leaf
  })
}
