# Cross-validation on folds of time blocks. Moments add over rows, so each fold is passed over once.

fold_count <- 5L

# Cuts `n` rows into this many consecutive blocks, and gives each row its block's number.
equal_blocks <- function(n, count) {
  as.integer(ceiling(seq_len(n) * (min(count, n) / n) - 1e-9))
}

# A list of folds of rows. Blocks are dealt out in turn, so that every fold visits every part of the
# data, but are long beside the `reach` over which pairs share observations. Copies of a pair (see
# leave_out()) go with the first of them.
time_folds <- function(copies, reach) {
  position <- cumsum(copies == seq_along(copies))[copies]
  n <- max(position)
  rounds <- min(max(n %/% (4 * reach * fold_count), 1), 5)
  fold <- equal_blocks(n, rounds * fold_count)[position] %% fold_count
  Filter(length, lapply(seq_len(fold_count) - 1L, function(label) which(fold == label)))
}

# For each fold, feature_moments() and its total `weight`.
fold_moments <- function(basis, design, folds, control, both_squares = FALSE) {
  lapply(folds, function(rows) {
    part <- design_rows(design, rows)
    c(feature_moments(basis, part, control, both_squares), list(weight = sum(part$weights)))
  })
}

pool_moments <- function(parts) {
  total <- Reduce(add_moments, parts)
  normalise_moments(total, total$weight)
}

# The held-out squared errors of `targets`, which is list(values(rows), groups of its columns).
# Returns the path of `lambda`, the log `risks` there with a column for each group, and the
# `moments` of all rows.
fold_risks <- function(basis, design, folds, targets, settings, by, both_squares = FALSE) {
  parts <- Map(function(moments, rows) {
    sums <- target_moments(basis$points, design_rows(design, rows),
                           function(wanted) targets$values(rows[wanted]), settings$control)
    if (length(sums$cross) > 0L) sums$cross <- backsolve(basis$upper, sums$cross, transpose = TRUE)
    c(moments, stats::setNames(sums, paste0("target_", names(sums))))
  }, fold_moments(basis, design, folds, settings$control, both_squares), folds)
  moments <- pool_moments(parts)
  lambda <- settings$lambda %||% usable_lambdas(basis, design, moments, settings$control, by)
  risks <- Reduce(`+`, lapply(seq_along(parts), function(f) {
    held_out_risks(pool_moments(parts[-f]), parts[[f]], targets$groups, lambda, settings)
  }))
  # Below this, sums of squares cancel to rounding.
  floors <- 1e-13 * as.vector(rowsum(moments$target_squares, targets$groups)) + 1e-100
  list(lambda = lambda, risks = log(pmax(risks, rep(floors, each = length(lambda)))),
       moments = moments)
}

# A lambda near the factor's own error would describe that factor, and not the kernel. And a fit
# that all but interpolates a deterministic system is unstable off its attractor, which one step
# does not show.
usable_lambdas <- function(basis, design, moments, control, by) {
  total <- sum(diag(moments$square)) - design$center * sum(moments$sum^2)
  error <- if (basis$capped || !is.null(control$tol)) 0 else basis$residual
  unique(pmax(lambda_grid(total, design, by, 9), 3 * error, tolerance_floor * design$size))
}

# The weighted squared error on the rows of `test`, with a row for each lambda. The coefficients on
# the training axes are gain times covariance, so the error is a quadratic form in the gains.
held_out_risks <- function(train, test, groups, lambda, settings) {
  mean <- settings$center * as.vector(train$sum)
  level <- settings$center * train$target_sum
  axes <- .Call(C_covariance_axes, train$square, mean)
  gains <- filter_gains(settings$filter, axes$values, lambda)
  covariance <- crossprod(axes$vectors, train$target_cross - outer(mean, level))

  excess <- as.vector(test$sum) - test$weight * mean
  square <- test$square - outer(excess, mean) - outer(mean, as.vector(test$sum))
  square <- .Call(C_project_cross, axes$vectors, square, axes$vectors)
  cross <- test$target_cross - outer(excess, level) - outer(mean, test$target_sum)
  agreement <- covariance * crossprod(axes$vectors, cross)
  spread <- test$target_squares - 2 * level * test$target_sum + test$weight * level^2
  risks <- vapply(split(seq_along(groups), groups), function(own) {
    fitted <- (square * tcrossprod(covariance[, own, drop = FALSE])) %*% gains
    sum(spread[own]) + colSums(gains * (fitted - 2 * rowSums(agreement[, own, drop = FALSE])))
  }, lambda)
  matrix(risks, length(lambda))
}
