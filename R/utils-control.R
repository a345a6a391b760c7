#' Solver settings
#'
#' Chooses how [cme()], [kedmd()] and [gram_factor()] do their linear algebra.
#'
#' The dense solver is exact, and takes time \eqn{n^3}. The low-rank solver uses \eqn{r} Nystrom
#' features, in time \eqn{n r^2} and little memory; `print()` of a fit gives the error that they
#' leave. `"auto"` is dense up to 1,000 rows. For a kernel that so few features cannot hold, it is
#' dense up to 2,000, or with `lambda` given up to 10,000. Its choice depends on the data and these
#' settings, never on the machine. Past 250,000 rows the data are streamed, as [shards()] describes.
#' `vignette("methods")` has the rules.
#'
#' @param solver String: `"auto"`, `"dense"` or `"low_rank"`.
#' @param tol Number below 1, or `NULL`: the low-rank tolerance, relative to the largest
#'   \eqn{k(x, x)}. `NULL` follows `lambda`, and is at most 1e-6.
#' @param max_pivots Count, or `NULL`: the largest rank of a low-rank factor. `NULL` means 320 to
#'   2,000, by the kind of fit and its rows.
#' @param max_memory Number of bytes, or `NULL`: work that needs more is refused before it starts.
#'   `NULL` means `getOption("kembed.max_memory", 8e9)`, which also limits [gram()].
#' @param progress Logical: show progress bars for tuning and for long passes over the data?
#' @return A list of class `kembed_control`, with a field for each argument.
#' @inherit gram_factor references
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

# A lambda that was chosen on a factor is validated on that factor, so an exact solution is only
# added while it costs little beside the tuning.
max_tuned_dense_rows <- 2000L
