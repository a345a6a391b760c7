# Resampling a sum over rows of outer products. `terms(rows)` gives the two factors, as matrices.

max_sign_blocks <- 256L

# One column for each of `count` blocks, which take the rows in this `order`.
block_products <- function(terms, order, count) {
  blocks <- equal_blocks(length(order), count)
  products <- NULL
  for (batch in row_batches(length(order))) {
    factors <- terms(order[batch])
    left <- factors[[1L]]
    right <- factors[[2L]]
    products <- products %||% matrix(0, ncol(left) * ncol(right), blocks[length(blocks)])
    for (own in split(seq_along(batch), blocks[batch])) {
      block <- blocks[batch[own[1L]]]
      products[, block] <- products[, block] +
        crossprod(left[own, , drop = FALSE], right[own, , drop = FALSE])
    }
  }
  products
}

# The squared norm of the sum of one column of `products` for each row of `choices`, which has a
# column for each sum.
chosen_norms <- function(products, choices) {
  as.vector(by_batches(ncol(choices), function(sums) {
    chosen <- matrix(0, ncol(products), length(sums))
    chosen[cbind(as.vector(choices[, sums]), rep(seq_along(sums), each = nrow(choices)))] <- 1
    cbind(colSums((products %*% chosen)^2))
  }))
}

paired_blocks <- 32L

# The sum's squared norm as the rows are paired, and then under each of `resamples` new pairings.
# Rows are dealt in this `order` to blocks, and whole blocks are paired at random. That is a group
# of permutations, so a test by it is exact if the blocks come out even.
permuted_norms <- function(terms, order, resamples) {
  count <- min(paired_blocks, length(order))
  products <- 0
  for (batch in row_batches(length(order))) {
    # Block after block, so that each feature's fill a column apiece. Empty places hold zeros.
    places <- t(matrix(batch[seq_len(ceiling(length(batch) / count) * count)], count))
    empty <- which(is.na(places))
    dealt <- lapply(terms(order[replace(places, empty, 1L)]), function(values) {
      if (length(empty) > 0L) values[empty, ] <- 0
      `dim<-`(values, c(nrow(places), count * ncol(values)))
    })
    products <- products + crossprod(dealt[[1L]], dealt[[2L]])
  }
  dim(products) <- c(count, nrow(products) / count, count, ncol(products) / count)
  products <- matrix(aperm(products, c(2L, 4L, 1L, 3L)), ncol = count^2)
  partners <- cbind(seq_len(count), replicate(resamples, sample.int(count)))
  chosen_norms(products, seq_len(count) + count * (partners - 1L))
}

# The sum's squared norm after each rotation of the second factor's rows, from none upwards.
rotated_norms <- function(factors) {
  n <- nrow(factors[[1L]])
  size <- stats::nextn(2L * n)
  spectra <- lapply(factors, function(values) {
    stats::mvfft(rbind(values, matrix(0, size - n, ncol(values))))
  })
  Reduce(function(total, j) {
    lagged <- Re(stats::mvfft(Conj(spectra[[1L]][, j]) * spectra[[2L]], inverse = TRUE)) / size
    wrapped <- lagged[seq_len(n), , drop = FALSE] + lagged[size - n + seq_len(n), , drop = FALSE]
    total + rowSums(wrapped^2)
  }, seq_len(ncol(factors[[1L]])), 0)
}
