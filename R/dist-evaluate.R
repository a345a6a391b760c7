# A prediction is the distribution of a number at some rows: their `nodes`, a column for each row,
# are the quantiles at the normal `scores`, before they are snapped to the `support`. Every answer
# is read off those broken lines, so all of them agree.
new_prediction <- function(nodes, scores, support, error_share = NULL) {
  list(nodes = nodes, scores = scores, support = support, error_share = error_share)
}

# In all of these, `at` is a vector for all rows, or a matrix with a row for each.
interpolate <- function(x, y, at, question = "left") {
  .Call(C_interpolate_columns, x, y, as_rows(at), question)
}

as_rows <- function(at) {
  if (is.matrix(at)) at else rbind(as.double(at), deparse.level = 0L)
}

quantiles_at <- function(prediction, at) {
  # No level is nearer to 1 than rounding.
  scores <- clamp(stats::qnorm(at), c(-8, 8))
  snap_to_support(prediction$support, interpolate(prediction$scores, prediction$nodes, scores))
}

# The normal score of P(Y <= at), or with `strictly` of P(Y < at).
scores_at <- function(prediction, at, strictly = FALSE) {
  support <- prediction$support
  interpolate(prediction$nodes, prediction$scores, unsnap(support, at, strictly),
              if (strictly && is_continuous(support)) "left" else "right")
}

cdf_at <- function(prediction, at) {
  scores <- scores_at(prediction, at)
  scores[] <- stats::pnorm(scores)
  scores
}

mass_at <- function(prediction, at) {
  from <- scores_at(prediction, at, strictly = TRUE)
  to <- scores_at(prediction, at)
  # In the upper tail, mirrored scores keep a small mass from cancelling.
  mass <- abs(stats::pnorm(-abs(to)) - ifelse(from < 0 & to > 0, stats::pnorm(-from),
                                              stats::pnorm(-abs(from))))
  mass[] <- ifelse(to > from, pmax(mass, .Machine$double.xmin), 0)
  mass
}

# On a lattice or a few values, each one's probability is spread over the stretch it stands for.
density_at <- function(prediction, at) {
  support <- prediction$support
  at <- as_rows(at)
  rows <- rep_len(seq_len(nrow(at)), ncol(prediction$nodes))
  if (is_continuous(support)) {
    line <- function(question) interpolate(prediction$nodes, prediction$scores, at, question)
    density <- pmax(line("slope") * stats::dnorm(line("right")), .Machine$double.xmin)
    is_inside <- at >= support$bounds[1L] & at <= support$bounds[2L] & is.finite(at)
    return(ifelse(is_inside[rows, , drop = FALSE], density, 0))
  }
  nearest <- snap_to_support(support, clamp(at, c(-1e300, 1e300)))
  cells <- support_cells(support, as.vector(nearest))
  heights <- (at >= cells[, 1L] & at <= cells[, 2L]) / pmax(cells[, 2L] - cells[, 1L], 1e-300)
  mass_at(prediction, nearest) * heights[rows, , drop = FALSE]
}

# Minus the log of each row's density at its `y`, or of its probability at a point mass.
log_losses <- function(prediction, y) {
  support <- prediction$support
  y <- cbind(y)
  if (support$step > 0 && is.null(support$values)) {
    return(-log(drop(density_at(prediction, y))))
  }
  mass <- drop(mass_at(prediction, y))
  -log(if (is_continuous(support)) ifelse(mass > 0, mass, density_at(prediction, y)) else mass)
}

# A quadrature of each row's distribution: `values` with a column for each row, and `weights` that
# are as those, or one column for all.
quadrature <- function(prediction) {
  support <- prediction$support
  kept <- which(abs(prediction$scores) <= max(5, min(abs(prediction$scores))))
  values <- snap_to_support(support, prediction$nodes[kept, , drop = FALSE])
  between <- function(ends) (ends[-1L, , drop = FALSE] + ends[-length(kept), , drop = FALSE]) / 2
  # Among few points of a lattice, each gets its exact probability.
  is_coarse <- !is.null(support$values) || diff(support$range) < length(kept) * support$step
  below <- if (is_coarse) {
    t(cdf_at(prediction, t(between(values))))
  } else {
    stats::pnorm(between(cbind(prediction$scores[kept])))
  }
  ones <- rep(1, ncol(below))
  list(values = values, weights = rbind(below, ones) - rbind(0 * ones, below))
}

# Each row's expectation of `values`, which are a function of those of a quadrature.
integrate_over <- function(points, values) {
  if (!is.matrix(values)) dim(values) <- dim(points$values)
  colSums(as.vector(points$weights) * values)
}

means_of <- function(prediction) {
  points <- quadrature(prediction)
  # Rounding must not move a constant, or carry a mean past its values.
  ends <- points$values[c(1L, nrow(points$values)), , drop = FALSE]
  pmin(pmax(integrate_over(points, points$values), ends[1L, ]), ends[2L, ])
}

# Measured from the median, so that a large offset costs no digits.
variances_of <- function(prediction) {
  points <- quadrature(prediction)
  deviations <- shift_columns(points$values, -points$values[ceiling(nrow(points$values) / 2), ])
  pmax(integrate_over(points, deviations^2) - integrate_over(points, deviations)^2, 0)
}

# For each row, the probabilities of falling below `y` and of not exceeding it: the ends of its
# probability integral transform.
pit_at <- function(prediction, y) {
  y <- cbind(y)
  matrix(stats::pnorm(c(scores_at(prediction, y, strictly = TRUE), scores_at(prediction, y))),
         ncol = 2L)
}
