memory_limit <- function(max_memory = NULL) {
  limit <- max_memory %||% getOption("kembed.max_memory", 8e9)
  check_that(is.numeric(limit) && length(limit) == 1L && limit > 0, limit, "max_memory",
             "a positive number of bytes")
}

fits_memory <- function(doubles, limit) {
  8 * doubles <= limit
}

check_memory <- function(doubles, task, alternative, limit = memory_limit()) {
  if (!fits_memory(doubles, limit)) {
    abort("{task} needs {format_bytes(8 * doubles)} of memory, and {.arg max_memory} allows",
          "{format_bytes(limit)}. {alternative}, or raise the limit (see ?fit_control).",
          kind = "memory")
  }
}

# C calls this too, since a kernel has a coordinate for each level of a factor.
check_levels_memory <- function(rows, width = 1) {
  check_memory(as.double(rows) * width, "Encoding the columns and their levels",
               "Merge levels or drop identifiers")
}

format_bytes <- function(bytes) {
  format(structure(bytes, class = "object_size"), units = "auto", standard = "SI")
}
