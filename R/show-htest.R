#' Plot a kernel test
#'
#' * `"null"`: the resampled statistics, with a line at that of the data.
#' * `"witness"`, for [mmd_test()]: the [witness()] of one group against the others, under the
#'   test's `kernels`, on at most 2,000 rows of each group.
#' * `"where"`, for the conditional tests: the size of the difference near each input, over its root
#'   mean square under the null. Values well above 1 show where the distributions differ.
#'
#' @param x A result of [mmd_test()], [hsic_test()], [cme_test()] or [transition_test()].
#' @param type String, or `NULL` for `"where"` if the test has it, and otherwise `"null"`.
#' @param columns Names or positions, or `NULL` for the first: one or two columns for a witness, and
#'   one input for `"where"`.
#' @param group Name or position of the group for a witness.
#' @param ... Graphical parameters, such as `main` or `xlim`.
#' @return `x`, invisibly.
#' @examples
#' test <- mmd_test(len ~ supp, ToothGrowth)
#' plot(test)
#' plot(test, "witness")
#' @export
plot.kembed_test <- function(x, type = NULL, group = 1, ..., columns = NULL) {
  draw_figure(as_figure(x, type, group, columns = columns), ...)
  invisible(x)
}

test_figure <- function(test, type = NULL, group = 1, ..., columns = NULL) {
  if (is.na(test$p.value)) abort("This test has no result to plot.")
  types <- c(if (!is.null(test[["where"]])) "where", "null",
             if (!is.null(test[["samples"]])) "witness")
  switch(check_choice(type %||% types, "type", types),
    null = null_figure(test),
    where = where_figure(test$where, columns),
    witness = group_figure(test, pick_columns(group, names(test$sizes), "group", 1L), columns)
  )
}

null_figure <- function(test) {
  colours <- plot_colours(2L)
  bars <- graphics::hist(test$null, 30L, plot = FALSE)
  new_figure(
    figure_axis(names(test$statistic)), figure_axis("Resamples"),
    figure_layer("bars", x = utils::head(bars$breaks, -1L), xmax = bars$breaks[-1L], ymin = 0,
                 ymax = bars$counts, colour = tint(colours[1L], 0.4), is_main = TRUE),
    figure_layer("vertical", x = test$statistic, colour = colours[2L]),
    key = paste("line: observed; p =", format_number(test$p.value, 2L))
  )
}

where_figure <- function(where, shown_columns) {
  j <- pick_columns(shown_columns %||% 1L, where$labels, "columns", 1L)
  sorted <- order(where$values[, j])
  axis <- column_axis(where$labels[j], where$columns, j)
  is_curve <- length(where$labels) == 1L && is.null(axis$levels)
  new_figure(
    axis, figure_axis("Difference over its size by chance", span = c(0, 2)), guide_layer(1, 0),
    figure_layer(if (is_curve) "line" else "points", x = where$values[sorted, j],
                 y = where$ratio[sorted], is_main = TRUE)
  )
}

group_figure <- function(test, group, shown_columns) {
  samples <- test$samples
  own <- samples$groups == group
  embedding <- signed_embedding(samples, ifelse(own, 1 / sum(own), -1 / sum(!own)), test$kernels$x,
                                samples$labels)
  figure <- embedding_figure(embedding, columns = shown_columns, height_label = "Witness")
  replace(figure, "key", paste("positive where", names(test$sizes)[group], "has more mass"))
}
