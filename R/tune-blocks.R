# The blocks of rows on which the descent scores a kernel, and that score.

# Up to this many rows, all of them choose the kernel.
all_tuning_rows <- 1000L
# On the development sets of bench/boosting.R, more rows than these or larger blocks gain under 1%.
max_tuning_rows <- 4096L
block_rows <- c(256L, 500L)

# As how many independent rows these count. An input that is constant within clusters is known from
# the clusters alone. For one that varies, the count is taken half way to that of the rows.
telling_rows <- function(x, rows) {
  if (is.null(rows$cluster)) {
    return(Inf)
  }
  is_shared <- colSums(x$values != x$values[match(rows$cluster, rows$cluster), , drop = FALSE]) == 0
  rows$count / rows$design_effect^((1 + mean(is_shared)) / 2)
}

ranked_observations <- function(problem) {
  ranking <- problem$ranking()
  ranking[is_first(problem$rows()$group)[ranking]]
}

# Disjoint subsamples, each evenly spread from the centre of the data outwards. Copies of a row
# count once, with their joint weight.
tuning_subsamples <- function(problem) {
  distinct <- ranked_observations(problem)
  n <- length(distinct)
  # The descent can only leave out whole rows, which says nothing about a table.
  if (n < 8L || problem$rows()$is_table) {
    return(list())
  }
  used <- min(n, clamp(25 * sqrt(n), c(all_tuning_rows, max_tuning_rows)))
  # The work for each row is the square of a block's size, so few rows can afford large blocks. Two
  # threads share an even number.
  size <- clamp(block_rows[2L] * all_tuning_rows / used, block_rows)
  count <- if (used <= size) 1L else 2L * ceiling(used / size / 2)
  distinct <- distinct[rows_by_size(seq_len(n), floor(used))]
  subsamples <- unname(split(distinct, seq_along(distinct) %% count))
  cluster <- problem$rows()$cluster
  if (is.null(cluster)) {
    return(subsamples)
  }
  subsamples <- Filter(function(rows) length(unique(cluster[rows])) > 2L, subsamples)
  lapply(subsamples, function(rows) rows[order(cluster[rows])])
}

# The objective of a descent: the log held-out risks of some `groups` of targets in each of these
# `subsamples` of the `rows`, on the scale of a log likelihood of `count` rows. Each group has a
# ridge of its own, unless `lambda` is given. A risk below the `floor` is no better. Its
# `score(program, ridges)` has a column for each block, as in src/block_risks.h. NULL if no target
# varies.
block_objective <- function(x, subsamples, groups, rows, settings, floor = 1e-14) {
  weights <- rows$left_out / mean(rows$left_out[unlist(subsamples)])
  # A distance that overflows has no slope.
  limits <- column_limits(rows_of(x, unlist(subsamples)), deviations = 1e100)
  new_block <- function(own, wanted, share = 1) {
    terms <- lapply(wanted, function(group) {
      list(targets = groups[[group]](own), group = group, weights = weights[own],
           ridge = clamp(1 / weights[own], c(1e-2, 1e12)), center = settings$center,
           lasts = which(!duplicated(rows$cluster[own], fromLast = TRUE)),
           floor = floor * sum(weights[own]), share = share * sum(weights[own]))
    })
    list(x = clip_numeric_columns(rows_of(x, own), limits)$values, terms = Filter(function(term) {
      any(shift_columns(term$targets, -term$targets[1L, ]) != 0)
    }, terms))
  }
  # Later groups are noisier than the first, and half of a large block shows them as well.
  blocks <- if (length(groups) > 1L && length(subsamples) > 1L && is.null(rows$cluster)) {
    halves <- lapply(subsamples, function(own) own[c(TRUE, FALSE)])
    c(lapply(subsamples, new_block, 1L), lapply(halves, new_block, seq_along(groups)[-1L], 2))
  } else {
    lapply(subsamples, new_block, seq_along(groups))
  }
  blocks <- Filter(function(block) length(block$terms) > 0L, blocks)
  if (length(blocks) == 0L) {
    return(NULL)
  }
  used <- weights[unlist(subsamples)]
  count <- min(sum(used)^2 / sum(used^2), telling_rows(x, rows))
  total <- sum(unlist(lapply(blocks, function(block) lapply(block$terms, `[[`, "share"))))
  blocks <- lapply(blocks, function(block) {
    block$terms <- lapply(block$terms, function(term) {
      replace(term, "share", term$share * count / (2 * total))
    })
    block
  })
  scratch <- block_scratch(max(lengths(subsamples)), length(blocks))
  list(
    count = count, groups = length(groups), blocks = blocks, subsamples = length(subsamples),
    fixed_ridge = optional(`/`, settings$lambda, mean(rows$left_out[unlist(subsamples)])),
    score = function(program, ridges, with_metrics = FALSE) {
      .Call(C_block_risks, program, blocks, ridges, scratch, with_metrics)
    }
  )
}

# Work space that the C code overwrites at every step; see src/block_risks.h.
block_scratch <- function(rows, blocks) {
  matrix(0, (rows + 64)^2, 8L * min(kembed_threads(), blocks))
}
