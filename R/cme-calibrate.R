# The predictive distributions of a cme(): a list of their `path`, as from path_summary(), and the
# `distributions` of the response's columns, with the `scored` rows and their `weights`.

has_distributions <- function(fit) {
  has_numeric_response(fit) || is_one_factor(fit$y$columns)
}

# Leave-one-out errors understate new ones by about the number of tuned parameters over that of the
# rows. In bench/calibration.R, that allowance stops being enough near these shares, and past them
# all the tuning is cross-validated.
max_optimism <- 0.05
max_class_optimism <- 0.02
# With fewer, the rows are so few that folds add more noise than they remove bias.
min_nested_bandwidths <- 10
nested_rows <- 15:2000
# The whole fit differs from those of the folds by about this many parameters, in the same
# benchmark.
fold_parameters <- 3

# `choice` is as from choose_cme(), with a path.
fit_predictive <- function(part, choice, settings) {
  rows <- fine_path(choice)$rows
  supports <- response_supports(part, rows)
  built <- build_distributions(part, choice, supports, settings)
  count <- effective_count(rows)
  scored_count <- count * mean(rows$folds$scored %||% 1)
  optimism <- choice$determined / count
  if (!is.null(part[["relations"]]$time)) {
    # Bandwidths were not tuned to forecast. But few forecasts are independent, and Student's 95%
    # quantile exceeds the normal one by about one over their number.
    optimism <- optimism / rows$design_effect + 1 / min(scored_count, length(choice$path$scored))
  }
  is_nested <- optimism > optimism_limit(part, count) &&
    length(choice$path$scored) == rows$count && sum(is_first(rows$group)) %in% nested_rows &&
    length(unique(rows$cluster)) %in% c(0, nested_rows)
  scored <- if (is_nested) choice$path$scored else fine_path(choice)$scored
  weights <- rows$weights[scored]
  held <- list(weights = weights / sum(weights) * min(scored_count, length(scored)),
               folds = random_folds(rows_of(part$y, scored),
                                    column_spreads(rows_of(part$x, scored))$sizes,
                                    (rows$cluster %||% rows$group)[scored]))
  nested <- if (is_nested) out_of_fold_nodes(part, held$folds, supports, settings)
  distributions <- Map(function(distribution, j) {
    nodes <- nested[[j]] %||% uncalibrated(distribution, site_rows(built$site(j), scored))$nodes
    calibrate(distribution, nodes, part$y$values[scored, j], held,
              if (is_nested) fold_parameters / count else optimism)
  }, built$distributions, seq_along(supports))
  model <- list(path = built$path, distributions = distributions, scored = scored,
                weights = weights, is_nested = is_nested, is_folded = !is.null(rows$folds))
  if (model$is_folded) without_folds(model) else model
}

optimism_limit <- function(part, count) {
  if (is_one_factor(part$y$columns)) {
    return(max_class_optimism)
  }
  max(max_optimism, min_nested_bandwidths / count)
}

# NULL for a factor.
response_supports <- function(part, rows) {
  lapply(seq_len(ncol(part$y$values)), function(j) {
    if (is_factor_column(part$y$columns)[j]) {
      return(NULL)
    }
    y <- part$y$values[, j]
    # In a table, a value that has one row has still been seen many times.
    support <- new_support(c(y[is_first(rows$group)],
                             rep(y[rows$is_table & rows$left_out < rows$weights], 5L)))
    # More exposure than was seen may give more than was seen.
    if (!is.null(part$exposure)) {
      support[c("values", "bounds", "origin", "step")] <-
        list(NULL, c(0, Inf), 0, as.double(all(y == round(y))))
    }
    support
  })
}

# The uncalibrated `distributions`, their `path`, and the training `site(column)`.
build_distributions <- function(part, choice, supports, settings) {
  path <- fine_path(choice)
  # Below this, leave-one-out errors are mostly rounding, and overstate those of new rows.
  if (!has_inner_product(path$design$program)) {
    path$least_lambda <- 100 * tolerance_floor * path$design$size
  }
  summary <- path_summary(path, choice$kernel, part$x)
  site <- function(j) {
    new_site(summary, part$x$values, part$exposure, path$design$y$values[, j], path$rows$left_out,
             path$unit_leverages(), path$rows$folds$label, path[["near"]])
  }
  inputs <- list(x = part$x, kernel = choice$kernel, scales = settings$scale %||% response_scales)
  list(path = summary, site = site, distributions = lapply(seq_along(supports), function(j) {
    new_distribution(path, site(j), j, supports[[j]], inputs)
  }))
}

# For each response column, the nodes of every row from a fit that was tuned without its fold.
out_of_fold_nodes <- function(part, folds, supports, settings) {
  settings$control$progress <- FALSE
  by_fold <- lapply(folds, function(rows) {
    rest <- list(x = rows_of(part$x, -rows), y = rows_of(part$y, -rows), given = part$given[-rows],
                 weights = part$weights[-rows] / sum(part$weights[-rows]),
                 exposure = part$exposure[-rows], relations = relations_at(part$relations, -rows))
    choice <- choose_cme(rest, cme_problem(rest, settings), settings, needs_lambda = FALSE)
    built <- build_distributions(rest, choice, supports, settings)
    site <- new_site(built$path, part$x$values[rows, , drop = FALSE], part$exposure[rows])
    lapply(built$distributions, function(distribution) uncalibrated(distribution, site)$nodes)
  })
  lapply(seq_along(supports), function(j) {
    do.call(cbind, lapply(by_fold, `[[`, j))[, order(unlist(folds)), drop = FALSE]
  })
}
