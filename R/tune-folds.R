# Cross-validation on folds of time blocks. Moments add over rows, so each fold is passed over once.

# The folds of a streamed design are given as their dependence alone.
part_folds <- function(part, folds) {
  if (is.list(folds)) folds else folds_at(part$before + held_rows(part), part$total, folds)
}

# For each fold, feature_moments(), its total `weight`, and the target_moments() of any `targets`.
fold_moments <- function(nystrom, design, folds, control, both_squares = FALSE, targets = NULL) {
  if (is_streamed(design)) targets <- attr(targets, "partial")
  parts <- over_chunks(design, partial(part_fold_moments, nystrom, folds, both_squares, targets),
                      function(a, b) Map(skipping_null(add_moments), a, b), "Summing moments",
                      control)
  lapply(Filter(length, parts), function(moments) {
    check_definite(moments$residual_range[1L], design)
    if (length(moments[["target_cross"]]) > 0L) {
      moments$target_cross <- backsolve(nystrom$upper, moments$target_cross, transpose = TRUE)
    }
    moments
  })
}

part_fold_moments <- function(part, nystrom, folds, both_squares, targets) {
  if (is.list(targets)) targets <- new_targets(targets, part)
  lapply(part_folds(part, folds), function(rows) {
    if (length(rows) == 0L) {
      return(NULL)
    }
    fold <- design_rows(part, rows)
    sums <- if (!is.null(targets)) {
      held_target_moments(nystrom$points, fold, function(wanted) targets(rows[wanted]),
                          part$control)
    }
    c(part_moments(fold, nystrom, both_squares), list(weight = sum(fold$weights)),
      stats::setNames(sums, if (!is.null(sums)) paste0("target_", names(sums))))
  })
}

pool_moments <- function(parts) {
  total <- Reduce(add_moments, parts)
  normalise_moments(total, total$weight)
}

# The held-out squared errors of `targets`, as from bind_targets().
# Returns the path of `lambda`, the log `risks` there with a column for each group, and the
# `moments` of all rows.
fold_risks <- function(nystrom, design, folds, targets, settings, by, both_squares = FALSE) {
  parts <- fold_moments(nystrom, design, folds, settings$control, both_squares, targets)
  groups <- attr(targets, "groups")
  moments <- pool_moments(parts)
  lambda <- settings$lambda %||% usable_lambdas(nystrom, design, moments, settings$control, by)
  risks <- Reduce(`+`, lapply(seq_along(parts), function(f) {
    held_out_risks(pool_moments(parts[-f]), parts[[f]], groups, lambda, settings)
  }))
  # Below this, sums of squares cancel to rounding.
  floors <- 1e-13 * as.vector(rowsum(moments$target_squares, groups)) + 1e-100
  list(lambda = lambda, risks = log(pmax(risks, rep(floors, each = length(lambda)))),
       moments = moments)
}

# A lambda near the factor's own error would describe that factor, and not the kernel. And a fit
# that all but interpolates a deterministic system is unstable off its attractor, which one step
# does not show.
usable_lambdas <- function(nystrom, design, moments, control, by) {
  total <- sum(diag(moments$square)) - design$center * sum(moments$sum^2)
  error <- if (nystrom$capped || !is.null(control$tol)) 0 else nystrom$residual
  unique(pmax(lambda_grid(total, design, by, 9), 3 * error, tolerance_floor * design$size))
}

# The weighted squared error on the rows of `test`, with a row for each lambda. The coefficients on
# the training axes are filter value times covariance, so the error is a quadratic form in the
# filter values.
held_out_risks <- function(train, test, groups, lambda, settings) {
  mean <- settings$center * as.vector(train$sum)
  level <- settings$center * train$target_sum
  axes <- .Call(C_covariance_axes, train$square, mean)
  filtered <- filter_values(settings$filter, axes$values, lambda)
  covariance <- crossprod(axes$vectors, train$target_cross - outer(mean, level))

  excess <- as.vector(test$sum) - test$weight * mean
  square <- test$square - outer(excess, mean) - outer(mean, as.vector(test$sum))
  square <- .Call(C_project_cross, axes$vectors, square, axes$vectors)
  cross <- test$target_cross - outer(excess, level) - outer(mean, test$target_sum)
  agreement <- covariance * crossprod(axes$vectors, cross)
  spread <- test$target_squares - 2 * level * test$target_sum + test$weight * level^2
  risks <- vapply(split(seq_along(groups), groups), function(own) {
    fitted <- (square * tcrossprod(covariance[, own, drop = FALSE])) %*% filtered
    sum(spread[own]) + colSums(filtered * (fitted - 2 * rowSums(agreement[, own, drop = FALSE])))
  }, lambda)
  matrix(risks, length(lambda))
}
