# The eigenvalues of a model, in `values` by decreasing modulus. `position` finds each in `packed`,
# which is LAPACK's layout (src/linalg.h); the stationary one of a centred model has position 0.
koopman_spectrum <- function(matrix, settings, both_sides) {
  packed <- .Call(C_koopman_eigen, matrix, settings$reversible, both_sides)
  values <- complex(real = packed$real, imaginary = packed$imaginary)
  # Rounding must not put another eigenvalue of modulus 1 before the stationary one.
  leading <- order(c(if (settings$center) 1 + 1e-12, Mod(values)), decreasing = TRUE)
  list(values = c(if (settings$center) 1, values)[leading], position = leading - settings$center,
       packed = packed)
}

# Positions of the real eigenvalues and of the first of each conjugate pair, without the stationary
# one. In an uncentred model that is the mode nearest to constant on the data, if any is near.
nonstationary_modes <- function(model, design) {
  values <- model$koopman$values
  stationary <- which(model$koopman$position == 0L)
  if (length(stationary) == 0L) {
    real <- utils::head(which(Im(values) == 0 & Re(values) > 0), 10L)
    states <- design_points(design, held_rows(design, 1000L))
    heights <- Re(evaluate_modes(koopman_modes(model, real), states))
    constancy <- colMeans(heights)^2 / colMeans(heights^2)
    stationary <- real[which.max(replace(constancy, constancy < 0.8, NA))]
  }
  setdiff(which(Im(values) >= 0), stationary)
}

# One complex column for each of these modes; the stationary one's is zero.
eigenvectors <- function(koopman, modes, side) {
  packed <- koopman$packed
  vectors <- if (side == "left" && ncol(packed$left) > 0L) packed$left else packed$right
  position <- koopman$position[modes]
  varying <- position > 0L
  position <- position[varying]
  turn <- sign(packed$imaginary[position])
  first <- position - (turn < 0)
  # LAPACK's left vectors are the conjugates of the transpose's eigenvectors.
  imaginary <- scale_columns(vectors[, first + abs(turn), drop = FALSE],
                             if (side == "left") -turn else turn)
  result <- matrix(0i, nrow(vectors), length(modes))
  result[, varying] <- complex(real = vectors[, first], imaginary = imaginary)
  result
}

# A set of modes is the complex functions x -> features(x) %*% vectors + constants.
koopman_modes <- function(model, modes) {
  vectors <- eigenvectors(model$koopman, modes, "right")
  gap <- model$koopman$values[modes] - 1
  # At a second eigenvalue 1 the constant is free, since the stationary mode is one.
  constants <- ifelse(Mod(gap) > 1e-10, colSums(model$transition$intercept * vectors) / gap, 0i)
  constants[model$koopman$position[modes] == 0L] <- 1
  list(features = model$operator$scores, vectors = vectors, constants = constants)
}

# The Perron-Frobenius eigenfunctions that are dual to koopman_modes().
density_modes <- function(model, modes) {
  koopman <- model$koopman
  stationary <- koopman$position[modes] == 0L
  vectors <- matrix(0i, length(koopman$packed$real), length(modes))
  vectors[, !stationary] <- dual_vectors(koopman, modes[!stationary])
  if (any(stationary) && nrow(vectors) > 0L) {
    # The slight discount picks, of a reducible chain's stationary distributions, the one that the
    # training states flow into.
    vectors[, stationary] <- solve(diag(1 + 1e-13, nrow(vectors)) - t(model$transition$matrix),
                                   model$transition$intercept, tol = 0)
  }
  list(features = model$operator$scores, vectors = vectors, constants = stationary + 0i)
}

# Left eigenvectors with d_j' e_k = 1 if j = k, and else 0. Scaling is enough unless eigenvalues
# repeat. If a repeated one lacks eigenvectors, there is no such set.
dual_vectors <- function(koopman, modes) {
  left <- eigenvectors(koopman, modes, "left")
  right <- eigenvectors(koopman, modes, "right")
  dual <- scale_columns(left, 1 / colSums(left * right))
  values <- koopman$values[modes]
  matches <- max.col(Mod(outer(values, values, `-`)) <= 1e-9 * Mod(values), "first")
  for (group in split(seq_along(modes), matches)[table(matches) > 1L]) {
    overlap <- crossprod(right[, group, drop = FALSE], left[, group, drop = FALSE])
    if (rcond(overlap) > 1e-12) dual[, group] <- left[, group] %*% solve(overlap)
  }
  dual
}

scale_modes <- function(modes, scale) {
  list(features = modes$features, vectors = scale_columns(modes$vectors, scale),
       constants = modes$constants * scale)
}

# The real parts, then the imaginary ones, as one expansion.
modes_expansion <- function(modes) {
  mix_expansion(modes$features, cbind(Re(modes$vectors), Im(modes$vectors)),
                c(Re(modes$constants), Im(modes$constants)))
}

evaluate_modes <- function(modes, values) {
  as_complex(evaluate_expansion(modes_expansion(modes), values))
}

as_complex <- function(parts) {
  count <- ncol(parts) %/% 2L
  structure(complex(real = parts[, seq_len(count)], imaginary = parts[, count + seq_len(count)]),
            dim = c(nrow(parts), count))
}

# Moduli within 1e-10 of 1 are 1 but for rounding.
decay_times <- function(values, step) {
  ifelse(Mod(values) >= 1 - 1e-10, Inf, -step / log(Mod(values)))
}
