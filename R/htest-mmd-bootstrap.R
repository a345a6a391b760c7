# The dependent wild bootstrap of mmd_test(), whose multipliers are signs that stay fixed over
# blocks of time. So it needs only the mean kernel value between each two blocks.

min_blocks <- 6L

bootstrap_groups <- function(pooled, collection, settings) {
  sizes <- tabulate(pooled$groups)
  if (min(sizes) < 2L * min_blocks) {
    abort("A time series needs {2L * min_blocks} rows or more, and one has {min(sizes)}. If its",
          "rows are independent, set {.code dependent = FALSE}.")
  }
  series <- lapply(split(seq_along(pooled$groups), pooled$groups), function(rows) {
    new_rows(count = length(rows), dependence = autocorrelation_time(rows_of(pooled, rows)))
  })
  counts <- block_counts(series, sizes, settings$block_length)
  blocks <- unlist(Map(function(size, count, before) before + equal_blocks(size, count), sizes,
                       counts, cumsum(counts) - counts))
  weights <- far_pair_weights(rep(seq_along(sizes), counts), tabulate(blocks))
  missed <- stats::weighted.mean(mapply(missed_variance, series, counts), 1 / sizes)
  seed <- draw_seed()
  grams <- block_grams(pooled, blocks, collection)
  statistics <- vapply(centre_far_pairs(grams, weights != 0), function(centred) {
    form <- weights * centred
    c(sum(form),
      sign_forms(form, settings$resamples, seed) * attr(centred, "inflation") / (1 - missed))
  }, numeric(settings$resamples + 1L))
  list(statistics = statistics,
       tolerances = 10 * tie_share * vapply(grams, function(gram) max(abs(gram)), 0),
       method = paste0(if (length(blocks) > max_all_pairs) "near-linear ",
                       "dependent wild bootstrap"),
       parameter = c(`block length` = round(length(blocks) / sum(counts))))
}

block_counts <- function(series, sizes, block_length) {
  if (is.null(block_length)) {
    longest <- max(vapply(series, `[[`, 0, "dependence"))
    return(vapply(sizes, function(size) {
      block_count(new_rows(count = size, dependence = longest), min_blocks,
                  max(max_sign_blocks %/% length(sizes), min_blocks))
    }, 0L))
  }
  counts <- sizes %/% block_length
  if (min(counts) < 4L || sum(counts) > max_permuted_blocks) {
    abort("{.arg block_length} must leave each series 4 blocks or more, and all of them",
          "{max_permuted_blocks} at most.")
  }
  counts
}

# The weights of the analysis of variance, on the pairs of blocks that are not neighbours. For two
# groups they sum to 1 within each and to -2 between, as in the squared MMD.
far_pair_weights <- function(groups, lengths) {
  sizes <- as.vector(rowsum(as.double(lengths), groups))
  same <- outer(groups, groups, `==`)
  mass <- outer(lengths, lengths) * !(same & abs(row(same) - col(same)) <= 1L)
  within <- as.vector(rowsum(rowSums(mass * same), groups))
  shares <- ifelse(same, (sizes * (sum(sizes) - sizes) / within)[groups], -1)
  2 * mass * shares / (sum(sizes)^2 - sum(sizes^2))
}

block_grams <- function(pooled, blocks, collection) {
  if (length(blocks) > max_all_pairs) {
    return(lapply(block_features(pooled, blocks, collection$kernels), tcrossprod))
  }
  lengths <- tabulate(blocks)
  lapply(collection_geometries(collection, pooled), function(geometry) {
    sums <- .Call(C_block_sums, geometry$program, geometry$points, geometry$points, blocks,
                  length(lengths))
    rowsum(sums, blocks) / outer(lengths, lengths)
  })
}

# Takes out the least-squares fit a[i] + a[j] on the `far` pairs, which is the pooled mean embedding
# as the null has it. `inflation` makes up for the degrees of freedom that this uses.
centre_far_pairs <- function(grams, far) {
  effects <- solve(far + diag(rowSums(far)),
                   vapply(grams, function(gram) rowSums(gram * far), numeric(nrow(far))))
  pairs <- sum(far) / 2
  Map(function(gram, own) {
    structure(gram - own - down_columns(own, gram), inflation = sqrt(pairs / (pairs - nrow(far))))
  }, grams, split(effects, col(effects)))
}
