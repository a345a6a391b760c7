# The features and the tuned regressions that the tests of conditional laws are built on.

test_control <- function() {
  fit_control(progress = FALSE)
}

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
  covariance_spectrum(basis, design, feature_moments(basis, design, test_control()))
}

# The features that say where an input is.
input_features <- function(x) {
  space <- new_space(resolve_on(kernel_for_type(x$columns), x), x)
  basis <- low_rank_basis(space, 1e-5 * space$size, 80L, test_control())
  function(rows) basis_features(basis, x$values[rows, , drop = FALSE])
}

# Centred Tikhonov regressions on `x` of each of `targets`, which are functions of rows.
# Leave-one-out chooses a bandwidth and a lambda for each.
tuned_regressions <- function(x, targets) {
  start <- resolve_on(kernel_for_type(x$columns), x)
  if (ncol(x$values) == 1L || start$family == "delta") {
    return(best_regressions(x, start, targets))
  }
  lapply(targets,
         function(target) best_regressions(x, column_bandwidths(x, target), list(target))[[1L]])
}

# One bandwidth cannot follow a sharp dependence on one input among many, and what both regressions
# miss would look like a difference.
column_bandwidths <- function(x, target) {
  rows <- spread_rows(nrow(x$values), 600L)
  weights <- as_weights(NULL, length(rows))
  task <- list(rows = length(rows), weights = weights, sizes = function() 0,
               leaving = function() {
                 list(group = seq_along(rows), weight = weights, is_table = FALSE)
               },
               targets = function() list(function(wanted) target(rows[wanted])))
  tune_bandwidths(kernel_gaussian(),
                  list(values = x$values[rows, , drop = FALSE], columns = x$columns), task,
                  operator_settings(NULL, TRUE, test_control()))$kernel
}

best_regressions <- function(x, kernel, targets) {
  n <- nrow(x$values)
  settings <- operator_settings(NULL, TRUE, test_control())
  # The bias must fall as the noise does, so more rows get a richer fit.
  max_pivots <- as.integer(min(max(4 * sqrt(n), 128), 400))
  best <- lapply(targets, function(target) list(risk = Inf))
  for (width in if (kernel$family == "delta") 1 else 2^((1 + (ncol(x$values) == 1L)):-5)) {
    scaled <- if (width == 1) kernel else scale_bandwidths(kernel, 1L, list(width))
    design <- new_design(scaled, x, as_weights(NULL, n), TRUE)
    smoother <- new_smoother(test_spectrum(design, max_pivots, 1e-9), design, settings,
                             design$weights, by = 0.5)
    trials <- lapply(targets, new_regression, smoother)
    better <- mapply(function(new, old) new$risk < old$risk * (1 - 1 / n), trials, best)
    best[better] <- trials[better]
    if (width < 1 && !any(better)) break
  }
  best
}

new_regression <- function(target, smoother) {
  path <- loo_path(smoother, target)
  position <- which.min(path$risk)
  gain <- smoother$gains[, position]
  list(risk = path$risk[position], target = target, scores = smoother$spectrum$scores, gain = gain,
       variances = smoother$spectrum$values, slopes = gain * path$covariance$cross,
       mean = path$covariance$mean)
}

# The `scores` and `residuals` of these rows.
regression_at <- function(regression, x, rows) {
  scores <- evaluate_expansion(regression$scores, x$values[rows, , drop = FALSE])
  fitted <- shift_columns(scores %*% regression$slopes, regression$mean)
  list(scores = scores, residuals = regression$target(rows) - fitted)
}
