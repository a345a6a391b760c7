#' Kernels
#'
#' Positive definite kernels on the rows of a sample. With \eqn{r} the Euclidean distance between
#' two rows after dividing each column by its bandwidth:
#'
#' | Constructor | \eqn{k(x, y)} |
#' |---|---|
#' | `kernel_gaussian()` | \eqn{\exp(-r^2 / 2)} |
#' | `kernel_laplace()` | \eqn{\exp(-r)}, where \eqn{r} may be the Manhattan distance |
#' | `kernel_matern(nu = 0.5)` | \eqn{\exp(-r)} |
#' | `kernel_matern(nu = 1.5)` | \eqn{(1 + \sqrt{3} r) \exp(-\sqrt{3} r)} |
#' | `kernel_matern(nu = 2.5)` | \eqn{(1 + \sqrt{5} r + 5 r^2 / 3) \exp(-\sqrt{5} r)} |
#' | `kernel_imq()` | \eqn{(1 + r^2)^{-1/2}} |
#' | `kernel_periodic()` | Gaussian in \eqn{(p / \pi) \sin(\pi d / p)}, for each difference `d` |
#' | `kernel_linear()` | \eqn{x'y} |
#' | `kernel_polynomial()` | \eqn{(x'y + offset)^{degree}} |
#' | `kernel_delta()` | 1 where the rows are equal, else 0 |
#' | `kernel_energy()` | \eqn{(\|x\| + \|y\| - \|x - y\|) / 2} |
#' | `kernel_custom()` | `fun(x, y)` |
#'
#' A factor is one-hot encoded, so two different levels are \eqn{\sqrt{2}} apart (2 in the Manhattan
#' distance) before its bandwidth divides that. Kernels combine as `k1 + k2`, `k1 * k2` and
#' `2 * k1`.
#'
#' @param bandwidth Numeric, or `NULL`: a length in the data's own units, either one number or one
#'   for each column, matched by name if it has names. `Inf` ignores a column. `NULL` is chosen from
#'   the data, by [resolve_kernel()] or by the tuning of [cme()].
#' @param columns Character or numeric, or `NULL` for all: the names or positions of the columns
#'   that the kernel looks at.
#' @param distance String: `"euclidean"` or `"manhattan"`.
#' @param nu Number: the smoothness, 0.5, 1.5 or 2.5.
#' @param period Numeric: the period \eqn{p}, one number or one for each column.
#' @param degree Count: the polynomial's degree.
#' @param offset Non-negative number.
#' @param fun Function of two numeric matrices, with factors one-hot encoded, that returns the
#'   matrix of kernel values between their rows. It is called on blocks of about a million entries
#'   or fewer, and first checked to be symmetric and positive semidefinite on up to 100 rows.
#' @return An object of class `kembed_kernel`. A kernel from these constructors is a list with its
#'   `family` and a field for each argument; a combination has `family` and `parts`.
#' @inherit mmd references
#' @seealso [gram()], [resolve_kernel()], [as_kernel()]
#' @examples
#' gram(c(0, 1, 3), kernel = kernel_matern(2))
#'
#' by_species <- kernel_gaussian(columns = 1:4) * kernel_delta(columns = "Species")
#' resolve_kernel(by_species + 0.1 * kernel_linear(columns = 1:4), iris)
#' @name kembed_kernel
NULL

#' @rdname kembed_kernel
#' @export
kernel_gaussian <- function(bandwidth = NULL, columns = NULL) {
  new_radial_kernel("gaussian", bandwidth, columns)
}

#' @rdname kembed_kernel
#' @export
kernel_laplace <- function(bandwidth = NULL, distance = c("euclidean", "manhattan"),
                           columns = NULL) {
  distance <- check_choice(distance, "distance", c("euclidean", "manhattan"))
  new_radial_kernel("laplace", bandwidth, columns, distance = distance)
}

#' @rdname kembed_kernel
#' @export
kernel_matern <- function(bandwidth = NULL, nu = 1.5, columns = NULL) {
  check_that(is_number(nu) && nu %in% c(0.5, 1.5, 2.5), nu, "nu", "0.5, 1.5 or 2.5")
  new_radial_kernel("matern", bandwidth, columns, nu = as.double(nu))
}

#' @rdname kembed_kernel
#' @export
kernel_imq <- function(bandwidth = NULL, columns = NULL) {
  new_radial_kernel("imq", bandwidth, columns)
}

#' @rdname kembed_kernel
#' @export
kernel_periodic <- function(period, bandwidth = NULL, columns = NULL) {
  check_given(missing(period), "period")
  period <- check_lengths(period, "period")
  check_that(all(is.finite(period)), period, "period", "finite")
  new_radial_kernel("periodic", bandwidth, columns, period = period)
}

#' @rdname kembed_kernel
#' @export
kernel_linear <- function(columns = NULL) {
  new_kernel("linear", columns)
}

#' @rdname kembed_kernel
#' @export
kernel_polynomial <- function(degree, offset = 1, columns = NULL) {
  check_given(missing(degree), "degree")
  new_kernel("polynomial", columns,
             degree = check_count(degree, "degree"), offset = check_non_negative(offset, "offset"))
}

#' @rdname kembed_kernel
#' @export
kernel_delta <- function(columns = NULL) {
  new_kernel("delta", columns)
}

#' @rdname kembed_kernel
#' @export
kernel_energy <- function(columns = NULL) {
  new_kernel("energy", columns)
}

#' @rdname kembed_kernel
#' @export
kernel_custom <- function(fun, columns = NULL) {
  check_given(missing(fun), "fun")
  new_kernel("custom", columns, fun = check_that(is.function(fun), fun, "fun", "a function"))
}

new_kernel <- function(family, columns = NULL, ...) {
  if (!is.null(columns)) {
    positions <- is.numeric(columns) && all(is.finite(columns) & columns >= 1 & columns %% 1 == 0)
    check_that((positions || is.character(columns)) && length(columns) > 0L &&
                 !anyNA(columns) && !anyDuplicated(columns),
               columns, "columns", "distinct column names or positions")
  }
  structure(list(family = family, ..., columns = columns), class = "kembed_kernel")
}

new_radial_kernel <- function(family, bandwidth, columns, ...) {
  new_kernel(family, columns, bandwidth = optional(check_lengths, bandwidth, "bandwidth"), ...)
}

check_lengths <- function(value, arg) {
  check_that(is.numeric(value) && length(value) > 0L && all(value > 0 & is.finite(1 / value)),
             value, arg, "one positive number, or one for each column")
  # A name from quantile(), such as "50%", is not a column's.
  stats::setNames(as.double(value), if (!all(grepl("%$", names(value)))) names(value))
}

# The default on a response or a state.
kernel_for_type <- function(columns) {
  if (all(is_factor_column(columns))) kernel_delta() else kernel_gaussian()
}
