# A shard is read several times, and must be the same each time.

# Sums that notice a change of values or of their order, but not of the order of columns or levels.
part_digest <- function(part, methods) {
  n <- length(part$weights)
  tilt <- 1 + seq_len(n) / n
  sums <- lapply(if (n > 0L) methods$samples(part), function(sample) {
    sort(vapply(seq_len(ncol(sample$values)), function(j) {
      sum(tilt * digest_values(sample$values[, j], sample$columns, j))
    }, 0))
  })
  unname(c(n, sum(tilt * part$weights), unlist(sums)))
}

digest_values <- function(values, columns, j) {
  if (is_duration(columns$units[j])) {
    return(convert_time(values, columns$units[j], "secs"))
  }
  if (is.null(columns$levels[[j]])) {
    return(values)
  }
  label_sum <- function(label) {
    bytes <- as.integer(charToRaw(label))
    sum(bytes * sqrt(seq_along(bytes)))
  }
  vapply(enc2utf8(columns$levels[[j]]), label_sum, 0, USE.NAMES = FALSE)[values]
}

check_unchanged <- function(part, chunk, methods) {
  digest <- part_digest(part, methods)
  # Machines may differ in the last digit of a reader's or a formula's arithmetic.
  if (length(digest) != length(chunk$digest) ||
        any(abs(digest - chunk$digest) > 1e-10 * (abs(digest) + 1e-300), na.rm = TRUE)) {
    abort("It has changed since it was first read.")
  }
}
