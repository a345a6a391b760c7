# The one test of conditional laws. If Y is independent of Z given X, the residuals of their
# features on X are uncorrelated near every x. The statistic is the squared norm of the mean of
# (features of x) x (residuals of z) x (residuals of y), whose bias is a product of the two
# regressions' errors. Its null law comes from random signs.

max_test_bundles <- 256L

# The statistic's `total`, and `terms(rows)`: the two factors of each row's share in it, for the
# bootstrap. The regression of y also removes from the first factor what it can explain, and shrinks
# the second by the row's leverage; allowing for both brings the level closer.
residual_terms <- function(x, regressions, locate) {
  n <- nrow(x$values)
  at <- function(rows) {
    own <- regression_at(regressions$y, x, rows)
    c(own,
      list(directions = row_tensor(locate(rows), regression_at(regressions$z, x, rows)$residuals)))
  }
  sums <- Reduce(function(total, rows) {
    part <- at(rows)
    Map(`+`, total, list(crossprod(part$directions, part$residuals), colSums(part$directions),
                         crossprod(part$scores, part$directions)))
  }, row_batches(n), list(0, 0, 0))
  gain <- regressions$y$gain
  list(total = sums[[1L]], terms = function(rows) {
    part <- at(rows)
    shrinkage <- 1 - (1 + part$scores^2 %*% (gain * (2 - gain * regressions$y$variances))) / n
    list(shift_columns(part$directions - part$scores %*% (gain * sums[[3L]] / n), -sums[[2L]] / n),
         part$residuals / sqrt(pmax(as.vector(shrinkage), 0.01)))
  })
}

# One column for each bundle of consecutive rows: the sum over it of the outer products of
# `terms(rows)`.
bundle_products <- function(terms, bundles) {
  products <- NULL
  for (rows in row_batches(length(bundles))) {
    factors <- terms(rows)
    products <- products %||% matrix(0, ncol(factors[[1L]]) * ncol(factors[[2L]]),
                                     bundles[length(bundles)])
    for (own in split(seq_along(rows), bundles[rows])) {
      bundle <- bundles[rows[own[1L]]]
      products[, bundle] <- products[, bundle] + crossprod(factors[[1L]][own, , drop = FALSE],
                                                           factors[[2L]][own, , drop = FALSE])
    }
  }
  products
}

# The statistic of the data and of each resample. A sign goes to a bundle of rows and not to each
# row, which changes little but the cost. `widening` multiplies the resamples.
sign_statistics <- function(total, products, n, resamples, widening = 1) {
  c(sum(total^2),
    widening * sign_forms(crossprod(products), resamples, draw_seed())) / as.double(n)^2
}

# Near some of the inputs, the size of the statistic's function over its root mean square under the
# null.
local_differences <- function(x, labels, locate, total, products) {
  rows <- spread_rows(nrow(x$values), 400L)
  features <- locate(rows)
  square <- function(values) {
    rowSums(features * (features %*% tcrossprod(matrix(values, ncol(features)))))
  }
  list(values = x$values[rows, , drop = FALSE], columns = x$columns, labels = labels,
       ratio = sqrt(pmax(square(total), 0) / pmax(square(products), 1e-300)))
}

# `terms` is as from residual_terms(); without a `total`, that is the sum of the terms. `plan` has
# the number of `resamples`, the inputs' `labels`, and optionally the number of `bundles` and a
# `widening`.
test_terms <- function(terms, x, locate, plan, ...) {
  n <- nrow(x$values)
  products <- bundle_products(terms$terms, equal_blocks(n, plan$bundles %||% max_test_bundles))
  total <- terms$total %||% rowSums(products)
  values <- sign_statistics(total, products, n, plan$resamples, plan$widening %||% 1)
  # Features are of order 1, so products this small are rounding.
  new_test(values, 1e-10 * values[1L] + 1e-20 * (plan$size %||% 1), "squared covariance", ...,
           where = local_differences(x, plan$labels, locate, total, products))
}

# Is the law of `y` given `x` the same in each of the `groups`, which are codes?
test_conditional_laws <- function(x, y, groups, plan, ...) {
  indicators <- diag(max(groups))[, if (max(groups) == 2L) 2L else TRUE, drop = FALSE]
  regressions <- tuned_regressions(x, list(
    y = principal_features(kernel_for_type(y$columns), y, 32L),
    z = function(rows) indicators[groups[rows], , drop = FALSE]
  ))
  if (!groups_overlap(regressions$z, x, groups)) {
    inform("The groups' inputs do not overlap, so the data cannot show whether their",
           "conditional laws differ.", kind = "overlap")
    return(new_test(NA_real_, 0, "squared covariance", ...))
  }
  locate <- input_features(x)
  test_terms(residual_terms(x, regressions, locate), x, locate, plan, ...)
}

# They do if the inputs point to the wrong group for more than a few rows.
groups_overlap <- function(regression, x, groups) {
  rows <- spread_rows(length(groups), max_loo_rows)
  part <- regression_at(regression, x, rows)
  leverage <- as.vector(1 + part$scores^2 %*% regression$gain) / length(groups)
  chances <- regression$target(rows) - part$residuals / pmax(1 - leverage, 0.01)
  if (ncol(chances) == 1L) chances <- cbind(1 - chances, chances)
  shares <- tabulate(groups) / length(groups)
  # Half way between an even choice and one in proportion, so that a small group is not always lost.
  wrong <- max.col(scale_columns(chances, 1 / sqrt(shares)), "first") != groups[rows]
  sum(wrong) >= min(3, min(tabulate(groups[rows], length(shares))) / 4)
}
