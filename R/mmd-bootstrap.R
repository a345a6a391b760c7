# The dependent wild bootstrap of mmd_test(), whose multipliers are signs that stay fixed over
# blocks of time. So it needs only the mean kernel value between each two blocks.

min_blocks <- 6L
max_blocks <- 256L

bootstrap_groups <- function(pooled, ladder, settings) {
  sizes <- tabulate(pooled$groups)
  if (min(sizes) < 2L * min_blocks) {
    abort("A time series needs {2L * min_blocks} rows or more, and one has {min(sizes)}. If its",
          "rows are independent, set {.code dependent = FALSE}.")
  }
  memory <- vapply(split(seq_along(pooled$groups), pooled$groups), function(rows) {
    series_memory(rows_of(pooled, rows))
  }, 0)
  counts <- block_counts(sizes, max(memory), settings$block_length)
  blocks <- unlist(Map(function(size, count, before) before + equal_blocks(size, count), sizes,
                       counts, cumsum(counts) - counts))
  weights <- far_pair_weights(rep(seq_along(sizes), counts), tabulate(blocks))
  # What neighbouring blocks share is missing from the resamples' spread. Half of it is missing
  # from the statistic too, which leaves out their pairs.
  missed <- stats::weighted.mean(pmin(memory * counts / sizes, 1) / 2, 1 / sizes)
  seed <- draw_seed()
  grams <- block_grams(pooled, blocks, ladder)
  statistics <- vapply(centre_far_pairs(grams, weights != 0), function(centred) {
    form <- weights * centred
    c(sum(form),
      sign_forms(form, settings$resamples, seed) * attr(centred, "widening") / (1 - missed))
  }, numeric(settings$resamples + 1L))
  list(statistics = statistics,
       tolerances = 10 * tie_share * vapply(grams, function(gram) max(abs(gram)), 0),
       method = paste0(if (length(blocks) > max_all_pairs) "near-linear ",
                       "dependent wild bootstrap"),
       parameter = c(`block length` = round(length(blocks) / sum(counts))))
}

block_counts <- function(sizes, memory, block_length) {
  if (is.null(block_length)) {
    return(as.integer(pmin(pmax(sizes %/% max(4 * memory, sizes^(1 / 3)), min_blocks),
                           max(max_blocks %/% length(sizes), min_blocks))))
  }
  counts <- sizes %/% block_length
  if (min(counts) < 4L || sum(counts) > max_bundles) {
    abort("{.arg block_length} must leave each series 4 blocks or more, and all of them",
          "{max_bundles} at most.")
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

block_grams <- function(pooled, blocks, ladder) {
  if (length(blocks) > max_all_pairs) {
    return(lapply(bundle_features(pooled, blocks, ladder$kernels), tcrossprod))
  }
  lengths <- tabulate(blocks)
  lapply(ladder_spaces(ladder, pooled), function(space) {
    sums <- .Call(C_bundle_sums, space$program, space$points, space$points, blocks, length(lengths))
    rowsum(sums, blocks) / outer(lengths, lengths)
  })
}

# Takes out the least-squares fit a[i] + a[j] on the `far` pairs, which is the pooled mean embedding
# as the null has it. `widening` makes up for the degrees of freedom that this uses.
centre_far_pairs <- function(grams, far) {
  effects <- solve(far + diag(rowSums(far)),
                   vapply(grams, function(gram) rowSums(gram * far), numeric(nrow(far))))
  pairs <- sum(far) / 2
  Map(function(gram, own) {
    structure(gram - own - down_columns(own, gram), widening = sqrt(pairs / (pairs - nrow(far))))
  }, grams, split(effects, col(effects)))
}
