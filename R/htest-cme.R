#' Test whether groups share one conditional distribution
#'
#' Tests whether the distribution of the response given the inputs is the same in each group,
#' however much the inputs' own distributions differ. Permuting the groups would be wrong here: it
#' also rejects when only the inputs differ. The time is linear in the number of rows.
#'
#' The test compares the residuals of two kernel regressions on the inputs, of the response and of
#' the groups; see `vignette("methods")`. Its level is approximate, and conservative for rare
#' outcomes or a tiny group. It rejects too often if both regressions miss the same pattern, as when
#' a strong signal depends on several oblique combinations of many inputs.
#'
#' The test has power only where the groups' inputs overlap. If they do not, it gives a message of
#' class `kembed_message_overlap`, and the p-value is `NA`.
#'
#' @param formula A formula, as in [cme()]. A `.` does not include the group.
#' @param data A data frame.
#' @param group A column of `data`, unquoted, or an expression in its columns. Each value is a
#'   group.
#' @param subset,na.action As in [lm()].
#' @inheritParams mmd_test
#' @return A list of class `c("kembed_test", "htest")`, with the p-value, `null` and `sizes` of
#'   [mmd_test()]. Its [plot][plot.kembed_test()] shows where the distributions differ.
#' @references Shah, R. D. and Peters, J. (2020). The hardness of conditional independence testing
#' and the generalised covariance measure. *The Annals of Statistics*, 48, 1514-1538.
#' @seealso [transition_test()], [hsic_test()], [operator_distance()]
#' @examples
#' set.seed(1)
#' test <- cme_test(len ~ dose, ToothGrowth, group = supp)
#' test
#' plot(test)
#' @export
cme_test <- function(formula, data, group, n_resamples = 999, subset,
                     na.action, dependent = NULL) { # nolint: object_name_linter. lm()'s name.
  check_class(formula, "formula", "formula", "a formula")
  check_class(data, "data", c("data.frame", "matrix"), "a data frame")
  check_given(missing(group), "group")
  plan <- list(resamples = check_resamples(n_resamples))
  call <- match.call()
  model <- read_formula(call, formula, data, parent.frame())
  y <- as_sample(model$response, model$response_name)
  check_enough_rows(nrow(y$values), min_conditional_rows, "data")
  groups <- read_groups(as_sample(model$group, "group", is_labels = TRUE), "group")
  check_no_identifiers(model$x, "data")
  plan$labels <- column_labels(model$x$columns, "x")
  plan$dependent <- optional(check_flag, dependent, "dependent") %||%
    if (has_series_response(model, data)) TRUE
  plan$tables <- other_columns(data, all.vars(frame_call(call, parent.frame())$group))
  test_conditional_groups(
    model$x, y, groups$codes, plan,
    method = "Kernel test of conditional distributions (wild bootstrap)",
    alternative = "the conditional distributions differ",
    sizes = stats::setNames(tabulate(groups$codes), groups$names),
    data.name = paste0(model$response_name, " given ", first_few(model$recipe$inputs), ", by ",
                       short_label(frame_call(call, parent.frame())$group, "group"),
                       format_dropped(length(model$dropped)))
  )
}
