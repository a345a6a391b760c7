# The one test of conditional distributions. If Y is independent of Z given X, the residuals of
# their features on X are uncorrelated near every x. The statistic is the squared norm of the mean
# of (features of x) x (residuals of z) x (residuals of y), whose bias is a product of the two
# regressions' errors. Its null distribution comes from random signs.

min_conditional_rows <- 10L

# The statistic's `total`, and `terms(rows)`: the two factors of each row's share in it, for the
# bootstrap. The regression of y also removes from the first factor what it can explain, and shrinks
# the second by the row's leverage; allowing for both brings the level closer.
residual_terms <- function(regressions, locate) {
  n <- regressions$y$regression$rows$count
  at <- function(rows) {
    own <- regression_at(regressions$y, rows)
    c(own,
      list(directions = row_tensor(locate(rows), regression_at(regressions$z, rows)$residuals)))
  }
  sums <- sum_batches(n, function(rows) {
    part <- at(rows)
    list(crossprod(part$directions, part$residuals), colSums(part$directions),
         crossprod(part$scores, part$directions))
  })
  operator <- regressions$y$regression$operator
  filtered <- operator$filtered
  list(total = sums[[1L]], terms = function(rows) {
    part <- at(rows)
    shrinkage <- 1 - (1 + part$scores^2 %*% (filtered * (2 - filtered * operator$variances))) / n
    list(shift_columns(part$directions - part$scores %*% (filtered * sums[[3L]] / n),
                       -sums[[2L]] / n),
         part$residuals / sqrt(pmax(as.vector(shrinkage), 0.01)))
  })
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

# `plan` has the number of `resamples` and the inputs' `labels`; and optionally an `inflation` of
# the resamples, a number of `blocks` of time, and the kernels' `size`.
test_residuals <- function(regressions, x, plan, ...) {
  n <- nrow(x$values)
  locate <- input_features(x)
  terms <- residual_terms(regressions, locate)
  # A sign goes to a block of rows, to bound the cost. Rows that lie together may be alike, so
  # blocks are drawn at random unless they must be stretches of time.
  order <- if (is.null(plan$blocks)) sample.int(n) else seq_len(n)
  products <- block_products(terms$terms, order, plan$blocks %||% max_sign_blocks)
  null <- (plan$inflation %||% 1) * sign_forms(crossprod(products), plan$resamples, draw_seed())
  # Signs cannot show the variance of a joint event that was never seen, but new pairings can.
  if (expected_coincidences(regressions) < 10) {
    null <- pmax(sort(null), sort(permuted_norms(terms$terms, sample.int(n), plan$resamples)[-1L]))
  }
  local_test(c(sum(terms$total^2), null),
             local_differences(x, plan$labels, locate, terms$total, products), n, plan, ...)
}

# The plan for products of these `samples`, whose rows are in order of time. A product of two
# independent series forgets as soon as either does.
in_time_blocks <- function(plan, samples, count = nrow(samples[[1L]]$values)) {
  rows <- new_rows(count = count, dependence = min(vapply(samples, autocorrelation_time, 0)))
  plan$blocks <- block_count(rows, 2L * min_blocks, max_sign_blocks)
  replace(plan, "inflation", 1 / (1 - missed_variance(rows, plan$blocks)))
}

local_test <- function(values, where, n, plan, ...) {
  values <- values / as.double(n)^2
  # Features are of order 1, so products this small are rounding.
  new_test(values, 1e-10 * values[1L] + 1e-20 * (plan$size %||% 1), "squared covariance", ...,
           where = where)
}

# About how many rows would have large residuals in both regressions by chance.
expected_coincidences <- function(regressions) {
  n <- regressions$y$regression$rows$count
  n * prod(vapply(regressions, function(regression) {
    squares <- by_batches(n, function(rows) {
      cbind(rowSums(regression_at(regression, rows)$residuals^2))
    })
    if (any(squares^2 > 0)) mean(squares)^2 / mean(squares^2) else 1
  }, 0))
}

# Is the distribution of `y` given `x` the same in each of the `groups`, which are codes? The `plan`
# says whether rows are `dependent`, or with NULL leaves that to them and their `tables`.
test_conditional_groups <- function(x, y, groups, plan, ...) {
  indicators <- diag(max(groups))[, if (max(groups) == 2L) 2L else TRUE, drop = FALSE]
  membership <- tuned_regression(x, function(rows) indicators[groups[rows], , drop = FALSE])
  if (!groups_overlap(membership, groups)) {
    inform("The groups' inputs do not overlap, so the data cannot show whether their",
           "conditional distributions differ.", kind = "overlap")
    return(new_test(NA_real_, 0, "squared covariance", ...))
  }
  response <- tuned_regression(x, principal_features(kernel_for_type(y$columns), y, 32L))
  regressions <- list(y = response, z = membership)
  if (isFALSE(plan$dependent)) {
    return(test_residuals(regressions, x, plan, ...))
  }
  errors <- lapply(regressions, function(own) {
    residuals <- regression_at(own, seq_len(min(length(groups), 20000L)))$residuals
    numeric_sample(residuals[, utils::tail(seq_len(ncol(residuals)), 4L), drop = FALSE])
  })
  is_found <- is.null(plan$dependent) && is_serial(errors$y, tables = plan$tables)
  if (is_found || isTRUE(plan$dependent)) plan <- in_time_blocks(plan, errors, length(groups))
  noting_dependence(test_residuals(regressions, x, plan, ...), is_found)
}

# They do if the inputs point to the wrong group for more than a few rows.
groups_overlap <- function(tuned, groups) {
  rows <- spread_rows(length(groups), max_loo_rows)
  fitted <- evaluate_expansion(tuned$expansion, design_points(tuned$regression$design, rows))
  chances <- held_out(fitted, tuned$target(rows), leverages(tuned$regression, rows), 0.01)
  if (ncol(chances) == 1L) chances <- cbind(1 - chances, chances)
  shares <- tabulate(groups) / length(groups)
  # Half way between an even choice and one in proportion, so that a small group is not always lost.
  wrong <- max.col(scale_columns(chances, 1 / sqrt(shares)), "first") != groups[rows]
  sum(wrong) >= min(3, min(tabulate(groups[rows], length(shares))) / 4)
}
