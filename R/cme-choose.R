# Chooses what `settings` leave open. Returns the `kernel` with its `design`, the number of
# bandwidths `determined`, `lambda` with any `path` and `tuning` table behind it, and the names of
# what was `chosen`.
choose_cme <- function(part, problem, settings, needs_lambda = TRUE) {
  requested <- settings$kernel_x %||% kernel_matern()
  tuned <- tune_bandwidths(requested, part$x, problem, settings)
  design <- c(new_design(tuned$kernel, part$x, part$weights, settings$center),
              list(y = response_rates(part)),
              part[intersect(c("stream", "positions"), names(part))])
  is_open <- c(bandwidth = !is_resolved(requested), lambda = is.null(settings$lambda))
  choice <- list(kernel = tuned$kernel, determined = tuned$determined, design = design,
                 lambda = settings$lambda, tuning = NULL, chosen = names(which(is_open)))
  if (is_open[["lambda"]]) {
    control <- settings$control
    # Each fold of related rows has a decomposition of its own, so a smaller factor pays.
    is_dense <- starts_dense(design, control) && !(is_related(part) && control$solver == "auto")
    nystrom <- choose_nystrom(design, is_dense, tuned[["lambda"]],
                              control$max_pivots %||% problem$max_pivots, control)
    choice$path <- new_path(nystrom, design, problem$true_rows(), settings)
    if (is_related(part)) {
      choice$path$rows$design_effect <- residual_design_effect(choice$path, problem$targets()[[1L]])
    }
  }
  if (is_open[["lambda"]] && needs_lambda) {
    choice$tuning <- tuning_table(choice$path, problem$targets())
    choice$lambda <- choice$tuning$lambda[which.min(choice$tuning$risk)]
  }
  choice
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
    sizes = lazily(column_spreads(y)$sizes),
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
