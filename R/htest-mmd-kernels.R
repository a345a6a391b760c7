# The several kernels of a default mmd_test(), and how their statistics become one.

gaussian_widths <- 2 / 3^(0:4)
gaussian_weights <- c(0.55, 0.29, 0.05, 0.03, 0.01)

# The `kernels` on the rows, any `scores` of the rows that get a linear kernel each, and the `names`
# and `weights` of both in that order. They depend on the pooled rows, and never on the groups.
kernel_collection <- function(kernel, pooled) {
  n <- nrow(pooled$values)
  is_small <- n <= max_all_pairs
  if (!is_small) {
    # With each column's extremes, so that one which seldom varies does not pass for constant.
    extremes <- vapply(seq_len(ncol(pooled$values)), function(j) {
      column <- pooled$values[, j]
      c(which.min(column), which.max(column))
    }, integer(2L))
    pooled <- rows_of(pooled,
                      c(extremes, sample.int(n, max_all_pairs, useHash = n > 2L * max_all_pairs)))
  }
  if (!is.null(kernel) || is_one_factor(pooled$columns)) {
    kernel <- resolve_on(kernel %||% kernel_delta(), pooled)
    return(list(kernels = list(kernel), names = format(kernel), weights = 1))
  }
  start <- resolve_on(kernel_gaussian(), pooled)
  kernels <- lapply(gaussian_widths, function(width) scale_bandwidths(start, 1L, list(width)))
  sizes <- column_spreads(pooled)$sizes
  rows <- pooled$values[rows_by_size(sizes, 256L), , drop = FALSE]
  # The mean kernel value between rows that differ. Where it vanishes, a kernel sees only ties.
  closeness <- vapply(kernels, function(kernel) {
    entries <- .Call(C_gram, compile_kernel(kernel, pooled$columns), rows, NULL)
    mean(entries * (entries < 1))
  }, 0)
  used <- seq(1L + is_small, max(2L, sum(cumsum(n * closeness < 0.5) == 0L)))
  list(kernels = kernels[used], scores = if (is_small) rank_scores(pooled),
       names = c(paste("Gaussian x", format_number(gaussian_widths[used], 2L)),
                 if (is_small) c("location", "spread")),
       weights = c(gaussian_weights[used], if (is_small) c(gaussian_weights[1L], 0.07)))
}

# Shifts and changes of scale are the common alternatives. These two find them so much sooner than a
# Gaussian kernel that they pay for the narrow ones.
rank_scores <- function(pooled) {
  values <- normal_scores(one_hot(varying_columns(pooled)))
  list(numeric_sample(values), numeric_sample(cbind(rowSums(abs(values)))))
}

collection_geometries <- function(collection, pooled) {
  c(lapply(collection$kernels, new_geometry, pooled, center = TRUE),
    lapply(collection$scores, new_geometry, kernel = kernel_linear(), center = TRUE))
}

# `resampled` has `statistics`, with a row for the data and each resample and a column for each
# kernel, and their `tolerances`. Each row is treated alike, which keeps a permutation test exact.
combine_kernels <- function(resampled, collection) {
  statistics <- resampled$statistics
  count <- ncol(statistics)
  p_values <- vapply(seq_len(count), function(j) {
    p_value(statistics[, j], resampled$tolerances[j])
  }, 0)
  components <- list2DF(list(kernel = collection$names, statistic = statistics[1L, ],
                             p.value = p_values))
  if (count == 1L) {
    return(list(values = statistics[, 1L], tolerance = resampled$tolerances, name = "squared MMD",
                components = components, best = 1L))
  }
  # An exponential tail through two quantiles goes on past the last resample, as ranks would not.
  knots <- column_quantiles(statistics, c(0.8, 0.95))
  slopes <- knots[2L, ] - knots[1L, ]
  slopes <- ifelse(slopes > 1e3 * resampled$tolerances, slopes, apply(statistics, 2L, stats::sd))
  rates <- ifelse(slopes > 1e3 * resampled$tolerances, log(4) / slopes, 0)
  weights <- collection$weights
  evidence <- shift_columns(scale_columns(shift_columns(statistics, -knots[1L, ]), rates),
                            log(5 * weights / sum(weights)))
  top <- max.col(evidence, "first")
  largest <- evidence[cbind(seq_along(top), top)]
  list(values = largest + log(rowSums(exp(evidence - largest))),
       tolerance = max(rates * resampled$tolerances) + 1e-12,
       name = "combined evidence", components = components,
       best = which.max(evidence[1L, seq_along(collection$kernels)]))
}
