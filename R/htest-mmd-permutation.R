# Permutation statistics of mmd_test(). Each function here returns the `statistics` and `tolerances`
# that combine_kernels() takes, and the `method`.

max_all_pairs <- 16000L

permute_groups <- function(pooled, collection, resamples) {
  n <- length(pooled$groups)
  line <- if (length(collection$weights) == 1L) as_line(collection$kernels[[1L]], pooled)
  # The sets of a line take a bit for each row, group and resample.
  bits <- as.double(n) * max(pooled$groups) * resamples
  if (!is.null(line) && (n <= max_all_pairs || bits <= 2.1e9)) {
    return(permute_line(line, pooled$groups, resamples))
  }
  if (n > max_all_pairs) {
    return(permute_blocks(pooled, collection$kernels, resamples))
  }
  c(permute_geometries(collection_geometries(collection, pooled), pooled$groups, resamples),
    list(method = "permutations"))
}

# Of two groups only the first is drawn, since the second's sum follows from it.
draw_relabellings <- function(groups, stored, resamples) {
  check_memory(length(groups) / 32 * stored * (resamples + 16), "Permuting the groups",
               "Lower `n_resamples`")
  .Call(C_relabellings, groups, stored, resamples + 1L, draw_seed())
}

# With more than two groups, their rows lie together and in order.
permute_geometries <- function(geometries, groups, resamples) {
  sizes <- as.double(tabulate(groups))
  # Drawing the smaller of two groups keeps the sums small, and so their rounding.
  if (length(sizes) == 2L && sizes[1L] > sizes[2L]) {
    return(permute_geometries(geometries, 3L - groups, resamples))
  }
  n <- sum(sizes)
  is_pair <- length(sizes) == 2L
  # Look-up tables pass over all pairs once for each group. With many, their own pairs are fewer.
  is_many <- 60 * sum(sizes^2) + 3000 * n < length(sizes) * n^2 && length(sizes) > 8L
  sets <- if (is_many) {
    draw_seed()
  } else {
    draw_relabellings(groups, length(sizes) - is_pair, resamples)
  }
  statistics <- vapply(geometries, function(geometry) {
    totals <- as.vector(kernel_product(geometry$program, geometry$points, geometry$points,
                                       rep(1, n))) -
      .Call(C_gram_diagonal, geometry$program, geometry$points)
    own <- if (is_pair) -totals * (sizes[1L] - 1) / (n - 2) else numeric(n)
    sums <- if (is_many) {
      .Call(C_shuffled_group_sums, geometry$program, geometry$points, sizes, resamples + 1L, sets)
    } else {
      .Call(C_kernel_subset_sums, geometry$program, geometry$points, own, sets)
    }
    # The second group's pairs are all pairs, less the first group's rows' totals, plus its pairs.
    within <- if (is_pair) {
      sums * sum(1 / (sizes - 1)) + sum(totals) / 2 / (sizes[2L] - 1)
    } else {
      within_groups(sums, sizes)
    }
    group_statistic(within, sum(totals) / 2, sizes)
  }, numeric(resamples + 1L))
  list(statistics = statistics,
       tolerances = rounding_of(vapply(geometries, `[[`, 0, "size"), sizes))
}

# `sums` holds each group's sum over its pairs, for one relabelling after another.
within_groups <- function(sums, sizes) {
  colSums(matrix(sums, length(sizes)) / (sizes - 1))
}

# An analysis of variance on the mean kernel values within groups. It is the weighted mean of the
# unbiased squared MMD over the pairs of groups.
group_statistic <- function(within, total, sizes) {
  n <- sum(sizes)
  4 * (within * (n - 1) - total) / (n^2 - sum(sizes^2))
}

# A group that is a small share of the rows magnifies the rounding of the others' sums.
rounding_of <- function(kernel_sizes, sizes) {
  kernel_sizes * tie_share * sum(sizes)^2 / (sum(sizes)^2 - sum(sizes^2)) / 4
}

# The `order` of the rows and the kernel's `decay` between neighbours, if it is exp(-|x - y| / h).
as_line <- function(kernel, pooled) {
  program <- compile_kernel(kernel, pooled$columns)
  step <- program[[1L]]
  is_one_number <- length(program) == 1L &&
    identical(unname(step$kind), coordinate_kinds[["value"]])
  if (!is_one_number || !step$profile %in% c("decay", "matern_12")) {
    return(NULL)
  }
  values <- pooled$values[, step$column]
  sorted <- order(values)
  list(order = sorted, decay = c(0, exp(-diff(values[sorted]) * step$weight)))
}

permute_line <- function(line, groups, resamples) {
  sizes <- as.double(tabulate(groups))
  sums <- .Call(C_decay_subset_sums, line$decay,
                draw_relabellings(groups[line$order], length(sizes), resamples))
  total <- .Call(C_decay_subset_sums, line$decay,
                 .Call(C_relabellings, rep(1L, length(groups)), 1L, 1L, 0L))
  list(statistics = cbind(group_statistic(within_groups(sums, sizes), total, sizes)),
       tolerances = rounding_of(10, sizes), method = "permutations")
}

# The near-linear form of mmd_test().

max_permuted_blocks <- 2048L

# Blocks of one size are exchangeable if rows are, so permuting them is exact too. Their mean
# features give the statistic of all their rows.
permute_blocks <- function(pooled, kernels, resamples) {
  sizes <- tabulate(pooled$groups)
  size <- max(min(ceiling(sum(sizes) / max_permuted_blocks),
                  min(sizes) %/% max(128L %/% length(sizes), 4L)), 1L)
  counts <- pmin(sizes %/% size, max_permuted_blocks)
  draw <- function(before, available, count) before + sample.int(available, count * size)
  rows <- unlist(Map(draw, cumsum(sizes) - sizes, sizes, counts))
  used <- rows_of(pooled, rows)
  geometries <- if (size == 1L) {
    lapply(kernels, new_geometry, used, center = TRUE)
  } else {
    features <- block_features(used, rep(seq_len(sum(counts)), each = size), kernels)
    lapply(lapply(features, numeric_sample), new_geometry, kernel = kernel_linear(), center = TRUE)
  }
  c(permute_geometries(geometries, rep(seq_along(sizes), counts), resamples),
    list(method = paste("near-linear: permutations of",
                        if (size == 1L) "a subsample" else "blocks"),
         parameter = c(`rows used` = length(rows))))
}

# For each kernel, the mean features of each block of rows. Pivots come from rows drawn without
# regard to the groups, and are as many as a fixed budget of kernel values allows.
block_features <- function(sample, blocks, kernels) {
  n <- length(blocks)
  count <- blocks[n]
  candidates <- rows_of(sample, sample.int(n, min(n, 2048L)))
  max_pivots <- 128L * as.integer(min(max(1.5e9 / (128 * n * length(kernels)), 1), 4))
  lapply(kernels, function(kernel) {
    geometry <- new_geometry(kernel, candidates, center = TRUE)
    nystrom <- low_rank_nystrom(geometry, 1e-6 * geometry$size, max_pivots, test_control())
    if (length(nystrom$rows) == 0L) {
      return(matrix(0, count, 1L))
    }
    sums <- .Call(C_block_sums, geometry$program, nystrom$points, sample$values, blocks, count)
    t(backsolve(nystrom$upper, sums, transpose = TRUE)) / tabulate(blocks)
  })
}
