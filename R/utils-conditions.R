new_condition <- function(type, kind, message, call = user_call()) {
  class <- paste0("kembed_", type)
  structure(list(message = message, call = call),
            class = c(paste0(class, "_", kind), class, type, "condition"))
}

# The strings in `...` form a cli template. Users' text enters only as a value substituted into it.
abort <- function(..., kind = "input", env = parent.frame(), call = user_call()) {
  stop(new_condition("error", kind, cli::format_inline(paste(...), .envir = env), call))
}

warn <- function(..., kind, env = parent.frame()) {
  warning(new_condition("warning", kind, cli::format_inline(paste(...), .envir = env)))
}

inform <- function(..., kind, env = parent.frame()) {
  text <- cli::format_inline(paste(...), .envir = env)
  message(new_condition("message", kind, paste0(text, "\n")))
}

# The call by which the user entered the package, found by following callers and not the stack:
# an argument is evaluated deep in the stack of the function that receives it.
user_call <- function(frame = sys.nframe()) {
  parents <- sys.parents()
  package <- topenv()
  entry <- frame
  while (frame > 0L) {
    if (identical(topenv(environment(sys.function(frame))), package)) entry <- frame
    frame <- min(parents[frame], frame - 1L)
  }
  sys.call(entry)
}

# Runs code that the user wrote or shaped, and gives its errors our class.
with_context <- function(code, context, kind = "input") {
  # A handler has no caller to follow.
  frame <- sys.nframe()
  withCallingHandlers(code, error = function(cause) {
    abort("{context}: {conditionMessage(cause)}", kind = kind, call = user_call(frame))
  })
}

describe <- function(value) {
  if (is.null(value) || (is.atomic(value) && length(value) == 1L && !is.object(value))) {
    return(deparse(as.vector(value), control = NULL)[1L])
  }
  shape <- if (is.null(dim(value))) "of length" else "of size"
  paste0("<", class(value)[1L], "> ", shape, " ",
         paste(dim(value) %||% length(value), collapse = " x "))
}

first_few <- function(values) {
  shown <- toString(utils::head(values, 5L))
  if (length(values) > 5L) paste(shown, "and", length(values) - 5L, "more") else shown
}

# C calls these two.
abort_malformed <- function(what) {
  abort("The field {.field {what}} has the wrong type or size. Was the object edited?",
        kind = "malformed")
}

abort_numerical <- function(cause) {
  switch(cause,
    indefinite = abort("The {.arg kernel} is not positive definite on these data.",
                       kind = "kernel"),
    overflow = abort("Values of the {.arg kernel} overflow on these data. Rescale the data.",
                     kind = "numerical"),
    abort("LAPACK could not decompose the kernel matrix.", kind = "numerical")
  )
}
