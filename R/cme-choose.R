# Chooses what `settings` leave open. Returns the `kernel` with its `design`, the number of
# its parameters `determined`, `lambda` with any `path` and `tuning` table behind it, and the names
# of what was `chosen`.
choose_cme <- function(part, problem, settings, needs_lambda = TRUE) {
  requested <- settings$kernel_x %||% kernel_matern()
  tuned <- learn_kernel(requested, part$x, problem, settings, is.null(settings$kernel_x))
  design <- c(new_design(tuned$kernel, part$x, part$weights, settings$center),
              list(y = response_rates(part)),
              part[intersect(c("stream", "positions"), names(part))])
  is_open <- c(bandwidth = !is_resolved(requested), lambda = is.null(settings$lambda))
  choice <- list(kernel = tuned$kernel, determined = tuned$determined, design = design,
                 lambda = settings$lambda, tuning = NULL, chosen = names(which(is_open)))
  if (is_open[["lambda"]]) {
    nystrom <- path_nystrom(design, tuned, part, problem, settings)
    choice$path <- new_path(nystrom, design, problem$true_rows(), settings)
    if (is_related(part)) {
      choice$path$rows$design_effect <- residual_design_effect(choice$path, problem$targets()[[1L]])
    }
  }
  paths <- lazily(loo_paths(choice$path, problem$targets()[if (needs_lambda) TRUE else 1L]))
  # The regression of the first targets, whose residuals show what is local or shared in groups.
  choice$leading <- lazily(best_on_path(paths()[[1L]], choice$path))
  if (is_open[["lambda"]] && needs_lambda) {
    choice$tuning <- tuning_table(choice$path, paths = paths())
    choice$lambda <- choice$tuning$lambda[least_position(choice$tuning$risk)]
  }
  if (is_open[["lambda"]] && is_learnt(tuned$kernel) && !is_related(part)) {
    choice <- add_local_part(choice, part, problem, settings)
  }
  choice
}

# Past this share of the rows a factor saves little, and the few rows that are no pivots say nothing
# of how much it leaves of new ones.
max_pivot_share <- 2 / 3

path_nystrom <- function(design, tuned, part, problem, settings) {
  control <- settings$control
  has_neighbours <- is_learnt(tuned$kernel) && !is_related(part)
  max_pivots <- control$max_pivots %||%
    if (is_learnt(tuned$kernel)) learnt_pivots(row_count(design)) else problem$max_pivots
  # A smaller factor pays where each fold has a decomposition of its own, and where neighbours make
  # up for it and the raw estimator has a dual form.
  is_small_enough <- is_related(part) ||
    (has_neighbours && is_plain_tikhonov(settings$filter) &&
       max_pivots < max_pivot_share * problem$count)
  is_dense <- starts_dense(design, control) && !(control$solver == "auto" && is_small_enough)
  if (has_neighbours) design$ranking <- problem$ranking()
  choose_nystrom(design, is_dense, tuned[["lambda"]], max_pivots, control)
}

# Beside a local part the factor need only hold the broad shape: on the development sets of
# bench/boosting.R, ranks of 300 and 500 have the same loss. Neighbours see more as the rows grow,
# until those of a stream are only a sample.
learnt_pivots <- function(rows) {
  as.integer(max(clamp(512 * (2000 / rows)^0.3, c(320, 512)), min(sqrt(rows) / 2, 512)))
}

# What the inputs explain of the clusters' differences costs no precision.
residual_design_effect <- function(path, targets) {
  rows <- held_rows(path$design)
  site <- new_site(list(), path$design$points, fold = path$rows$folds$label)
  errors <- targets(rows) - stage_values(site, fit_stages(path, list(targets))[[1L]])
  design_effect(errors, path$design$weights, path$rows$cluster)
}
