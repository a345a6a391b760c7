# Robust Perron cluster analysis (PCCA+). `points` are the values of a constant 1 and then of
# orthonormal functions. Returns the square matrix that maps them to memberships: the crispest such
# that each point's are non-negative and sum to 1.
pcca_transform <- function(points) {
  # Each vertex of the first simplex is the point farthest from the span of those before it.
  first <- which.max(rowSums(points^2))
  others <- qr(t(shift_columns(points, -points[first, ])), LAPACK = TRUE)$pivot
  start <- solve_sets(points[c(first, others[seq_len(ncol(points) - 1L)]), , drop = FALSE])
  points <- points[, -1L, drop = FALSE]
  best <- free <- as.vector(start[-1L, -1L])
  crispness <- function(free) pcca_point(free, points, Inf)$value
  for (power in if (length(free) > 1L) pcca_powers) {
    at <- remember_last(function(free) pcca_point(free, points, power))
    result <- stats::optim(free, function(free) at(free)$value, function(free) at(free)$gradient,
                           method = "BFGS", control = list(fnscale = -1, maxit = max_pcca_steps,
                                                           parscale = rep(max(abs(free)) / 10,
                                                                          length(free))))
    free <- result$par
    gain <- crispness(free) - crispness(best)
    if (gain > 0) best <- free
  }
  if (length(free) > 1L && result$convergence != 0L && gain > 1 / max(pcca_powers)) {
    warn("The search for the crispest sets did not converge. Try fewer.", kind = "sets")
  }
  point <- pcca_point(best, points, Inf)
  rbind(point$lifts, point$slopes, deparse.level = 0L) / sum(point$lifts)
}

# The least membership has a corner wherever another point takes it over. Norms of these rising
# powers round the corners less and less.
pcca_powers <- 4^(3:7)
max_pcca_steps <- 300L

# The memberships' `slopes` sum to zero, so the first is not `free`. Their `lifts` raise each one's
# least value to 0. The crispness `value` is Roeblitz and Weber's, less 1.
pcca_point <- function(free, points, power) {
  free <- matrix(free, ncol(points))
  slopes <- cbind(-rowSums(free), free)
  depths <- -points %*% slopes
  lifts <- apply(depths, 2L, max)
  pulls <- matrix(0, nrow(slopes), ncol(slopes))
  for (j in seq_along(lifts)[is.finite(power)]) {
    near <- which(depths[, j] > lifts[j] * tolerance_floor^(1 / power))
    shares <- (depths[near, j] / lifts[j])^power
    lifts[j] <- lifts[j] * sum(shares)^(1 / power)
    pulls[, j] <- -lifts[j] * colSums(shares / depths[near, j] * points[near, , drop = FALSE]) /
      sum(shares)
  }
  terms <- colSums(slopes^2) / (lifts * sum(lifts))
  gradient <- scale_columns(slopes, 2 / (lifts * sum(lifts))) -
    scale_columns(pulls, terms / lifts + sum(terms) / sum(lifts))
  list(slopes = slopes, lifts = lifts, value = if (all(lifts > 0)) sum(terms) else 0,
       gradient = as.vector(gradient[, -1L] - gradient[, 1L]))
}

solve_sets <- function(...) {
  with_context(solve(..., tol = 1e-14), "The data do not tell this many sets apart", "numerical")
}
