#' @export
Ops.kembed_kernel <- function(e1, e2) {
  operator <- .Generic # nolint: object_usage_linter. Set by dispatch.
  if (missing(e2) || !operator %in% c("+", "*")) {
    abort("Kernels combine only as {.code k1 + k2}, {.code k1 * k2} and {.code 2 * k1};",
          "{.code {operator}} need not give a kernel.")
  }
  if (operator == "*" && (is.numeric(e1) || is.numeric(e2))) {
    scale <- check_positive(if (is.numeric(e1)) e1 else e2, "multiplier")
    return(new_kernel("scale", parts = list(if (is.numeric(e1)) e2 else e1), scale = scale))
  }
  new_kernel(if (operator == "+") "sum" else "product",
             parts = list(kernel_argument(e1, "e1"), kernel_argument(e2, "e2")))
}

is_leaf <- function(kernel) {
  is.null(kernel[["parts"]])
}

kernel_leaves <- function(kernel) {
  if (is_leaf(kernel)) list(kernel) else do.call(c, lapply(kernel$parts, kernel_leaves))
}

map_leaves <- function(kernel, transform) {
  if (is_leaf(kernel)) {
    return(transform(kernel))
  }
  kernel$parts <- lapply(kernel$parts, map_leaves, transform)
  kernel
}

#' @export
format.kembed_kernel <- function(x, ...) {
  if (is_leaf(x)) {
    settings <- Filter(function(value) is.atomic(value) && length(value) > 0L,
                       unclass(x)[!names(x) %in% c("family", "map")])
    settings <- paste(names(settings), vapply(settings, format_setting, ""), sep = " = ")
    return(paste0(x$family, "(", toString(c(settings, learnt_parts(x))), ")"))
  }
  parts <- vapply(x$parts, function(part) {
    if (x$family != "sum" && part$family == "sum") paste0("(", format(part), ")") else format(part)
  }, "")
  paste(c(optional(format_number, x[["scale"]]), parts),
        collapse = if (x$family == "sum") " + " else " * ")
}

format_setting <- function(value) {
  text <- if (is.numeric(value)) format_number(value) else value
  if (length(value) == 1L) {
    return(text)
  }
  paste0("[", first_few(if (is.null(names(value))) text else paste(names(value), text)), "]")
}

#' @export
print.kembed_kernel <- function(x, ...) {
  writeLines(paste("<kernel>", format(x)))
  invisible(x)
}
