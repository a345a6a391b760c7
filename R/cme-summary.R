#' Summarise a conditional mean embedding
#'
#' What was fitted and chosen, and how well the laws predict rows that were left out. `print()`
#' shows the scores if tuning has already computed them; `summary()` computes them in any case,
#' which for a dense fit takes about twice as long as the fit.
#'
#' The scores are averaged over up to 10,000 rows. A tuned fit has chosen its settings and
#' calibrated its intervals on those same rows, so on small samples its CRPS is somewhat optimistic,
#' and its coverage is set a little above nominal to make up for that.
#'
#' @param object,x A fit from [cme()].
#' @param ... Unused.
#' @return A list of class `summary.kembed_cme`, with fields
#'   * `rows`, `dropped`: integers, the rows used and those dropped for missing values;
#'   * `bandwidths`: data frame of each `kernel`, `column` and `bandwidth`, in the data's units;
#'   * `df`: number, the effective degrees of freedom, which is the sum of the leverages;
#'   * `scores`: data frame with a row for each `response` column. For numbers it has the
#'     leave-one-out `crps`, in the response's units, and the `coverage_50`, `coverage_90` and
#'     `coverage_95` of central intervals; for a factor, the `brier` score and `accuracy`. `NULL`
#'     for a response that has no repaired law, and for a fit that interpolates;
#'   * `lambda`, `solver`: as in [cme()].
#' @examples
#' summary(cme(Ozone ~ Solar.R + Wind + Temp, airquality))
#' @export
summary.kembed_cme <- function(object, ...) {
  object <- migrate(object)
  if (has_leave_one_out(object)) {
    object$df <- object$df %||% regression_df(as_regression(object))
    object$scores <- object$scores %||% held_out_scores(object)
  }
  structure(class = "summary.kembed_cme", list(
    rows = nobs(object), dropped = object$dropped, df = object$df, scores = object$scores,
    bandwidths = bandwidth_table(object), lambda = object$lambda, solver = object$solver,
    title = cme_title(object), fields = cme_fields(object)
  ))
}

#' @export
print.summary.kembed_cme <- function(x, ...) {
  print_fields(x$title, x$fields)
  print_table("Input bandwidths, in the data's units:", x$bandwidths)
  print_table("Leave-one-out scores:", x$scores)
  invisible(x)
}

#' @rdname summary.kembed_cme
#' @export
print.kembed_cme <- function(x, ...) {
  x <- migrate(x)
  print_fields(cme_title(x), c(cme_fields(x), `Leave-one-out` = format_scores(x$scores)))
  invisible(x)
}

cme_title <- function(fit) {
  paste0(if (is.null(fit$bayes)) "Conditional mean embedding, " else "Posterior embedding, ",
         format_centring(fit$center))
}

cme_fields <- function(fit) {
  c(
    Model = paste(first_few(fit$labels$y), "given", first_few(fit$labels$x)),
    Rows = format_used(nobs(fit), fit$dropped),
    `Input kernel` = format(fit$kernels$x),
    `Output kernel` = format(fit$kernels$y),
    operator_fields(fit),
    `Effective df` = optional(format_number, fit$df)
  )
}

format_scores <- function(scores) {
  percent <- function(shares) first_few(paste0(format(round(100 * shares, 1L), nsmall = 1L), "%"))
  if (!is.null(scores$crps)) {
    paste0("CRPS ", first_few(format_number(scores$crps)), "; 90% intervals cover ",
           percent(scores$coverage_90))
  } else if (!is.null(scores)) {
    paste0("Brier score ", format_number(scores$brier), "; accuracy ", percent(scores$accuracy))
  }
}

bandwidth_table <- function(fit) {
  leaves <- Filter(function(leaf) !is.null(leaf[["bandwidth"]]), kernel_leaves(fit$kernels$x))
  do.call(rbind, lapply(leaves, function(leaf) {
    positions <- leaf_positions(leaf, fit$columns)
    data.frame(
      kernel = leaf$family, column = fit$labels$x[positions],
      bandwidth = per_column(leaf$bandwidth, columns_at(fit$columns, positions), "bandwidth")
    )
  }))
}
