#' Test independence, or conditional independence
#'
#' Tests for any dependence between `x` and `y`, by the Hilbert-Schmidt independence criterion
#' (HSIC). For independent rows the level is exact; for time series, the test allows for
#' autocorrelation. Past 3,000 rows it takes nearly linear time and keeps its level, but misses what
#' a few dozen features cannot show, such as a weak link between factors with hundreds of levels.
#'
#' With `given`, the level is approximate, with the limits of [cme_test()]. `vignette("methods")`
#' describes each form.
#'
#' @param x,y [Samples][kembed-package] with one row for each observation.
#' @param given A sample with the same rows, or `NULL`: the variables to condition on.
#' @param kernel_x,kernel_y [Kernels][kembed_kernel], or `NULL` for the Gaussian, and the delta
#'   kernel on factors.
#' @inheritParams mmd_test
#' @return A list of class `c("kembed_test", "htest")`, with the p-value and `null` of [mmd_test()],
#'   and the resolved `kernels`.
#' @references Gretton, A., Bousquet, O., Smola, A. and Schölkopf, B. (2005). Measuring statistical
#' dependence with Hilbert-Schmidt norms. *Algorithmic Learning Theory*, 63-77.
#'
#' Chwialkowski, K. and Gretton, A. (2014). A kernel independence test for random processes.
#' *International Conference on Machine Learning*.
#'
#' Shah, R. D. and Peters, J. (2020). The hardness of conditional independence testing and the
#' generalised covariance measure. *The Annals of Statistics*, 48, 1514-1538.
#' @seealso [plot.kembed_test()]
#' @examples
#' set.seed(1)
#' hsic_test(mtcars$mpg, mtcars$disp)
#' hsic_test(mtcars$mpg, mtcars$disp, given = mtcars[c("wt", "hp")])
#' @export
hsic_test <- function(x, y, given = NULL, kernel_x = NULL, kernel_y = NULL, n_resamples = 999,
                      dependent = NULL) {
  check_given(missing(x), "x")
  check_given(missing(y), "y")
  names <- c(short_label(substitute(x), "x"), short_label(substitute(y), "y"),
             short_label(substitute(given), "given"))
  plan <- list(resamples = check_resamples(n_resamples))
  dependent <- optional(check_flag, dependent, "dependent") %||%
    if (is_series(x) || is_series(y)) TRUE
  given <- if (NCOL(given) > 0L) optional(as_sample, given, "given")
  sides <- list(x = as_sample(x, "x"), y = as_sample(y, "y"))
  check_same_rows(sides$x, sides$y)
  n <- nrow(sides$x$values)
  check_enough_rows(n, if (is.null(given)) 2L else min_conditional_rows, "x")
  if (!is.null(given) && nrow(given$values) != n) {
    abort("{.arg given} has {nrow(given$values)} row{?s}, and must have {n}.")
  }
  is_found <- is.null(dependent) && are_both_serial(sides, given)
  dependent <- dependent %||% is_found
  kernels <- Map(function(kernel, side, arg) {
    if (is.null(kernel)) check_no_identifiers(side, sub("kernel_", "", arg))
    resolve_on(kernel_argument(kernel %||% kernel_for_type(side$columns), arg), side)
  }, list(x = kernel_x, y = kernel_y), sides, c("kernel_x", "kernel_y"))
  geometries <- Map(new_geometry, kernels, sides, center = TRUE)
  plan$size <- geometries$x$size * geometries$y$size
  test <- if (!is.null(given)) {
    test_given(sides, kernels, given, names[3L], plan, dependent)
  } else if (n > max_permuted_rows) {
    test_by_features(sides, kernels, plan, dependent)
  } else {
    permute_pairs(geometries, plan, dependent)
  }
  test$data.name <- paste(c(names[1L], "and", names[2L],
                            if (!is.null(given)) c("given", names[3L])), collapse = " ")
  test[c("alternative", "kernels")] <- list("they are dependent", kernels)
  noting_dependence(test, is_found)
}

# If either side's rows are independent, so are their products under the null.
are_both_serial <- function(sides, given) {
  tables <- function(other) {
    lapply(c(list(other), optional(list, given)), function(sample) {
      decode_sample(rows_of(sample, seq_len(min(nrow(sample$values), max_serial_rows))), TRUE)
    })
  }
  is_serial(sides$x, tables = tables(sides$y)) && is_serial(sides$y, tables = tables(sides$x))
}

permute_pairs <- function(geometries, plan, dependent) {
  n <- nrow(geometries$x$points)
  check_memory(2 * n^2, "The two Gram matrices", "Use fewer rows")
  sums <- .Call(C_hsic_sums, geometries$x, geometries$y, plan$resamples + 1L, draw_seed(),
                dependent)
  method <- if (dependent) "rotations in time" else "permutations"
  new_test(sums / n^2, tie_share * plan$size, "HSIC",
           paste0("Kernel independence test (", method, ")"))
}

max_permuted_rows <- 3000L

test_by_features <- function(sides, kernels, plan, dependent) {
  n <- nrow(sides$x$values)
  features <- Map(principal_features, kernels, sides, if (dependent) 16L else 48L)
  terms <- function(rows) lapply(features, function(side) side(rows))
  if (dependent) {
    check_memory(300 * n, "Rotating the series", "Thin them")
    values <- rotated_norms(terms(seq_len(n)))[c(1L, sample.int(n, plan$resamples, replace = TRUE))]
  } else {
    n <- n - n %% paired_blocks
    values <- permuted_norms(terms, sample.int(nrow(sides$x$values), n), plan$resamples)
  }
  method <- if (dependent) "rotations in time" else "permutations of blocks"
  new_test(values / as.double(n)^2, 1e-10 * values[1L] / as.double(n)^2, "HSIC",
           paste0("Kernel independence test (near-linear: ", method, ")"))
}

test_given <- function(sides, kernels, given, name, plan, dependent) {
  check_no_identifiers(given, "given")
  regressions <- Map(function(kernel, side) {
    tuned_regression(given, principal_features(kernel, side, 16L))
  }, kernels, sides)
  if (dependent) plan <- in_time_blocks(plan, sides)
  plan$labels <- column_labels(given$columns, name)
  test_residuals(list(y = regressions$y, z = regressions$x), given, plan,
                 method = "Kernel conditional independence test (wild bootstrap)")
}
