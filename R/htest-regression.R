# The features and the tuned regressions that the tests of conditional distributions are built on.

# The function from rows to at most `count` features of a sample, centred, on their principal axes.
principal_features <- function(kernel, sample, count) {
  design <- new_design(resolve_on(kernel, sample), sample, as_weights(NULL, nrow(sample$values)),
                       TRUE)
  nystrom <- low_rank_nystrom(design, 1e-5 * design$size, 2L * count, test_control())
  spectrum <- nystrom_spectrum(nystrom, design, test_control())
  scores <- expansion_columns(spectrum$scores, utils::tail(seq_along(spectrum$values), count))
  function(rows) {
    features <- evaluate_expansion(scores, sample$values[rows, , drop = FALSE])
    if (ncol(features) > 0L) features else matrix(0, length(rows), 1L)
  }
}

# The features that say where an input is.
input_features <- function(x) {
  geometry <- new_geometry(resolve_on(kernel_for_type(x$columns), x), x)
  nystrom <- low_rank_nystrom(geometry, 1e-5 * geometry$size, 80L, test_control())
  function(rows) nystrom_features(nystrom, x$values[rows, , drop = FALSE])
}

# A centred Tikhonov regression of `target(rows)` on `x`, with all its settings by leave-one-out.
# What two regressions both miss looks like a dependence, so on several inputs this tries hard: a
# bandwidth for each input and for their most telling combination, and that combination alone.
tuned_regression <- function(x, target) {
  x <- varying_columns(x)
  rows <- target_duplicates(x, target, seq_len(nrow(x$values)))
  start <- resolve_on(kernel_for_type(x$columns), x)
  if (ncol(x$values) == 1L || start$family == "delta") {
    return(best_regression(x, start, target, rows, widest = 4))
  }
  along <- index_regression(x, target, rows)
  if (!is.null(along)) {
    x$columns["names"] <- list(NULL)
    x <- bind_samples(x, numeric_sample(along$regression$design$points))
  }
  full <- best_regression(x, column_bandwidths(x, target), target, rows, widest = 2)
  if (isTRUE(along$risk < full$risk)) along else full
}

# A replicate would give away its duplicate's group.
target_duplicates <- function(x, target, rows) {
  leading <- by_batches(length(rows), function(batch) {
    values <- target(rows[batch])
    values[, ncol(values), drop = FALSE]
  })
  find_near_duplicates(rows_of(x, rows), numeric_sample(leading), as_weights(NULL, length(rows)))
}

column_bandwidths <- function(x, target) {
  rows <- spread_rows(nrow(x$values), 600L)
  problem <- list(count = length(rows),
                  ranking = lazily(order(column_spreads(rows_of(x, rows))$sizes)),
                  rows = lazily(target_duplicates(x, target, rows)),
                  targets = function() list(function(wanted) target(rows[wanted])))
  learn_kernel(kernel_gaussian(), rows_of(x, rows), problem,
               operator_settings(NULL, TRUE, test_control()))$kernel
}

# The regression on one linear combination of the inputs, or NULL if they are too many for the rows.
# It starts from the best linear fit, and takes Gauss-Newton steps from there.
index_regression <- function(x, target, all_rows) {
  inputs <- one_hot(clip_numeric_columns(x))
  rows <- spread_rows(nrow(inputs), max_loo_rows)
  inputs <- shift_columns(inputs, -weighted_means(inputs, 1 / nrow(inputs)))
  if (ncol(inputs) > length(rows) / 5) {
    return(NULL)
  }
  design <- inputs[rows, , drop = FALSE]
  least_squares <- function(design, response) {
    slopes <- qr.coef(qr(design), response)
    replace(slopes, is.na(slopes), 0)
  }
  slopes <- least_squares(design, target(rows))
  direction <- slopes %*% svd(design %*% slopes, nu = 0L, nv = 1L)$v
  best <- NULL
  for (step in 1:3) {
    index <- numeric_sample(inputs %*% direction)
    nudge <- 0.01 * stats::sd(index$values)
    if (nudge == 0) break
    fit <- best_regression(index, resolve_on(kernel_gaussian(), index), target, all_rows,
                           widest = 2)
    if (isTRUE(fit$risk >= best$risk)) break
    best <- fit
    residuals <- regression_at(fit, rows)$residuals
    tangents <- (residuals - regression_at(fit, rows, nudge)$residuals) / nudge
    speeds <- sqrt(rowSums(tangents^2)) + .Machine$double.xmin
    direction <- direction + least_squares(speeds * design, rowSums(tangents * residuals) / speeds)
  }
  best
}

# As from tune_regressions(), with its `target`, at the best multiple of the kernel's bandwidths.
best_regression <- function(x, kernel, target, rows, widest) {
  settings <- operator_settings(NULL, TRUE, test_control())
  # The bias must fall as the noise does, so more rows get a richer fit.
  max_pivots <- as.integer(min(max(4 * sqrt(rows$count), 128), 400))
  tune_width(kernel, if (kernel$family != "delta") 1L, function(kernel) {
    path <- trial_path(kernel, x, rows, settings, 1e-9, max_pivots)
    tuned <- tune_regressions(path, list(target))[[1L]]
    c(tuned, list(target = target, score = log(tuned$risk)))
  }, widest / 2^(0:7), 1 / rows$count, function(last, ...) last$factor < 1)
}

# The `scores` and `residuals` of these rows, whose inputs may be given a `nudge`.
regression_at <- function(tuned, rows, nudge = 0) {
  regression <- tuned$regression
  scores <- evaluate_expansion(regression$operator$scores,
                               design_points(regression$design, rows) + nudge)
  list(scores = scores,
       residuals = tuned$target(rows) - shift_columns(scores %*% tuned$slopes, tuned$mean))
}
