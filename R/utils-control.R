#' Solver settings
#'
#' Chooses how [cme()], [kedmd()] and [gram_factor()] do their linear algebra.
#'
#' The dense solver factors the whole Gram matrix, in time \eqn{n^3}. The low-rank solver takes
#' \eqn{r} pivots of its Cholesky factor, in time \eqn{n r^2}, and holds neither an \eqn{n \times n}
#' nor an \eqn{n \times r} matrix. It stops when no row's residual \eqn{k(x, x) - |l(x)|^2} exceeds
#' the tolerance, or at `max_pivots`; `print()` gives the error that is left.
#'
#' `"auto"` is dense up to 1,000 rows and low-rank above. If the factor of a Tikhonov [cme()] with
#' at most 10,000 rows does not reach its tolerance, its raw estimator is dense after all, memory
#' allowing; tuning, and the laws that it calibrates, stay on the factor. The choice depends on the
#' data and these settings, never on the machine. Past 250,000 rows the data are streamed, as
#' [shards()] describes.
#'
#' @param solver String: `"auto"`, `"dense"` or `"low_rank"`.
#' @param tol Number below 1, or `NULL`: the low-rank tolerance, relative to the largest
#'   \eqn{k(x, x)}. `NULL` means a hundredth of `lambda`, or up to 8 times that in a [kedmd()] of
#'   over 25,000 pairs, but at most 1e-6. In [gram_factor()], and while there is no estimate of
#'   `lambda`, it means 1e-8, or for a linear or polynomial kernel 0. Rounding sets a floor of
#'   1e-13.
#' @param max_pivots Count, or `NULL`: the largest rank of a low-rank factor. `NULL` means 2,000,
#'   or in [kedmd()] 1,000, and \eqn{8 \sqrt{n}} from 500 to that if it chooses `lambda`; and
#'   \eqn{5 \sqrt{n}} between those two in a [cme()] that chooses `lambda`.
#' @param max_memory Number of bytes, or `NULL`: work that needs more is refused before it starts.
#'   `NULL` means `getOption("kembed.max_memory", 8e9)`, which also limits [gram()].
#' @param progress Logical: show progress bars for tuning and for long passes over the data?
#' @return A list of class `kembed_control`, with a field for each argument.
#' @examples
#' cme(dist ~ speed, cars, control = fit_control(solver = "low_rank", max_pivots = 10))
#' @export
fit_control <- function(solver = c("auto", "dense", "low_rank"), tol = NULL, max_pivots = NULL,
                        max_memory = NULL, progress = interactive()) {
  check_that(is.null(tol) || (is_number(tol) && tol >= 0 && tol < 1), tol, "tol",
             "a number from 0 to below 1")
  structure(
    list(
      solver = check_choice(solver, "solver", c("auto", "dense", "low_rank")),
      tol = tol,
      max_pivots = optional(check_count, max_pivots, "max_pivots"),
      max_memory = memory_limit(max_memory),
      progress = check_flag(progress, "progress")
    ),
    class = "kembed_control"
  )
}

check_control <- function(control) {
  check_class(control, "control", "kembed_control", "made by fit_control()")
}

always_dense_rows <- 1000L

max_dense_rows <- 10000L
