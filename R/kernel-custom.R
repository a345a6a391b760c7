# C calls this with the raw rows of a block.
custom_block <- function(step, x, y) {
  encode <- function(values) {
    one_hot(list(values = values[, step$positions, drop = FALSE], columns = step$columns))
  }
  block <- with_context(step$fun(encode(x), encode(y)), "The custom `kernel` failed", "kernel")
  shape <- c(nrow(x), nrow(y))
  # R drops a single row or column to a vector so readily that we accept one.
  dropped <- is.null(dim(block)) && min(shape) == 1L && length(block) == max(shape)
  if (!(is.numeric(block) || is.logical(block)) || !(dropped || identical(dim(block), shape))) {
    abort("The custom {.arg kernel} must return a {shape[1L]} x {shape[2L]} numeric matrix,",
          "not {describe(block)}.", kind = "kernel")
  }
  if (!all(is.finite(block))) {
    abort("The custom {.arg kernel} returned a missing or infinite value.", kind = "kernel")
  }
  matrix(as.double(block), shape[1L], shape[2L])
}

# A Gram matrix or an unbiased sum would never reveal an invalid kernel, so we look beforehand.
check_custom_leaf <- function(leaf, sample) {
  values <- sample$values
  # Rows from all over show faults at long range, and neighbours those at short range.
  neighbours <- utils::head(order(values[, leaf_positions(leaf, sample$columns)[1L]]), 30L)
  rows <- values[union(spread_rows(nrow(values), 70L), neighbours), , drop = FALSE]
  block <- custom_block(compile_leaf(leaf, sample$columns), rows, rows)
  slack <- 1e-6 * sum(abs(diag(block)))
  if (max(abs(block - t(block))) > slack) {
    abort("The custom {.arg kernel} is not symmetric.", kind = "kernel")
  }
  if (min(eigen(block, symmetric = TRUE, only.values = TRUE)$values) < -slack) {
    abort_numerical("indefinite")
  }
}
