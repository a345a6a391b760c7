# A space is a compiled kernel with the points it was fitted on, and its size there.
new_space <- function(kernel, sample, center = FALSE) {
  program <- compile_kernel(kernel, sample$columns, if (center) origin_in(kernel, sample$values))
  list(program = program, points = sample$values, size = largest_diagonal(program, sample$values))
}

# A basis is the feature map of a pivoted Cholesky factor (src/basis.h). `residual` bounds the
# residual diagonal, unless the factor is `capped`: stopped by its rank short of its tolerance.
new_basis <- function(space, rows = integer(), upper = matrix(0, 0L, 0L), residual = Inf) {
  list(program = space$program, points = space$points[rows, , drop = FALSE], rows = rows,
       upper = upper, residual = residual, capped = FALSE)
}

default_max_pivots <- 2000L

# Residuals below this share of the kernel's size are rounding.
tolerance_floor <- 1e-13

factor_tolerance <- function(space, lambda, control) {
  tolerance <- if (!is.null(control$tol)) {
    control$tol * space$size
  } else if (!is.null(lambda)) {
    # A spectrum averages the errors over the pairs, and the worst of many lies far above that.
    slack <- if (is.null(space[["to"]])) 1 else min(max(row_count(space) / 25000, 1), 8)
    min(slack * lambda / 100, 1e-6 * space$size)
  } else {
    # An inner product has a finite rank, whose last directions may be small and still matter.
    if (has_inner_product(space$program)) 0 else 1e-8 * space$size
  }
  max(tolerance, tolerance_floor * space$size)
}

complete_basis <- function(space, control, tolerance = tolerance_floor * space$size) {
  check_dense_memory(space, complete_matrices, control)
  choice <- .Call(C_complete_pivots, space$program, space$points, tolerance)
  new_basis(space, choice$rows, choice$upper, choice$residual)
}

# The n x n matrices alive at once while a complete factor is decomposed.
complete_matrices <- 8

check_dense_memory <- function(space, matrices, control) {
  n <- nrow(space$points)
  check_memory(matrices * n^2, paste("The dense solver on", n, "rows"),
               "Use fit_control(solver = \"low_rank\")", control$max_memory)
}

# Pivots among a bounded set of candidates, then scans the rows for those still above the tolerance
# and draws the next candidates from them.
low_rank_basis <- function(space, tolerance, max_pivots, control) {
  n <- max(nrow(space$points), space[["stream"]]$count)
  pool <- min(n, max(max_candidates, 2 * max_pivots))
  max_pivots <- min(max_pivots, n)
  affordable <- sum(fits_memory(low_rank_doubles(pool, seq_len(max_pivots)), control$max_memory))

  basis <- new_basis(space)
  candidates <- first_candidates(space, pool)
  strides <- scan_strides(n)
  repeat {
    # Candidates cannot show rare regions until every row has been scanned, so some of the rank is
    # kept back.
    limit <- if (candidates$seen_all) affordable else affordable - affordable %/% 8L
    choice <- .Call(C_extend_pivots, basis, candidates$points, tolerance, limit)
    basis <- add_pivots(basis, candidates, choice, tolerance)
    reached <- choice$residual <= tolerance &&
      (candidates$is_complete || (candidates$seen_all && length(choice$rows) == 0L))
    if (reached || length(basis$rows) == affordable) break
    if (length(basis$rows) == limit) strides <- NULL
    candidates <- scan_candidates(basis, space, c(strides, 1)[1L], pool, control)
    strides <- strides[-1L]
  }

  basis$capped <- !reached
  if (basis$capped && affordable < max_pivots) {
    check_memory(low_rank_doubles(pool, max_pivots), paste("A factor of rank", max_pivots),
                 "Lower `max_pivots`", control$max_memory)
  }
  basis
}

add_pivots <- function(basis, candidates, choice, tolerance) {
  replace(basis, c("points", "rows", "upper", "residual"), list(
    rbind(basis$points, candidates$points[choice$rows, , drop = FALSE]),
    c(basis$rows, candidates$rows[choice$rows]), choice$upper, tolerance
  ))
}

# The candidates' features, and the r x r matrices of the moments and their decomposition.
low_rank_doubles <- function(candidates, rank) {
  rank * (candidates + complete_matrices * rank)
}

basis_features <- function(basis, values, max_memory = memory_limit()) {
  map_to_features(basis, values, max_memory)$features
}

# The `features`, and the `residuals` of the kernel's diagonal.
map_to_features <- function(basis, values, max_memory) {
  check_memory(as.double(nrow(values)) * nrow(basis$points), "The matrix of features",
               "Use fewer rows or pivots", max_memory)
  mapped <- .Call(C_features, basis, values)
  if (!is.finite(sum(mapped$residuals))) abort_numerical("overflow")
  mapped
}

check_definite <- function(smallest_residual, space) {
  if (smallest_residual < -1e-6 * space$size) abort_numerical("indefinite")
}

relative_error <- function(residual, space) {
  if (space$size > 0) max(residual, 0) / space$size else 0
}
