# Tuning for rows that are related, whether the user says so or their inputs show it.

# As choose_cme(), with the `part` and `problem` that it was made on. If the rows turn out to be in
# `groups`, it is made for new groups, and the choice for independent rows is kept as `familiar`.
choose_for_rows <- function(part, settings, needs_lambda = TRUE) {
  # Folds of related rows are formed in memory, so a stream's sample stands for it.
  if (is_related(part)) part[c("stream", "positions")] <- NULL
  problem <- cme_problem(part, settings)
  choice <- c(choose_cme(part, problem, settings, needs_lambda),
              list(part = part, problem = problem))
  looks <- settings$finds[["cluster"]] && !is_related(part) && !is.null(choice$path)
  groups <- if (looks) telling_groups(choice)
  if (is.null(groups)) {
    return(choice)
  }
  part$relations <- list(cluster = group_labels(part, groups), time = NULL)
  c(choose_for_rows(part, settings, needs_lambda), list(groups = groups, familiar = choice))
}

# The predictive distribution of such a choice. Its `groups` get their `count`; and, if a new row
# can be one of theirs, the `keys` that say so and the `familiar` distribution for it.
calibrate_choice <- function(choice, settings) {
  part <- choice$part
  groups <- choice[["groups"]]
  if (!is.null(groups)) {
    is_key <- is_first(part$relations$cluster)
    groups$count <- sum(is_key)
    if (groups$recurs) {
      groups$keys <- part$x$values[is_key, groups$columns, drop = FALSE]
      groups$familiar <- calibrate_choice(choice$familiar, settings)
    }
  }
  c(fit_predictive(part, choice, settings), list(groups = groups))
}

# Leaving out a whole group must raise the squared errors by this factor. Below it, 90% intervals
# still cover over 88%.
min_group_effect <- 1.1
max_group_rows <- 1500L
max_plain_groups <- 100L
# A few rows that share every input, and give each other away by this factor, are one measurement.
copy_effect <- 10
max_copies <- 10L
# Near rows of a smooth function without noise give each other away too, but are well predicted even
# so. Joint groups must also leave this share of the variance unexplained.
min_joint_effect <- c(factor = 2, error = 0.02)

# The grouping whose rows give each other away most, if any does; else NULL. It `recurs` if a new
# row may belong to one of its groups.
telling_groups <- function(choice) {
  rows <- choice$path$rows
  candidates <- if (!rows$is_table) candidate_groups(choice$part$x, choice$part$y)
  if (length(candidates) == 0L) {
    return(NULL)
  }
  targets <- choice$problem$targets()[[1L]]
  tuned <- choice$leading()
  neighbours <- lazily(neighbours_gain(choice$local_path, tuned, targets))
  effects <- vapply(candidates, function(groups) {
    labels <- group_labels(choice$part, groups)
    # Copies leave together already.
    clusters <- unname(split(seq_along(labels), labels)[
      as.character(unique(labels[rows$group != labels]))
    ])
    effect <- group_effect(tuned, targets, clusters, choice$problem$ranking(),
                           local_additions(choice, neighbours, labels, length(clusters)))
    if (isTRUE(groups$joint) && !all(effect > log(min_joint_effect))) -Inf else effect[["factor"]]
  }, 0)
  if (max(effects) <= log(min_group_effect)) {
    return(NULL)
  }
  groups <- candidates[[which.max(effects)]]
  x <- choice$part$x
  is_copy <- length(groups$columns) == ncol(x$values) && max(effects) > log(copy_effect) &&
    rows$count <= max_copies * sum(is_first(group_labels(choice$part, groups)))
  c(groups, list(recurs = groups$radius == 0 && !is_copy))
}

# Few groups are plain to the factor. Neighbours in them are alike for other reasons.
local_additions <- function(choice, neighbours, labels, count) {
  if (is.null(choice[["local_path"]]) || count <= max_plain_groups) {
    return(function(rows, apart) 0)
  }
  function(rows, apart) neighbours()(rows, if (apart) labels)
}

# The function that gives what their neighbours add to the predictions of some training `rows`; with
# `labels`, only those in other groups.
neighbours_gain <- function(path, tuned, targets) {
  local <- path$local
  all <- held_rows(path$design)
  residuals <- targets(all) - evaluate_expansion(tuned$expansion, design_points(path$design, all))
  sums <- point_sums(local, path$design$weights, residuals)
  function(rows, labels) {
    if (is.null(labels)) {
      return(krige(some_neighbours(path$near, rows), sums, residuals[rows, , drop = FALSE]))
    }
    local$labels <- labels[match(seq_along(local$counts), local$point)]
    krige(local_neighbours(local, design_points(path$design, rows), labels = labels[rows]), sums)
  }
}

# Over some of the `clusters`: the mean log of that `factor`, less two standard errors and spread
# over all rows, and the median log `error`. The rows' `ranking` chooses those, so that their order
# does not matter. `local(rows, apart)` is what neighbours add.
group_effect <- function(tuned, targets, clusters, ranking, local) {
  if (length(clusters) < min_groups) {
    return(c(factor = -Inf, error = -Inf))
  }
  share <- sum(lengths(clusters)) / length(ranking)
  sizes <- order(ranking)
  regression <- tuned$regression
  design <- regression$design
  wanted <- clamp(max_group_rows %/% mean(lengths(clusters)), c(2L * min_groups, 200L))
  clusters <- clusters[rows_by_size(vapply(clusters, function(own) min(sizes[own]), 0), wanted)]
  # Some rows of a large cluster stand for it.
  taken <- lapply(clusters, function(own) own[spread_rows(length(own), 200L)])
  rows <- unlist(taken)
  weights <- design$weights
  weights[rows] <- weights[rows] * rep(lengths(clusters) / lengths(taken), lengths(taken))
  own <- targets(rows) - evaluate_expansion(tuned$expansion, design_points(design, rows))
  residuals <- matrix(0, length(weights), ncol(own))
  residuals[rows, ] <- own
  log_errors <- function(values) {
    log(rowsum(rowSums(values^2), rep(seq_along(taken), lengths(taken))) + 1e-30)
  }
  together <- cluster_residuals(regression, residuals, taken, weights)[rows, , drop = FALSE] -
    local(rows, TRUE)
  alone <- own / pmax(1 - leverages(regression, rows), 1e-9) - local(rows, FALSE)
  factors <- log_errors(together) - log_errors(alone)
  c(factor = share * (mean(factors) - 2 * stats::sd(factors) / sqrt(length(factors))),
    error = stats::median(log_errors(together) - log(lengths(taken))))
}

# The clusters of the rows that a fit holds, declared or found; or NULL.
fit_clusters <- function(fit, model = fit[["predictive"]]) {
  fit$relations$cluster %||% optional(function(groups) group_labels(held_part(fit), groups),
                                      model[["groups"]])
}

# What in a row's inputs can show that its declared cluster or time is a known one: whether a factor
# `names_cluster`, and the `ends` of the inputs that are `clocks`.
known_signs <- function(part) {
  cluster <- part$relations$cluster
  is_cluster <- function(j) {
    identical(match(cluster, cluster), row_labels(part$x$values[, j, drop = FALSE]))
  }
  clocks <- optional(clock_columns, part$relations$time, part$x)
  list(names_cluster = !is.null(cluster) &&
         any(vapply(which(is_factor_column(part$x$columns)), is_cluster, NA)),
       clocks = clocks, ends = vapply(clocks, function(j) range(part$x$values[, j]), numeric(2L)))
}
