#' Test whether samples share one distribution
#'
#' The kernel two-sample test, for any number of groups, on the statistic [mmd2()]. With
#' `kernel = NULL` it aggregates several kernels, to find shifts, changes of spread and fine
#' differences alike; one factor column gets the delta kernel alone. `vignette("methods")` describes
#' each form.
#'
#' For independent rows the level is exact. Past 16,000 rows the test takes nearly linear time, and
#' may leave some rows out; the result's `method` and `parameter` say so.
#'
#' For time series, the test is of the series' marginal distributions. They must be stationary, and
#' independent of each other. The level is approximate, and too high if a series spans only a few
#' autocorrelation times.
#'
#' @param x A [sample][kembed-package], or a list of two or more.
#' @param y A sample with the columns of `x`, or `NULL` if that is a list.
#' @param kernel A [kernel][kembed_kernel], or `NULL` for several. A bandwidth that it lacks is
#'   resolved on the pooled rows.
#' @param n_resamples Count: the number of permutations or bootstrap draws. They obey [set.seed()],
#'   and do not depend on the number of threads.
#' @param dependent Logical, or `NULL`: are the rows of each sample a time series? `NULL` means yes
#'   for a `ts`, zoo or xts series, and for other rows if neighbours clearly resemble each other;
#'   the result's `method` then says so. Rows that are merely sorted do not count.
#' @param block_length Count, or `NULL` to choose it: the bootstrap's block length, in rows.
#' @param formula A formula such as `y ~ group` or `cbind(y1, y2) ~ a + b`. Each combination of
#'   values on the right is a group. A `.` on the left is all other columns.
#' @param data,subset,na.action As in [lm()].
#' @param ... For the formula method, the arguments of the default one.
#' @return A list of class `c("kembed_test", "htest")`. The `p.value` is the share of the data and
#'   the resamples together whose statistic is at least that of the data; ties count. Further fields
#'   are
#'   * `null`: numeric, the resampled statistics;
#'   * `sizes`: integer, the rows in each group;
#'   * `components`: a data frame with each `kernel`'s name, and its own `statistic` and `p.value`;
#'   * `kernels`: a list whose `x` is the kernel that was given, or the Gaussian one that gave most
#'     evidence.
#' @references Gretton, A., Borgwardt, K. M., Rasch, M. J., Schölkopf, B. and Smola, A. (2012). A
#' kernel two-sample test. *Journal of Machine Learning Research*, 13, 723-773.
#'
#' Schrab, A., Kim, I., Albert, M., Laurent, B., Guedj, B. and Gretton, A. (2023). MMD aggregated
#' two-sample test. *Journal of Machine Learning Research*, 24(194), 1-81.
#'
#' Biggs, F., Schrab, A. and Gretton, A. (2023). MMD-FUSE: learning and combining kernels for
#' two-sample testing without data splitting. *Advances in Neural Information Processing Systems*,
#' 36.
#'
#' Chwialkowski, K., Sejdinovic, D. and Gretton, A. (2014). A wild bootstrap for degenerate kernel
#' tests. *Advances in Neural Information Processing Systems*, 27.
#' @seealso [plot.kembed_test()], [witness()], [hsic_test()], [cme_test()]
#' @examples
#' set.seed(1)
#' mmd_test(len ~ supp, ToothGrowth)
#' mmd_test(cbind(Sepal.Length, Sepal.Width) ~ Species, iris)
#' mmd_test(window(Nile, end = 1920), window(Nile, start = 1921))
#' @export
mmd_test <- function(x, ...) {
  named_formula <- match("formula", ...names())
  if (!is.na(named_formula)) UseMethod("mmd_test", ...elt(named_formula))
  check_given(missing(x), "x")
  UseMethod("mmd_test")
}

#' @rdname mmd_test
#' @export
mmd_test.default <- function(x, y = NULL, kernel = NULL, n_resamples = 999, dependent = NULL,
                             block_length = NULL, ...) {
  settings <- mmd_settings(kernel, n_resamples, dependent, block_length, ...)
  names <- c(short_label(substitute(x), "x"), short_label(substitute(y), "y"))
  parts <- if (is.null(y)) x else list(x, y)
  if (!is_trajectory_list(parts) || length(parts) < 2L) {
    abort("Give two samples, {.arg x} and {.arg y}, or a list of two or more as {.arg x}.")
  }
  args <- if (is.null(y)) trajectory_args(x) else c("x", "y")
  samples <- conform_in_turn(parts, args)
  for (i in seq_along(samples)) check_enough_rows(nrow(samples[[i]]$values), 2L, args[i])
  pooled <- pool_trajectories(samples)
  pooled$groups <- rep(seq_along(parts), pooled$lengths)
  pooled$labels <- column_labels(pooled$columns, "value")
  groups <- if (is.null(y)) column_labels(list(names = names(x), units = args), "group ") else names
  settings <- with_dependence(settings, any(vapply(parts, is_series, NA)), pooled)
  test_groups(pooled, groups, settings,
              if (is.null(y)) names[1L] else paste(names, collapse = " and "))
}

#' @rdname mmd_test
#' @export
mmd_test.formula <- function(formula, data = NULL, subset,
                             na.action, ...) { # nolint: object_name_linter. lm()'s name.
  settings <- mmd_settings(...)
  model <- read_formula(match.call(), formula, data, parent.frame())
  pooled <- as_sample(model$response, model$response_name)
  groups <- read_groups(model$x, "formula")
  sorted <- order(groups$codes)
  pooled <- rows_of(pooled, sorted)
  pooled$groups <- groups$codes[sorted]
  pooled$labels <- column_labels(pooled$columns, model$response_name)
  settings <- with_dependence(settings, has_series_response(model, data), pooled,
                              other_columns(data, model$recipe$variables))
  name <- paste(model$response_name, "by", toString(model$recipe$inputs))
  test_groups(pooled, groups$names, settings, paste0(name, format_dropped(length(model$dropped))))
}

mmd_settings <- function(kernel = NULL, n_resamples = 999, dependent = NULL, block_length = NULL,
                         ...) {
  check_no_dots(...)
  if (!is.null(block_length) && isFALSE(dependent)) {
    abort("{.arg block_length} needs {.code dependent = TRUE}.")
  }
  if (!is.null(block_length)) dependent <- dependent %||% TRUE
  list(kernel = optional(kernel_argument, kernel), resamples = check_resamples(n_resamples),
       dependent = optional(check_flag, dependent, "dependent"),
       block_length = optional(check_count, block_length, "block_length"))
}

# Unless the user has said, rows are dependent if they are of such a class or show it.
with_dependence <- function(settings, is_series, pooled, tables = list()) {
  settings$is_found <- is.null(settings$dependent) && !is_series &&
    is_serial(pooled, pooled$groups, tables)
  replace(settings, "dependent", list(settings$dependent %||% (is_series || settings$is_found)))
}

# `pooled` is a sample with its `groups`, in increasing order, and its columns' `labels`.
test_groups <- function(pooled, groups, settings, data_name) {
  sizes <- tabulate(pooled$groups)
  if (is.null(settings$kernel)) check_no_identifiers(pooled, "x")
  collection <- kernel_collection(settings$kernel, pooled)
  run <- function(resampled) {
    c(combine_kernels(resampled, collection),
      resampled[intersect(c("method", "parameter"), names(resampled))])
  }
  results <- list()
  if (settings$dependent) results$signs <- run(bootstrap_groups(pooled, collection, settings))
  # Signs cannot show the variance of a rare value that one series has not met.
  if (!settings$dependent ||
        min(sizes) * (1 - max(tabulate(row_labels(pooled$values))) / sum(sizes)) < 5) {
    results$labels <- run(permute_groups(pooled, collection, settings$resamples))
  }
  p_values <- vapply(results, function(result) p_value(result$values, result$tolerance), 0)
  combined <- results[[which.max(p_values)]]
  shown <- unlist(Map(function(before, size) before + spread_rows(size, 2000L),
                      cumsum(sizes) - sizes, sizes))
  test <- new_test(
    combined$values, combined$tolerance, combined$name,
    paste0("Kernel ", if (length(sizes) == 2L) "two" else length(sizes), "-sample test (",
           combined$method,
           if (length(collection$names) > 1L) paste(",", length(collection$names), "kernels"), ")"),
    alternative = "the distributions differ", data.name = data_name,
    sizes = stats::setNames(sizes, groups),
    components = combined$components, kernels = list(x = collection$kernels[[combined$best]]),
    samples = c(rows_of(pooled, shown), list(groups = pooled$groups[shown], labels = pooled$labels))
  )
  test$parameter <- c(test$parameter, combined$parameter)
  noting_dependence(test, settings$is_found)
}
