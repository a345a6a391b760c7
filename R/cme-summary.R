#' Summarise a conditional mean embedding
#'
#' What was fitted and chosen, and how well it can be expected to predict new data. A fit whose
#' `lambda` or `rank` was given has no predictive distribution until it is asked for one, so
#' `print()` leaves out its scores, and `summary()` takes about as long as tuning would have.
#'
#' @param object,x A fit from [cme()].
#' @param ... Unused.
#' @return A list of class `summary.kembed_cme`, with fields
#'   * `rows`, `dropped`: integers, the rows used and those dropped for missing values;
#'   * `bandwidths`: data frame of each `kernel`, `column` and `bandwidth`, in the data's units;
#'   * `df`: number, the effective degrees of freedom, which is the sum of the leverages;
#'   * `scores`: data frame with a row for each `response` column, and the scores of
#'     [score_predictions()]. `NULL` for a response that has both numbers and factors;
#'   * `lambda`, `solver`: as in [cme()].
#' @examples
#' summary(cme(Ozone ~ Solar.R + Wind + Temp, airquality))
#' @export
summary.kembed_cme <- function(object, ...) {
  object <- migrate(object)
  if (has_leave_one_out(object)) object$df <- object$df %||% regression_df(as_regression(object))
  scores <- if (has_distributions(object)) held_out_scores(object)
  if (!is.null(scores)) {
    scores <- data.frame(response = object$labels$y, scores[!names(scores) %in% c("response", "n")])
  }
  model <- if (!is.null(scores)) predictive(object)
  structure(class = "summary.kembed_cme", list(
    rows = nobs(object), dropped = object$dropped, df = object$df, scores = scores,
    bandwidths = bandwidth_table(object), lambda = object$lambda, solver = object$solver,
    title = cme_title(object), scope = new_data_phrase(object, model),
    fields = c(cme_fields(object, model), if (!is.null(scores)) distribution_field(object))
  ))
}

#' @export
print.summary.kembed_cme <- function(x, ...) {
  print_fields(x$title, x$fields)
  print_table("Input bandwidths, in the data's units:", x$bandwidths)
  print_table(paste0("Expected ", tolower(x$scope), ":"), x$scores)
  invisible(x)
}

#' @rdname summary.kembed_cme
#' @export
print.kembed_cme <- function(x, ...) {
  x <- migrate(x)
  model <- x[["predictive"]]
  scores <- function(model) format_scores(held_out_scores(x, model = model))
  print_fields(cme_title(x), c(cme_fields(x, model), if (x$calibrated) {
    c(distribution_field(x), stats::setNames(scores(model), new_data_phrase(x, model)),
      `In known groups` = optional(scores, model$groups[["familiar"]]))
  }))
  invisible(x)
}

cme_title <- function(fit) {
  paste0(if (is.null(fit$bayes)) "Conditional mean embedding, " else "Posterior embedding, ",
         format_centring(fit$center))
}

new_data_phrase <- function(fit, model) {
  phrases <- c(if (!is.null(fit$relations$cluster)) "In new clusters",
               if (!is.null(model$groups)) "In new groups",
               if (!is.null(fit$relations$time)) "At later times")
  paste(c(phrases[1L] %||% "On new data", tolower(phrases[-1L])), collapse = " ")
}

relation_fields <- function(fit, model) {
  groups <- model[["groups"]]
  # A stream's sample may have missed some.
  count <- function(values) {
    paste0(if (is_streamed(fit$design)) "at least ", format_count(length(unique(values))))
  }
  clocks <- time_like_inputs(fit)
  c(
    Clusters = optional(count, fit$relations$cluster), Times = optional(count, fit$relations$time),
    Groups = if (!is.null(groups)) {
      paste(format_count(groups$count), "found, whose rows share",
            first_few(fit$labels$x[groups$columns]))
    },
    Forecasts = if (length(clocks) > 0L) paste("past the end of", first_few(fit$labels$x[clocks]))
  )
}

cme_fields <- function(fit, model) {
  is_folded <- is_related(fit) || !is.null(model[["groups"]])
  c(
    Model = paste(first_few(fit$labels$y), "given", first_few(fit$labels$x)),
    Rows = format_used(nobs(fit), fit$dropped), relation_fields(fit, model),
    `Input kernel` = format(fit$kernels$x),
    `Output kernel` = format(fit$kernels$y),
    operator_fields(fit, if (is_folded) "cross-validation" else "leave-one-out"),
    `Effective df` = optional(format_number, fit$df)
  )
}

# What was decided about a numeric response.
distribution_field <- function(fit) {
  if (has_numeric_response(fit)) {
    c(Response = first_few(vapply(predictive(fit)$distributions, describe_distribution, "")))
  }
}

describe_distribution <- function(distribution) {
  support <- distribution$support
  model <- distribution$model
  kind <- if (!is.null(support$values)) {
    cli::pluralize("{length(support$values)} value{?s}")
  } else if (support$step > 0) {
    if (support$step == 1) "whole numbers" else paste("steps of", format_number(support$step))
  }
  scale <- model[["scale"]]$name %||% "identity"
  paste0(kind %||% "continuous", " on ",
         if (scale == "identity") "its own" else paste("the", scale),
         " scale", if (!is.null(model[["counts"]])) {
           paste0(" (", round(100 * model$glm_share), "% negative binomial)")
         })
}

format_scores <- function(scores) {
  percent <- function(shares) first_few(paste0(format(round(100 * shares, 1L), nsmall = 1L), "%"))
  if (!is.null(scores$crps)) {
    paste0("CRPS ", first_few(format_number(scores$crps)), "; 90% intervals cover ",
           percent(scores$coverage_90))
  } else {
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
