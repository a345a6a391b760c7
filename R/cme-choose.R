# Chooses what `settings` leave open. Returns the `kernel` with its `design`, the number of
# bandwidths `determined`, `lambda` with any `path` and `tuning` table behind it, and the names of
# what was `chosen`.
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

path_nystrom <- function(design, tuned, part, problem, settings) {
  control <- settings$control
  has_neighbours <- is_learnt(tuned$kernel) && !is_related(part)
  max_pivots <- control$max_pivots %||%
    if (is_learnt(tuned$kernel)) learnt_pivots(row_count(design)) else problem$max_pivots
  # Each fold of related rows has a decomposition of its own, so a smaller factor pays.
  is_dense <- starts_dense(design, control) && !(control$solver == "auto" && (
    is_related(part) ||
      (has_neighbours && is_plain_tikhonov(settings$filter) && problem$count > max_pivots)
  ))
  if (has_neighbours) design$ranking <- problem$ranking()
  choose_nystrom(design, is_dense, tuned[["lambda"]], max_pivots, control)
}

# Beside a local part the factor need only hold the broad shape. Neighbours see more as the rows grow,
# until those of a stream are only a sample.
learnt_pivots <- function(rows) {
  as.integer(max(clamp(512 * (2000 / rows)^0.3, c(320, 512)), min(0.7 * sqrt(rows), 1000)))
}

# Tunes the kernel's fine scale, unless it was given. If it has one, the choice gets a `local_path`.
# Neighbours must be in memory, so a stream's sample then stands for it.
add_local_part <- function(choice, part, problem, settings) {
  path <- choice$path
  targets <- problem$targets()[[1L]]
  tuned <- choice$leading
  if ((settings[["is_learnt"]] %||% is.null(settings$kernel_x)) && path$nystrom$capped) {
    choice$kernel$local <- tune_local(choice$kernel, part$x, function(rows) {
      targets(rows) - evaluate_expansion(tuned()$expansion, design_points(path$design, rows))
    }, problem)
  }
  if (is.null(choice$kernel[["local"]])) {
    return(choice)
  }
  if (is_streamed(path$design)) {
    path <- new_path(path$nystrom, design_rows(path$design, held_rows(path$design)),
                     problem$rows(), settings)
    tuned <- lazily(tune_regressions(path, list(targets))[[1L]])
  }
  choice$local_path <- with_neighbours(path, choice$kernel, part$x, problem$ranking(),
                                       tuned()$position)
  choice
}

# The path that the distribution is built on.
fine_path <- function(choice) {
  choice[["local_path"]] %||% choice$path
}

# What the inputs explain of the clusters' differences costs no precision.
residual_design_effect <- function(path, targets) {
  rows <- held_rows(path$design)
  site <- new_site(list(), path$design$points, fold = path$rows$folds$label)
  errors <- targets(rows) - stage_values(site, fit_stages(path, list(targets))[[1L]])
  design_effect(errors, path$design$weights, path$rows$cluster)
}

# What a cme() is tuned for. Each function computes its part when first needed, and once:
#   rows(), true_rows()  the rows held, and the same with what leaves all the data of a stream
#   ranking()            those rows from the centre of the data outwards, whatever their order
#   targets()            groups of targets, whose leave-one-out errors are the loss
#   features()           the output kernel's features, for a reduced rank
# `clocks` are the inputs that move with any time.
cme_problem <- function(part, settings) {
  y <- response_rates(part)
  weights <- part$weights
  features <- function(max_features) {
    geometry <- new_geometry(output_kernel(part, settings), y, settings$center)
    nystrom <- low_rank_nystrom(geometry, 1e-11 * geometry$size, max_features, settings$control)
    new_targets(partial(output_features, nystrom), list(y = y))
  }
  rows <- lazily(if (is_related(part)) {
    related_rows(part$relations, weights, y, column_spreads(part$x)$sizes)
  } else {
    find_near_duplicates(part$x, y, weights, part$given)
  })
  list(
    clocks = optional(clock_columns, part[["relations"]]$time, part$x),
    count = length(weights), rows = rows,
    true_rows = lazily(if (is_streamed(part)) stream_rows(rows(), true_shares(part)) else rows()),
    ranking = lazily(order(column_spreads(part$x)$sizes + column_spreads(y)$sizes)),
    targets = lazily(
      if (is.null(settings$kernel_y)) {
        lapply(default_targets(y, weights, settings$center), function(partial) {
          cached_targets(new_targets(partial, list(y = y)), length(weights))
        })
      } else {
        list(features(max_tuning_features))
      }
    ),
    features = lazily(features(default_max_pivots)),
    max_pivots = if (is_related(part) && is.null(settings$lambda)) {
      tuned_pivots(0)
    } else if (is.null(settings$lambda)) {
      tuned_pivots(part[["stream"]]$count %||% length(weights))
    } else {
      default_max_pivots
    }
  )
}

# Tuning decomposes the factor and passes over the rows several times, so it takes a smaller one.
tuned_pivots <- function(rows) {
  as.integer(min(max(5 * sqrt(rows), 1000), 2000))
}
