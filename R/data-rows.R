# How training rows belong together, which decides what may be held out or resampled apart:
#   count       their number
#   weights     one for each row, summing to 1; NULL where only blocks are wanted
#   group       for each row, the first of its duplicates
#   left_out    the weight that leaves a fit with each row
#   is_table    are the rows cells of a table of counts?
#   dependence  over how many consecutive rows values are dependent
# Rows that have clusters or times, as from related_rows(), also have
#   cluster        for each row, a label of those that leave with it in a closed form
#   folds          each row's `label`, which folds each one `trains` on, and which are `scored`
#   design_effect  how many rows are worth one independent observation
new_rows <- function(weights = NULL, count = length(weights), group = seq_along(weights),
                     left_out = weights, is_table = FALSE, dependence = 0, cluster = NULL,
                     folds = NULL, design_effect = 1) {
  structure(list(count = count, weights = weights, group = group, left_out = left_out,
                 is_table = is_table, dependence = dependence, cluster = cluster, folds = folds,
                 design_effect = design_effect), class = "kembed_rows")
}

# Some of the rows, which then have all the weight.
some_rows <- function(rows, taken) {
  total <- sum(rows$weights[taken])
  folds <- rows$folds
  if (!is.null(folds)) {
    used <- sort(unique(folds$label[taken]))
    folds <- list(label = match(folds$label[taken], used), scored = folds$scored[used],
                  trains = folds$trains[used, used, drop = FALSE])
  }
  new_rows(rows$weights[taken] / total, left_out = rows$left_out[taken] / total,
           cluster = rows$cluster[taken], folds = folds, design_effect = rows$design_effect)
}

# The number of independent observations of equal weight that would be as informative.
effective_count <- function(rows) {
  1 / sum(rows$weights * rows$left_out) / rows$design_effect
}

fold_count <- 5L

# A list of folds. Blocks are dealt out in turn, so that every fold visits every part of the data,
# and are long beside the dependence. Duplicates go with the first of them.
row_folds <- function(rows) {
  position <- cumsum(is_first(rows$group))[rows$group]
  Filter(length, folds_at(position, max(position), rows$dependence))
}

folds_at <- function(positions, n, dependence) {
  rounds <- min(max(n %/% (4 * dependence * fold_count), 1), 5)
  fold <- equal_blocks(n, rounds * fold_count, positions) %% fold_count
  lapply(seq_len(fold_count) - 1L, function(label) which(fold == label))
}

# Blocks for resampling grow as the cube root of the count, the rate that is best for a variance,
# and are long beside the dependence.
block_count <- function(rows, fewest, most) {
  as.integer(clamp(rows$count %/% max(rows$count^(1 / 3), 4 * rows$dependence), c(fewest, most)))
}

# The share of a statistic's variance that neighbouring blocks have in common, and resamples miss.
missed_variance <- function(rows, blocks) {
  min(rows$dependence * blocks / rows$count, 1) / 2
}

# Folds that keep each `group` together, and spread each class evenly. Ranking the rows by their
# response `y` and their `sizes` makes their order irrelevant.
random_folds <- function(y, sizes, group, count = fold_count) {
  unname(split(seq_along(group), deal_groups(y, sizes, group, count)))
}

deal_groups <- function(y, sizes, group, count) {
  ranked <- order(y$values[, 1L], sizes)
  ranked <- ranked[!duplicated(group[ranked])]
  strata <- y$values[ranked, 1L] * is_factor_column(y$columns)[1L]
  dealt <- ranked[order(strata, uniforms(length(ranked), 2L))]
  match(group, group[dealt]) %% count
}
