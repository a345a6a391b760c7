# The near-linear form of mmd_test().

max_bundles <- 2048L

# Bundles of one size are exchangeable if rows are, so permuting them is exact too. Their mean
# features give the statistic of all their rows.
permute_bundles <- function(pooled, kernels, resamples) {
  sizes <- tabulate(pooled$groups)
  size <- max(min(ceiling(sum(sizes) / max_bundles),
                  min(sizes) %/% max(128L %/% length(sizes), 4L)), 1L)
  counts <- pmin(sizes %/% size, max_bundles)
  draw <- function(before, available, count) before + sample.int(available, count * size)
  rows <- unlist(Map(draw, cumsum(sizes) - sizes, sizes, counts))
  used <- rows_of(pooled, rows)
  spaces <- if (size == 1L) {
    lapply(kernels, new_space, used, center = TRUE)
  } else {
    features <- bundle_features(used, rep(seq_len(sum(counts)), each = size), kernels)
    lapply(lapply(features, numeric_sample), new_space, kernel = kernel_linear(), center = TRUE)
  }
  c(permute_spaces(spaces, rep(seq_along(sizes), counts), resamples),
    list(method = paste("near-linear: permutations of",
                        if (size == 1L) "a subsample" else "bundles"),
         parameter = c(`rows used` = length(rows))))
}

# For each kernel, the mean features of each bundle of rows. Pivots come from rows drawn without
# regard to the groups, and are as many as a fixed budget of kernel values allows.
bundle_features <- function(sample, bundles, kernels) {
  n <- length(bundles)
  count <- bundles[n]
  candidates <- rows_of(sample, sample.int(n, min(n, 2048L)))
  max_pivots <- 128L * as.integer(min(max(1.5e9 / (128 * n * length(kernels)), 1), 4))
  lapply(kernels, function(kernel) {
    space <- new_space(kernel, candidates, center = TRUE)
    basis <- low_rank_basis(space, 1e-6 * space$size, max_pivots, test_control())
    if (length(basis$rows) == 0L) {
      return(matrix(0, count, 1L))
    }
    sums <- .Call(C_bundle_sums, space$program, basis$points, sample$values, bundles, count)
    t(backsolve(basis$upper, sums, transpose = TRUE)) / tabulate(bundles)
  })
}
