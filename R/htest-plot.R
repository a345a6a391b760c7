#' Plot a kernel test
#'
#' * `"null"`: the resampled statistics, with a line at that of the data.
#' * `"witness"`, for [mmd_test()]: the [witness()] of one group against the others, under the
#'   test's `kernels`, on at most 2,000 rows of each group.
#' * `"where"`, for the tests of conditional laws: the size of the difference near each input, over
#'   its root mean square under the null. Values well above 1 show where the laws differ.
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
  if (is.na(x$p.value)) abort("This test has no result to plot.")
  types <- c(if (!is.null(x[["where"]])) "where", "null", if (!is.null(x[["samples"]])) "witness")
  switch(check_choice(type %||% types, "type", types),
    null = plot_null(x, ...),
    where = plot_where(x$where, columns, ...),
    witness = plot_group_witness(x, pick_columns(group, names(x$sizes), "group", 1L), columns, ...)
  )
  invisible(x)
}

plot_null <- function(test, ...) {
  colours <- plot_colours(2L)
  bars <- graphics::hist(test$null, 30L, plot = FALSE)
  plot_with(list(x = bars, col = tint(colours[1L], 0.4), border = "white", main = NULL,
                 xlim = range(bars$breaks, test$statistic), xlab = names(test$statistic),
                 ylab = "Resamples"), ...)
  graphics::abline(v = test$statistic, col = colours[2L], lwd = 2)
  draw_key(paste("observed; p =", format_number(test$p.value, 2L)), colours[2L])
}

plot_where <- function(where, shown_columns, ...) {
  j <- pick_columns(shown_columns %||% 1L, where$labels, "columns", 1L)
  sorted <- order(where$values[, j])
  path <- list(grid = where$values[sorted, j], levels = where$columns$levels[[j]],
               label = where$labels[j],
               axis = axis_values(range(where$values[, j]), where$columns, j))
  ticks <- if (is.null(path$levels)) path else replace(path, "grid", list(seq_along(path$levels)))
  plot_path_frame(ticks, range(0, 2, where$ratio), "Difference over its size by chance", ...)
  graphics::abline(h = 1, col = data_colour, lty = 2)
  is_curve <- length(where$labels) == 1L && is.null(path$levels)
  graphics::points(path$grid, where$ratio[sorted], type = if (is_curve) "l" else "p", pch = 20,
                   lwd = 2, col = plot_colours(1L))
}

plot_group_witness <- function(test, group, shown_columns, ...) {
  samples <- test$samples
  own <- samples$groups == group
  embedding <- signed_embedding(samples, ifelse(own, 1 / sum(own), -1 / sum(!own)), test$kernels$x,
                                samples$labels)
  plot_embedding(embedding, shown_columns, "Witness", ...)
  draw_key(paste("positive where", names(test$sizes)[group], "has more mass"), "black")
}
