# Robust Perron cluster analysis (PCCA+). `points` are the values of a constant 1 and then of
# orthonormal functions. Returns the square matrix that maps them to memberships: the crispest such
# that each point's are non-negative and sum to 1.
pcca_transform <- function(points) {
  start <- solve_sets(points[simplex_vertices(points), , drop = FALSE])
  complete <- function(free) feasible_transform(matrix(free, ncol(points) - 1L), points)
  crispness <- function(free) {
    transform <- complete(free)
    value <- sum(colSums(transform^2) / pmax(transform[1L, ], 1e-12))
    if (is.finite(value)) value else 0
  }
  free <- start[-1L, -1L]
  if (length(free) > 1L) {
    free <- stats::optim(free, crispness,
                         control = list(fnscale = -1, maxit = 2000L, reltol = 1e-7))$par
  }
  complete(free)
}

solve_sets <- function(...) {
  with_context(solve(..., tol = 1e-14), "The data do not tell this many sets apart", "numerical")
}

# Each vertex is the point farthest from the span of those before it.
simplex_vertices <- function(points) {
  first <- which.max(rowSums(points^2))
  edges <- t(shift_columns(points, -points[first, ]))
  c(first, qr(edges, LAPACK = TRUE)$pivot[seq_len(ncol(points) - 1L)])
}

# The first column makes memberships sum to a constant, and the first row lifts each one's least
# value to 0.
feasible_transform <- function(free, points) {
  slopes <- cbind(-rowSums(free), free)
  lowered <- t(-points[, -1L, drop = FALSE] %*% slopes)
  lift <- lowered[cbind(seq_len(nrow(lowered)), max.col(lowered, "first"))]
  rbind(lift, slopes, deparse.level = 0L) / sum(lift)
}
