# The C core's work over rows, in vectorised R and BLAS. Put under the package's own R code, it
# makes a plain R version of every function. Entries that are not here stay in C, which flatters
# that version.
source("bench/plain-quantiles.R")

plain_coordinates <- function(step, x) {
  values <- x[, step$column, drop = FALSE]
  parameter <- rep(step$parameter, each = nrow(x))
  for (kind in if (any(step$parameter != 0)) intersect(1:4, step$kind)) {
    own <- rep(step$kind == kind, each = nrow(x))
    values[own] <- switch(kind, values[own] - parameter[own], values[own] == parameter[own],
                          cospi(2 * values[own] / parameter[own]),
                          sinpi(2 * values[own] / parameter[own]))
  }
  # Without the warps' rounded corners.
  knots <- split(seq_along(step$warps$knots), rep(seq_along(step$warps$sizes), step$warps$sizes))
  for (j in names(knots)) {
    values[, as.integer(j)] <- stats::approx(step$warps$knots[knots[[j]]], rule = 2L,
                                             step$warps$heights[knots[[j]]],
                                             values[, as.integer(j)])$y
  }
  if (any(step$kind == 5L)) {
    values[, step$kind == 5L] <- tcrossprod(values[, step$kind < 5L], step$loadings)
  }
  values
}

plain_leaf <- function(step, x, y) {
  if (step$metric == "custom") {
    return(kembed:::custom_block(step, x, y))
  }
  mismatches <- Reduce(function(sum, j) {
    sum + step$weight[j] * outer(x[, step$column[j]], y[, step$column[j]], `!=`)
  }, which(step$kind == 6L), 0)
  weighted <- function(values) {
    values <- plain_coordinates(step, values) * rep(step$weight, each = nrow(values))
    values[, step$kind < 6L, drop = FALSE]
  }
  x <- weighted(x)
  y <- weighted(y)
  squares <- function(scale) {
    product <- tcrossprod(cbind(x, rowSums(x^2), 1), scale * cbind(-2 * y, 1, rowSums(y^2)))
    if (is.matrix(mismatches)) product + scale * mismatches else product
  }
  manhattan <- function() {
    Reduce(function(sum, j) sum + abs(outer(x[, j], y[, j], `-`)), seq_len(ncol(x)), mismatches)
  }
  radius <- function(scale) sqrt(abs(squares(scale)))
  switch(step$profile,
    gaussian = exp(squares(-0.5)), matern_12 = exp(-radius(1)), decay = exp(-manhattan()),
    matern_32 = (\(r) (1 + r) * exp(-r))(radius(3)),
    matern_52 = (\(r) (1 + r + r * r / 3) * exp(-r))(radius(5)),
    imq = 1 / sqrt(1 + squares(1)), equal = (manhattan() == 0) + 0, identity = tcrossprod(x, y),
    power = (tcrossprod(x, y) + step$offset)^step$degree,
    energy = (outer(sqrt(rowSums(x^2)), sqrt(rowSums(y^2)), `+`) - radius(1)) / 2
  )
}

plain_entries <- function(program, x, y = NULL) {
  if (nrow(x) == 0L || identical(nrow(y), 0L)) {
    return(matrix(0, nrow(x), NROW(y)))
  }
  stack <- list()
  for (step in program) {
    stack <- switch(step$step,
      leaf = c(list(plain_leaf(step, x, if (is.null(y)) x else y)), stack),
      scale = c(list(step$scale * stack[[1L]]), stack[-1L]),
      sum = c(list(stack[[1L]] + stack[[2L]]), stack[-(1:2)]),
      product = c(list(stack[[1L]] * stack[[2L]]), stack[-(1:2)])
    )
  }
  stack[[1L]]
}

# Blocks of rows whose kernel values stay in the cache.
plain_blocks <- function(rows, cols) {
  size <- max(2^19 %/% max(cols, 1L), 64L)
  lapply(seq_len(ceiling(rows / size)), function(i) ((i - 1) * size + 1):min(i * size, rows))
}

plain_product <- function(program, x, y, v, intercept = 0) {
  v <- as.matrix(v)
  out <- matrix(intercept, nrow(x), ncol(v), byrow = TRUE)
  for (rows in plain_blocks(nrow(x) * (nrow(y) > 0L), nrow(y))) {
    out[rows, ] <- out[rows, ] + plain_entries(program, x[rows, , drop = FALSE], y) %*% v
  }
  out
}

# Features by rows, as backsolve() gives them.
plain_features <- function(nystrom, x) {
  if (nrow(nystrom$points) == 0L) {
    return(matrix(0, 0L, nrow(x)))
  }
  backsolve(nystrom$upper, plain_entries(nystrom$program, nystrom$points, x), transpose = TRUE)
}

plain_diagonal <- function(program, x) .Call(kembed:::C_gram_diagonal, program, x)

plain_moments <- function(nystrom, points, pairs) {
  rank <- nrow(nystrom$points)
  to <- matrix(as.integer(pairs$to), length(pairs$from))
  sums <- lapply(plain_blocks(length(pairs$from), rank), function(rows) {
    states <- unique(c(pairs$from[rows], to[rows, ]))
    features <- plain_features(nystrom, points[states, , drop = FALSE])
    root <- sqrt(pairs$weights[rows])
    side <- function(at) t(features[, match(at, states), drop = FALSE]) * root
    from <- side(pairs$from[rows])
    later <- lapply(seq_len(ncol(to)), function(lag) side(to[rows, lag]))
    each <- function(f) matrix(as.double(unlist(lapply(later, f))), rank)
    list(sum = crossprod(from, root), square = crossprod(from),
         next_sum = each(function(next_side) crossprod(next_side, root)),
         cross = each(function(next_side) crossprod(from, next_side)),
         next_square = each(if (pairs$both_squares) crossprod else function(next_side) NULL))
  })
  c(Reduce(function(a, b) Map(`+`, a, b), sums), list(residual_sum = 0, residual_range = c(0, 0)))
}

# Pivots at random in blocks, as the core does.
plain_pivots <- function(nystrom, x, tolerance, max_rank) {
  features <- t(plain_features(nystrom, x))
  residuals <- plain_diagonal(nystrom$program, x) - rowSums(features^2)
  upper <- nystrom$upper
  chosen <- integer()
  while (ncol(features) < max_rank && any(residuals > tolerance)) {
    open <- which(residuals > tolerance)
    block <- open[utils::head(order(stats::runif(length(open)) / residuals[open]),
                              min(96L, max_rank - ncol(features)))]
    known <- features[block, , drop = FALSE]
    corner <- suppressWarnings(chol(
      plain_entries(nystrom$program, x[block, , drop = FALSE]) - tcrossprod(known), pivot = TRUE,
      tol = max(tolerance, 0.03 * stats::median(residuals[block]))
    ))
    kept <- seq_len(attr(corner, "rank"))
    taken <- attr(corner, "pivot")[kept]
    if (length(kept) == 0L) break
    columns <- plain_entries(nystrom$program, x[block[taken], , drop = FALSE], x) -
      tcrossprod(known[taken, , drop = FALSE], features)
    corner <- corner[kept, kept, drop = FALSE]
    fresh <- t(backsolve(corner, columns, transpose = TRUE))
    upper <- rbind(cbind(upper, t(known[taken, , drop = FALSE])),
                   cbind(matrix(0, length(kept), ncol(upper)), corner))
    features <- cbind(features, fresh)
    residuals <- replace(residuals - rowSums(fresh^2), block[taken], 0)
    chosen <- c(chosen, block[taken])
  }
  list(rows = chosen, upper = upper, residual = max(residuals, 0))
}

plain_spreads <- function(x, columns) {
  x <- as.matrix(x)
  result <- list(spreads = numeric(length(columns)), sizes = numeric(nrow(x)))
  for (j in seq_along(columns)) {
    deviations <- x[, columns[j]] - stats::median(x[, columns[j]])
    if (all(deviations == 0)) next
    reach <- 3 * stats::quantile(abs(deviations[deviations != 0]), 0.9, names = FALSE, type = 1L)
    clipped <- pmin(pmax(deviations, -reach), reach)
    result$spreads[j] <- sqrt(mean((clipped - mean(clipped))^2))
    result$sizes <- result$sizes + (clipped / result$spreads[j] + 0.618)^2
  }
  result
}

plain_loo_risks <- function(rows, filtered) {
  squares <- Reduce(function(sum, j) {
    sum + (rows$targets[, j] - rows$scores %*% (filtered * rows$cross[, j]))^2
  }, seq_len(ncol(rows$cross)), 0)
  losses <- rows$weights * squares
  rbind(colSums(losses / pmax(1 - rows$leverages, 1e-9)^2), colSums(losses))
}

plain_by_block <- function(values, blocks, count) {
  out <- matrix(0, count, ncol(values))
  out[sort(unique(blocks)), ] <- rowsum(values, blocks)
  out
}

plain_held_out_sums <- function(values, modes, pairs, count) {
  values <- kembed:::as_complex(values)
  each <- function(j) rep(kembed:::as_complex(modes)[, j], each = length(pairs$from))
  start <- values[pairs$from, , drop = FALSE]
  squares <- function(z) pairs$weights * (Re(z)^2 + Im(z)^2)
  products <- pairs$far_weights *
    Re(Conj(start - each(2L)) * each(3L) * (values[pairs$far, ] - each(2L)))
  plain_by_block(cbind(squares(values[pairs$to, ] - each(1L) * start), squares(start), products,
                       products^2), pairs$blocks, count)
}

plain_kernel_block_sums <- function(program, x, y, blocks, count) {
  t(Reduce(function(total, rows) {
    total + plain_by_block(plain_entries(program, y[rows, , drop = FALSE], x), blocks[rows], count)
  }, plain_blocks(nrow(y), nrow(x)), 0))
}

plain_core <- list(
  loo_risks = plain_loo_risks, held_out_sums = plain_held_out_sums,
  block_sums = plain_kernel_block_sums, column_spreads = plain_spreads,
  blend_quantiles = plain_blend,
  gram = plain_entries, gram_product = plain_product, moments = plain_moments,
  extend_pivots = plain_pivots, product = `%*%`,
  weighted_square = function(values, weights) crossprod(sqrt(weights) * values),
  definite_inverse = function(square) chol2inv(chol(square)),
  features = function(nystrom, x) {
    features <- plain_features(nystrom, x)
    list(features = t(features),
         residuals = plain_diagonal(nystrom$program, x) - colSums(features^2))
  },
  weigh_targets = function(targets, weights) {
    weighted <- weights * targets
    list(sum = colSums(weighted), squares = colSums(weighted * targets), weighted = weighted)
  },
  nearest_drawn = function(pool, cuts, keys, draws) {
    tried <- array(findInterval(draws, cuts) + 1L, dim(draws))
    distances <- Reduce(function(sum, j) sum + (pool[j, tried] - keys[, j])^2, seq_len(ncol(keys)),
                        0)
    tried[cbind(seq_len(nrow(keys)), max.col(array(-distances, dim(draws)), "first"))]
  },
  residuals = function(nystrom, x, rows) {
    as.double(unlist(lapply(plain_blocks(length(rows), nrow(nystrom$points)), function(block) {
      points <- x[rows[block], , drop = FALSE]
      plain_diagonal(nystrom$program, points) - colSums(plain_features(nystrom, points)^2)
    })))
  },
  dense_factor = function(program, x, ridge) chol(plain_entries(program, x) + diag(ridge)),
  mmd_squared = function(program, x, x_weights, y, y_weights, unbiased) {
    z <- rbind(x, y)
    signed <- c(x_weights, -y_weights)
    sum(vapply(plain_blocks(nrow(z), nrow(z)), function(rows) {
      upto <- seq_len(max(rows))
      entries <- plain_entries(program, z[rows, , drop = FALSE], z[upto, , drop = FALSE])
      sum(signed[rows] * entries %*% (signed[upto] * (2 - (upto >= rows[1L]))))
    }, 0))
  },
  kernel_subset_sums = function(program, x, own, sets) {
    members <- matrix(stats::runif(nrow(x) * sets$count) < 0.5, nrow(x)) + 0
    colSums(members * (plain_product(program, x, x, members) / 2 + own))
  },
  hsic_sums = function(x, y, count, seed, cyclic) {
    centred <- lapply(list(x, y), function(side) {
      entries <- plain_entries(side$program, side$points)
      entries - outer(rowMeans(entries), rowMeans(entries), `+`) + mean(entries)
    })
    replicate(count,
              (\(rows) sum(centred[[1L]] * centred[[2L]][rows, rows]))(sample(nrow(x$points))))
  }
)
