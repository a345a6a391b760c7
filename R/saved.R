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
  if (inherits(object, "kembed_sets")) object$fit <- migrate(object$fit)
  replace(object, "format", object_format)
}

# The path to a field of format 1, and then its name today.
format_1_names <- strsplit(split = " ", c(
  "basis nystrom", "reach range", "known cache", "operator gain filtered",
  "transition drift intercept", "cache reach range", "cache fresh upcoming",
  "cache stepper simulator", "cache simulator reach range", "design stream pieces chunks",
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

migrate_cme <- function(fit) {
  fit$chosen <- if (is.null(fit$tuning)) character() else "lambda"
  fit$training_rows <- new_rows(fit$weights, left_out = fit[["left_out"]] %||% fit$weights)
  fit$calibrated <- !is.null(fit[["laws"]])
  for (j in seq_along(fit[["laws"]])) {
    for (path in list("direct gain filtered", "residual location gain filtered", "residual size gain filtered", "residual shape gain filtered", "residual doubt gain filtered", "residual doubt rest_gain rest", "residual reach range")) {
      path <- strsplit(path, " ")[[1L]]
      fit$laws[[j]] <- rename_field(fit$laws[[j]], path[-length(path)], path[length(path)])
    }
  }
  fit[c("left_out", "row_share")] <- NULL
  fit
}
