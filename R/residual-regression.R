# The features and the tuned regressions that the tests of conditional laws are built on.

# The function from rows to at most `count` features of a sample, centred, on their principal axes.
principal_features <- function(kernel, sample, count) {
  design <- new_design(resolve_on(kernel, sample), sample, as_weights(NULL, nrow(sample$values)),
                       TRUE)
  spectrum <- test_spectrum(design, 2L * count)
  scores <- expansion_columns(spectrum$scores, utils::tail(seq_along(spectrum$values), count))
  function(rows) {
    features <- evaluate_expansion(scores, sample$values[rows, , drop = FALSE])
    if (ncol(features) > 0L) features else matrix(0, length(rows), 1L)
  }
}

test_spectrum <- function(design, max_pivots, tolerance = 1e-5) {
  basis <- low_rank_basis(design, tolerance * design$size, max_pivots, test_control())
  basis_spectrum(basis, design, test_control())
}

# The features that say where an input is.
input_features <- function(x) {
  space <- new_space(resolve_on(kernel_for_type(x$columns), x), x)
  basis <- low_rank_basis(space, 1e-5 * space$size, 80L, test_control())
  function(rows) basis_features(basis, x$values[rows, , drop = FALSE])
}

# A centred Tikhonov regression of `target(rows)` on `x`, with all its settings by leave-one-out.
# What two regressions both miss looks like a dependence, so on several inputs this tries hard: a
# bandwidth for each input and for their most telling combination, and that combination alone.
tuned_regression <- function(x, target) {
  x <- varying_columns(x)
  leaving <- copies_of(x, target, seq_len(nrow(x$values)))
  start <- resolve_on(kernel_for_type(x$columns), x)
  if (ncol(x$values) == 1L || start$family == "delta") {
    return(best_regression(x, start, target, leaving$weight, widest = 4))
  }
  along <- index_regression(x, target, leaving$weight)
  if (!is.null(along)) {
    x$columns["names"] <- list(NULL)
    x <- list(values = cbind(x$values, along$inputs),
              columns = Map(c, x$columns, numeric_sample(along$inputs)$columns))
  }
  full <- best_regression(x, column_bandwidths(x, target), target, leaving$weight, widest = 2)
  if (isTRUE(along$risk < full$risk)) along else full
}

# As from leave_out(): a replicate would give away its twin's group.
copies_of <- function(x, target, rows) {
  leading <- by_batches(length(rows), function(batch) {
    values <- target(rows[batch])
    values[, ncol(values), drop = FALSE]
  })
  leave_out(rows_of(x, rows), numeric_sample(leading), as_weights(NULL, length(rows)))
}

column_bandwidths <- function(x, target) {
  rows <- spread_rows(nrow(x$values), 600L)
  task <- list(rows = length(rows), sizes = function() 0,
               leaving = lazily(copies_of(x, target, rows)),
               targets = function() list(function(wanted) target(rows[wanted])))
  tune_bandwidths(kernel_gaussian(), rows_of(x, rows), task,
                  operator_settings(NULL, TRUE, test_control()))$kernel
}

# The regression on one linear combination of the inputs, or NULL if they are too many for the rows.
# It starts from the best linear fit, and takes Gauss-Newton steps from there.
index_regression <- function(x, target, left_out) {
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
    fit <- best_regression(index, resolve_on(kernel_gaussian(), index), target, left_out,
                           widest = 2)
    if (isTRUE(fit$risk >= best$risk)) break
    best <- fit
    residuals <- regression_at(fit, rows)$residuals
    fit$inputs <- fit$inputs + nudge
    tangents <- (residuals - regression_at(fit, rows)$residuals) / nudge
    speeds <- sqrt(rowSums(tangents^2)) + .Machine$double.xmin
    direction <- direction + least_squares(speeds * design, rowSums(tangents * residuals) / speeds)
  }
  best
}

best_regression <- function(x, kernel, target, left_out, widest) {
  n <- nrow(x$values)
  settings <- operator_settings(NULL, TRUE, test_control())
  # The bias must fall as the noise does, so more rows get a richer fit.
  max_pivots <- as.integer(min(max(4 * sqrt(n), 128), 400))
  trial <- function(width) {
    scaled <- if (width == 1) kernel else scale_bandwidths(kernel, 1L, list(width))
    design <- new_design(scaled, x, as_weights(NULL, n), TRUE)
    spectrum <- test_spectrum(design, max_pivots, 1e-9)
    result <- new_regression(target, new_smoother(spectrum, design, settings, left_out, by = 0.5))
    c(result, list(score = log(result$risk)))
  }
  narrowing_search(if (kernel$family == "delta") 1 else widest / 2^(0:7), trial, 1 / n,
                   function(last, ...) last$factor < 1)
}

new_regression <- function(target, smoother) {
  path <- loo_paths(smoother, list(target), least_only = TRUE)[[1L]]
  position <- which.min(path$risk)
  gain <- smoother$gains[, position]
  list(risk = path$risk[position], target = target, inputs = smoother$design$points,
       left_out = smoother$left_out, scores = smoother$spectrum$scores, gain = gain,
       variances = smoother$spectrum$values, slopes = gain * path$covariance$cross,
       mean = path$covariance$mean)
}

# The `scores` and `residuals` of these rows.
regression_at <- function(regression, rows) {
  scores <- evaluate_expansion(regression$scores, regression$inputs[rows, , drop = FALSE])
  fitted <- shift_columns(scores %*% regression$slopes, regression$mean)
  list(scores = scores, residuals = regression$target(rows) - fitted)
}
