# Nystrom features, from a pivoted Cholesky factor (src/nystrom.h). `residual` bounds the
# residual diagonal, unless the factor is `capped`: stopped by its rank short of its tolerance.
new_nystrom <- function(geometry, rows = integer(), upper = matrix(0, 0L, 0L), residual) {
  list(program = geometry$program, points = geometry$points[rows, , drop = FALSE], rows = rows,
       upper = upper, residual = residual, capped = FALSE)
}

default_max_pivots <- 2000L

# Residuals below this share of the kernel's size are rounding.
tolerance_floor <- 1e-13

factor_tolerance <- function(geometry, lambda, control) {
  tolerance <- if (!is.null(control$tol)) {
    control$tol * geometry$size
  } else if (!is.null(lambda)) {
    # A spectrum averages the errors over the pairs, and the worst of many lies far above that.
    slack <- if (is.null(geometry[["to"]])) 1 else clamp(row_count(geometry) / 25000, c(1, 8))^2
    min(slack * lambda / 100, 1e-6 * geometry$size)
  } else {
    # An inner product has a finite rank, whose last directions may be small and still matter.
    if (has_inner_product(geometry$program)) 0 else 1e-8 * geometry$size
  }
  max(tolerance, tolerance_floor * geometry$size)
}

complete_nystrom <- function(geometry, control, tolerance = tolerance_floor * geometry$size) {
  check_dense_memory(geometry, complete_matrices, control)
  choice <- .Call(C_complete_pivots, geometry$program, geometry$points, tolerance)
  new_nystrom(geometry, choice$rows, choice$upper, choice$residual)
}

# The n x n matrices alive at once while a complete factor is decomposed.
complete_matrices <- 8

check_dense_memory <- function(geometry, matrices, control) {
  n <- nrow(geometry$points)
  check_memory(matrices * n^2, paste("The dense solver on", n, "rows"),
               "Use fit_control(solver = \"low_rank\")", control$max_memory)
}

# Pivots among a bounded set of candidates, then scans the rows for those still above the tolerance
# and draws the next candidates from them.
low_rank_nystrom <- function(geometry, tolerance, max_pivots, control) {
  n <- max(nrow(geometry$points), geometry[["stream"]]$count)
  pool <- min(n, max(max_candidates, 2 * max_pivots))
  max_pivots <- min(max_pivots, n)
  affordable <- sum(fits_memory(low_rank_doubles(pool, seq_len(max_pivots)), control$max_memory))

  nystrom <- new_nystrom(geometry, residual = tolerance)
  candidates <- first_candidates(geometry, pool)
  # Pivots that serve m rows leave about r / m of the others above the tolerance. Scanning every so
  # many rows first keeps that within one set of candidates, so that one full scan is enough.
  strides <- Filter(function(stride) n / stride >= 2 * max_candidates, 16^(8:1))
  repeat {
    # Candidates cannot show rare regions until every row has been scanned, so some of the rank is
    # kept back.
    limit <- if (candidates$seen_all) affordable else affordable - affordable %/% 8L
    choice <- .Call(C_extend_pivots, nystrom, candidates$points, tolerance, limit)
    nystrom$points <- rbind(nystrom$points, candidates$points[choice$rows, , drop = FALSE])
    nystrom$rows <- c(nystrom$rows, candidates$rows[choice$rows])
    nystrom$upper <- choice$upper
    reached <- choice$residual <= tolerance &&
      (candidates$is_complete || (candidates$seen_all && length(choice$rows) == 0L))
    if (reached || length(nystrom$rows) == affordable) break
    if (length(nystrom$rows) == limit) strides <- NULL
    candidates <- scan_candidates(nystrom, geometry, c(strides, 1)[1L], pool, control)
    strides <- strides[-1L]
  }

  nystrom$capped <- !reached
  if (nystrom$capped && affordable < max_pivots) {
    check_memory(low_rank_doubles(pool, max_pivots), paste("A factor of rank", max_pivots),
                 "Lower `max_pivots`", control$max_memory)
  }
  nystrom
}

# The candidates' features, and the r x r matrices of the moments and their decomposition.
low_rank_doubles <- function(candidates, rank) {
  rank * (candidates + complete_matrices * rank)
}

nystrom_features <- function(nystrom, values, max_memory = memory_limit()) {
  map_to_features(nystrom, values, max_memory)$features
}

# The `features`, and the `residuals` of the kernel's diagonal.
map_to_features <- function(nystrom, values, max_memory) {
  check_memory(as.double(nrow(values)) * nrow(nystrom$points), "The matrix of features",
               "Use fewer rows or pivots", max_memory)
  mapped <- .Call(C_features, nystrom, values)
  if (!is.finite(sum(mapped$residuals))) abort_numerical("overflow")
  mapped
}

check_definite <- function(smallest_residual, geometry) {
  if (smallest_residual < -1e-6 * geometry$size) abort_numerical("indefinite")
}

relative_error <- function(residual, geometry) {
  if (geometry$size > 0) max(residual, 0) / geometry$size else 0
}
