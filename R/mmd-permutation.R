# Permutation statistics of mmd_test(). Each function here returns the `statistics` and `tolerances`
# that combine_kernels() takes, and the `method`.

max_all_pairs <- 16000L

permute_groups <- function(pooled, ladder, resamples) {
  n <- length(pooled$groups)
  line <- if (length(ladder$weights) == 1L) as_line(ladder$kernels[[1L]], pooled)
  # The sets of a line take a bit for each row, group and resample.
  bits <- as.double(n) * max(pooled$groups) * resamples
  if (!is.null(line) && (n <= max_all_pairs || bits <= 2.1e9)) {
    return(permute_line(line, pooled$groups, resamples))
  }
  if (n > max_all_pairs) {
    return(permute_bundles(pooled, ladder$kernels, resamples))
  }
  c(permute_spaces(ladder_spaces(ladder, pooled), pooled$groups, resamples),
    list(method = "permutations"))
}

# Of two groups only the first is drawn, since the second's sum follows from it.
draw_relabellings <- function(groups, stored, resamples) {
  check_memory(length(groups) / 32 * stored * (resamples + 16), "Permuting the groups",
               "Lower `n_resamples`")
  .Call(C_relabellings, groups, stored, resamples + 1L, draw_seed())
}

# With more than two groups, their rows lie together and in order.
permute_spaces <- function(spaces, groups, resamples) {
  sizes <- as.double(tabulate(groups))
  # Drawing the smaller of two groups keeps the sums small, and so their rounding.
  if (length(sizes) == 2L && sizes[1L] > sizes[2L]) {
    return(permute_spaces(spaces, 3L - groups, resamples))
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
  statistics <- vapply(spaces, function(space) {
    totals <- as.vector(kernel_product(space$program, space$points, space$points, rep(1, n))) -
      .Call(C_gram_diagonal, space$program, space$points)
    own <- if (is_pair) -totals * (sizes[1L] - 1) / (n - 2) else numeric(n)
    sums <- if (is_many) {
      .Call(C_shuffled_group_sums, space$program, space$points, sizes, resamples + 1L, sets)
    } else {
      .Call(C_kernel_subset_sums, space$program, space$points, own, sets)
    }
    # The second group's pairs are all pairs, less the first group's rows' totals, plus its pairs.
    within <- if (is_pair) {
      sums * sum(1 / (sizes - 1)) + sum(totals) / 2 / (sizes[2L] - 1)
    } else {
      within_groups(sums, sizes)
    }
    group_statistic(within, sum(totals) / 2, sizes)
  }, numeric(resamples + 1L))
  list(statistics = statistics, tolerances = rounding_of(vapply(spaces, `[[`, 0, "size"), sizes))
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
