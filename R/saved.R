# Brings an object saved by an earlier release to the current format. Every entry point calls this
# first, so no other code knows of old formats.
migrate <- function(object) {
  if (!is.list(object) || !identical(object[["format"]], 1L)) {
    return(object)
  }
  if (inherits(object, "kembed_cme")) object <- migrate_cme(object)
  for (path in format_1_names) {
    object <- rename_field(object, path[-length(path)], path[length(path)])
  }
  # What format 1 kept for drawing paths is built from the fit's rows today.
  if (!is.null(object[["cache"]]$stepper)) object$cache$stepper <- NULL
  if (inherits(object, "kembed_sets")) object$fit <- migrate(object$fit)
  replace(object, "format", object_format)
}

# The path to a field of format 1, and then its name today.
format_1_names <- strsplit(split = " ", c(
  "basis nystrom", "reach range", "known cache", "operator gain filtered",
  "transition drift intercept", "cache reach range", "cache fresh upcoming",
  "design stream pieces chunks",
  "design stream all_pieces all_chunks", "design stream landmarks extremes",
  "design stream layout hop row_lag"
))

rename_field <- function(object, path, name) {
  if (!is.list(object) || is.null(object[[path[1L]]])) {
    return(object)
  }
  if (length(path) == 1L) {
    names(object)[names(object) == path] <- name
  } else {
    object[[path[1L]]] <- rename_field(object[[path[1L]]], path[-1L], name)
  }
  object
}

# Format 1 had other distributions. They go, and today's are built from the fit's rows when asked
# for.
migrate_cme <- function(fit) {
  fit$training_rows <- new_rows(fit$weights, left_out = fit[["left_out"]] %||% fit$weights)
  fit$request <- list(kernel_x = fit$kernels$x, kernel_y = if (fit$tunes_in_kernel_y) fit$kernels$y,
                      scale = NULL, finds = c(cluster = TRUE, time = TRUE), determined = 0)
  fit$relations <- list()
  fit[c("chosen", "calibrated", "exposure", "given")] <-
    list(if (is.null(fit$tuning)) character() else "lambda", FALSE, NULL, NULL)
  fit[c("left_out", "row_share", "laws", "plain_laws", "law_scores", "scores", "class_shares",
        "tunes_in_kernel_y")] <- NULL
  fit
}
