# Each mode's held-out `residual`, and its `persistence`: the z-score of its eigenfunction's
# covariance with itself once the state has been renewed, in the direction that its eigenvalue
# predicts. Both pool the folds.
held_out_modes <- function(fit, modes) {
  design <- fit$design
  control <- fit$request$control
  states <- list(values = design$points, columns = fit$state_columns)
  folds <- if (is_streamed(design)) {
    pair_reach(fit)
  } else {
    pair_folds(design, states, held_rows(design), pair_reach(fit))
  }
  parts <- fold_moments(fit$basis, design, folds, control, fit$reversible)
  moments <- pool_moments(parts)
  covariance <- moments$square - fit$center * tcrossprod(moments$sum)
  own <- in_basis(fit, modes, covariance)
  twins <- lapply(seq_along(parts), function(f) {
    model <- refit_model(fit, pool_moments(parts[-f]), both_sides = FALSE)
    found <- twin_modes(c(model, fit["basis"]), own, covariance)
    c(found[c("values", "constants")], list(expansion = modes_expansion(found)))
  })
  steps <- renewal_steps(fit)
  job <- rule(part_held_out_sums, twins, folds, steps,
              bootstrap_blocks(row_count(design), pair_reach(fit, steps)))
  sums <- over_parts(design, job, rbind, "Checking modes on held-out pairs", control)
  sums <- rowsum(sums, rownames(sums))
  field <- function(position) column_group(sums, position, length(modes))
  products <- field(3L)
  between_blocks <- colSums(shift_columns(products, -colMeans(products))^2)
  # Under the null, overlapping windows make neighbouring products alike.
  within_pairs <- colSums(field(4L)) * max(2 * window_span(fit) / 3, 1)
  list(residual = sqrt(colSums(field(1L)) / colSums(field(2L))),
       persistence = colSums(products) / sqrt(pmax(between_blocks, within_pairs)))
}

# A model's eigenfunctions as `vectors` on the basis's features, their products with the features'
# covariance, and their standard deviations.
in_basis <- function(model, modes, covariance) {
  vectors <- model$basis$upper %*% modes_expansion(koopman_modes(model, modes))$coefficients
  covariances <- covariance %*% vectors
  list(vectors = as_complex(vectors), covariances = as_complex(covariances),
       sizes = sqrt(pmax(rowSums(matrix(colSums(vectors * covariances), ncol = 2L)), 1e-300)))
}

# For each of the fit's `own` modes, the refitted model's that is most correlated with it, scaled to
# variance 1.
twin_modes <- function(model, own, covariance) {
  candidates <- which(Im(model$koopman$values) >= 0 & model$koopman$position > 0L)
  if (length(candidates) == 0L) {
    count <- length(own$sizes)
    return(list(features = model$operator$scores, vectors = matrix(0i, 0L, count),
                constants = complex(count), values = complex(count)))
  }
  theirs <- in_basis(model, candidates, covariance)
  likeness <- scale_columns(Mod(crossprod(Conj(own$covariances), theirs$vectors)), 1 / theirs$sizes)
  best <- max.col(likeness, "first")
  c(scale_modes(koopman_modes(model, candidates[best]), 1 / theirs$sizes[best]),
    list(values = model$koopman$values[candidates[best]]))
}

part_held_out_sums <- function(part, twins, folds, steps, count) {
  far <- later_states(part, steps)
  blocks <- part_blocks(part, count)
  sums <- do.call(rbind, Map(function(modes, rows) {
    if (length(rows) > 0L) held_out_sums(modes, part, rows, far, blocks, steps)
  }, twins, part_folds(part, folds)))
  rowsum(sums, rownames(sums))
}

# By block, four sums for each mode: squared residuals, squared values, the products across `steps`
# with the states `far`, and those products' squares.
held_out_sums <- function(modes, design, rows, far, blocks, steps) {
  turn_back <- exp(-1i * steps * Arg(modes$values))
  by_batches(length(rows), function(batch) {
    pairs <- rows[batch]
    reached <- !is.na(far[pairs])
    states <- distinct_rows(cbind(design$from[pairs], design$to[pairs],
                                  ifelse(reached, far[pairs], design$to[pairs])))
    values <- evaluate_complex(modes$expansion, design$points[states$rows, , drop = FALSE])
    at <- lapply(1:3, function(side) values[states$at[, side], , drop = FALSE])
    centred <- function(values) shift_columns(values, -modes$constants)
    weights <- design$weights[pairs]
    turned <- scale_columns(centred(at[[3L]]), turn_back)
    products <- weights * reached * Re(Conj(centred(at[[1L]])) * turned)
    rowsum(cbind(weights * squared_modulus(at[[2L]] - scale_columns(at[[1L]], modes$values)),
                 weights * squared_modulus(at[[1L]]), products, products^2), blocks[pairs])
  })
}

squared_modulus <- function(values) {
  Re(values)^2 + Im(values)^2
}
