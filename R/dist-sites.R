# Rows at which regressions are evaluated. New rows and training rows that are each left out in turn
# differ only in this object, so both get their predictions from the same code.

# What the regressions along a path share, without the data. Their `lambda` and `filtered` are found
# by a stage's `position`.
path_summary <- function(path, kernel, x) {
  spectrum <- path$spectrum
  list(scores = spectrum$scores, mean = spectrum$mean, lambda = path$lambda,
       mean_square = path$design$center * sum(spectrum$moments$sum^2), filtered = path$filtered,
       center = path$design$center, size = path$design$size, count = effective_count(path$rows),
       range = training_range(x, kernel), is_streamed = is_streamed(path$design))
}

# A site has its `path`, as from path_summary(), the inputs' `values` and any `exposure`. Training
# rows also have their response `y`, per unit of exposure; the weight `left_out` with each; and
# their `unit_leverages` along the path, as new_path() gives them.
new_site <- function(path, values, exposure = NULL, y = NULL, left_out = NULL,
                     unit_leverages = NULL) {
  if (!is.null(y) && is.null(unit_leverages)) {
    unit_leverages <- score_squares(path$scores, with_norm(path$filtered), values, path$center)
  }
  list(path = path, values = values, exposure = exposure, y = y, left_out = left_out,
       unit_leverages = unit_leverages)
}

site_rows <- function(site, rows) {
  c(site["path"], lapply(site[-1L], select_user_rows, rows))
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
    c(tuned[c("expansion", "position")], list(df = tuned$regression$operator$df))
  })
}

stage_leverages <- function(site, stage, left_out = site$left_out) {
  if (is_held_out(site)) left_out * site$unit_leverages[, stage$position] else 0
}

# A stage's predictions. Only a held-out site evaluates the `targets`.
stage_values <- function(site, stage, targets, left_out = site$left_out) {
  fitted <- evaluate_expansion(stage$expansion, site$values)
  if (!is_held_out(site)) {
    return(fitted)
  }
  held_out(fitted, targets, stage_leverages(site, stage, left_out))
}

# The variance of a stage's prediction in units of the noise, as a Gaussian process gives it. What
# the scores leave of a row's features is as uncertain as an axis of no variance.
posterior_variance <- function(site, stage) {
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
  # The later stages of a stream are summed without this part, so its rows must go without too.
  rest <- pmax(norms - sums[, 2L] + path$center - 10 * tolerance_floor * path$size, 0) *
    !path$is_streamed
  (sums[, 1L] / pmax(1 - stage_leverages(site, stage), 1e-9) + rest / lambda) / path$count
}
