# Rows at which regressions are evaluated. New rows and training rows that are each left out in turn
# differ only in this object, so both get their predictions from the same code.

# What the regressions along a path share, without the data. Their `lambda` and `filtered` are found
# by a stage's `position`. Any folds have the same `by_fold`.
path_summary <- function(path, kernel, x) {
  folds <- path$rows$folds
  summaries <- lapply(path_fits(path), function(fit) {
    spectrum <- fit$spectrum
    seen <- if (is.null(fit[["trains"]])) x else rows_of(x, folds$label %in% fit$trains)
    list(scores = spectrum$scores, mean = spectrum$mean, lambda = fit$lambda,
         mean_square = path$design$center * sum(spectrum$moments$sum^2), filtered = fit$filtered,
         center = path$design$center, size = path$design$size,
         count = effective_count(path$rows) * fit[["weight"]] %||% 1,
         range = training_range(seen, kernel), is_streamed = is_streamed(path$design))
  })
  c(summaries[[1L]], list(by_fold = summaries[-1L], trains = folds$trains,
                          usual_rest = usual_rest(path),
                          local = path[["local"]][names(path[["local"]]) != "point"]))
}

# What a capped factor leaves of the kernel's diagonal, on average over the rows that are no pivots.
usual_rest <- function(path) {
  accuracy <- path$spectrum$accuracy
  others <- 1 - accuracy$rank * mean(path$rows$left_out)
  if (accuracy$capped && others > 0) accuracy$mean_error * path$design$size / others else 0
}

# Only calibration needs the folds.
without_folds <- function(model) {
  if (is.list(model)) {
    model[["by_fold"]] <- NULL
    model[] <- lapply(model, without_folds)
  }
  model
}

# A site has its `path`, as from path_summary(), the inputs' `values` and any `exposure`. Training
# rows also have their response `y`, per unit of exposure, and the weight `left_out` with each. And
# they have either their `fold`, or their `unit_leverages` along the path, as new_path() gives them.
# Where the path has a local part, all have the weights of the neighbours that are `near`.
new_site <- function(path, values, exposure = NULL, y = NULL, left_out = NULL,
                     unit_leverages = NULL, fold = NULL, near = NULL) {
  if (!is.null(y) && is.null(unit_leverages) && is.null(fold)) {
    unit_leverages <- score_squares(path$scores, with_norm(path$filtered), values, path$center)
  }
  list(path = path, near = near %||% optional(local_neighbours, path[["local"]], values, left_out),
       values = values, exposure = exposure, y = y, left_out = left_out,
       unit_leverages = unit_leverages, fold = fold)
}

# Each fold's rows are new to the fit of that fold. This gives `compute(site, fold, rows)` for them,
# as the rows of one matrix.
over_folds <- function(site, compute) {
  folds <- split(seq_along(site$fold), site$fold)
  do.call(rbind, lapply(folds, function(rows) {
    fold <- site$fold[rows[1L]]
    own <- new_site(site$path$by_fold[[fold]], site$values[rows, , drop = FALSE])
    cbind(compute(own, fold, rows), deparse.level = 0L)
  }))[order(unlist(folds)), , drop = FALSE]
}

site_rows <- function(site, rows) {
  c(site["path"], list(near = optional(some_neighbours, site$near, rows)),
    lapply(site[-(1:2)], select_user_rows, rows))
}

is_held_out <- function(site) {
  !is.null(site[["y"]])
}

observed_at <- function(site) {
  site$y * (site$exposure %||% 1)
}

# A stage is one of the regressions that a distribution is made of, at its own lambda.
fit_stages <- function(path, groups) {
  lapply(tune_regressions(path, groups), function(tuned) {
    c(tuned[c("expansion", "by_fold", "position")], list(df = tuned$regression$operator$df))
  })
}

stage_leverages <- function(site, stage, left_out = site$left_out) {
  if (is.null(site$unit_leverages)) 0 else left_out * site$unit_leverages[, stage$position]
}

# These stages with their `fitted` values at a site, from one evaluation of the kernel.
evaluated_at <- function(site, stages) {
  if (!is.null(site$fold)) {
    return(stages)
  }
  Map(function(stage, fitted) c(stage, list(fitted = fitted)), stages,
      evaluate_together(lapply(stages, `[[`, "expansion"), site$values))
}

fitted_at <- function(site, stage) {
  stage[["fitted"]] %||% evaluate_expansion(stage$expansion, site$values)
}

# A stage's predictions. Only a held-out site evaluates the `targets`.
stage_values <- function(site, stage, targets, left_out = site$left_out) {
  if (!is.null(site$fold)) {
    return(over_folds(site, function(own, fold, rows) {
      evaluate_expansion(stage$by_fold[[fold]], own$values)
    }))
  }
  parts <- stage_parts(site, stage, fitted_at(site, stage), targets, left_out)
  if (is.null(parts$local)) parts$global else parts$global + stage$local$share * parts$local
}

# The `global` predictions, from those that are `fitted`, and the `local` ones of their residuals.
stage_parts <- function(site, stage, fitted, targets, left_out = site$left_out) {
  sums <- stage[["local"]]$sums
  if (!is_held_out(site)) {
    return(list(global = fitted, local = if (!is.null(sums)) krige(site$near, sums)))
  }
  global <- held_out(fitted, targets, stage_leverages(site, stage, left_out))
  list(global = global, local = if (!is.null(sums)) {
    overlaps <- c(0, site$path$local$overlaps)[site$near$own_points + 1L]
    krige(site$near, sums, targets - fitted) + overlaps * (fitted - global)
  })
}

# The variance of a stage's prediction in units of the noise, as a Gaussian process gives it. What
# the scores leave of a row's features is as uncertain as an axis of no variance.
posterior_variance <- function(site, stage) {
  if (!is.null(site$fold)) {
    return(drop(over_folds(site, function(own, ...) posterior_variance(own, stage))))
  }
  path <- site$path
  lambda <- path$lambda[stage$position]
  if (is_held_out(site)) {
    sums <- site$unit_leverages[, c(stage$position, ncol(site$unit_leverages)), drop = FALSE]
  } else {
    # Axes that the filter treats within 5% of that way need not be evaluated.
    filtered <- path$filtered[seq_along(path$scores$intercept), stage$position]
    axes <- which(path$is_streamed | abs(filtered * lambda - 1) > 0.05)
    sums <- score_squares(expansion_columns(path$scores, axes), with_norm(filtered[axes]),
                          site$values, path$center)
  }
  norms <- .Call(C_gram_diagonal, path$scores$program, site$values) + path$mean_square -
    2 * evaluate_expansion(path$mean, site$values)[, 1L]
  rest <- pmax(norms - sums[, 2L] + path$center - 10 * tolerance_floor * path$size, 0)
  # Nothing is left of a pivot. But no new row is one, so held out it counts as a usual row.
  if (is_held_out(site)) rest[rest < 1e-4 * path$usual_rest] <- path$usual_rest
  # The later stages of a stream are summed without this part, so its rows must go without too.
  if (path$is_streamed) rest <- 0
  variance <- (sums[, 1L] / pmax(1 - stage_leverages(site, stage), 1e-9) + rest / lambda) /
    path$count
  if (is.null(stage[["local"]])) {
    return(variance)
  }
  (1 + variance) * (1 + min(stage$local$share, 1) * site$near$variances / path$local$noise) - 1
}
