# The last few results, so that a fit can stay a plain object and yet build each only once.
recent <- new.env(parent = emptyenv())
max_recent <- 16L

# `value` is evaluated only if nothing is known for the `key`, which must determine it.
recall <- function(key, value) {
  found <- Find(function(entry) identical(entry$key, key), recent$entries)
  if (is.null(found)) {
    found <- list(key = key, value = value)
    recent$entries <- c(list(found), utils::head(recent$entries, max_recent - 1L))
  }
  found$value
}
