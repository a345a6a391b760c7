# Each mode's held-out `residual`, and its `persistence`: the z-score of its eigenfunction's
# covariance with itself once the state has been renewed, in the direction that its eigenvalue
# predicts. Both pool the folds.
held_out_modes <- function(fit, modes) {
  design <- fit$design
  control <- fit$request$control
  folds <- design_folds(design, fit$state_columns, pair_dependence(fit))
  parts <- fold_moments(fit$nystrom, design, folds, control, fit$reversible)
  moments <- pool_moments(parts)
  covariance <- moments$square - fit$center * tcrossprod(moments$sum)
  own <- in_features(fit, modes, covariance)
  matches <- lapply(seq_along(parts), function(f) {
    model <- refit_model(fit, pool_moments(parts[-f]), both_sides = FALSE)
    found <- matched_modes(c(model, fit["nystrom"]), own, covariance)
    c(found[c("values", "constants")], list(expansion = modes_expansion(found)))
  })
  steps <- renewal_steps(fit)
  job <- partial(part_held_out_sums, matches, folds, steps,
                 bootstrap_blocks(row_count(design), pair_dependence(fit, steps)))
  sums <- over_chunks(design, job, add_lists, "Checking modes on held-out pairs", control)
  sums <- sums[[2L]][sums[[1L]] > 0L, , drop = FALSE]
  field <- function(position) column_group(sums, position, length(modes))
  products <- field(3L)
  between_blocks <- colSums(shift_columns(products, -colMeans(products))^2)
  # Under the null, overlapping windows make neighbouring products alike.
  within_pairs <- colSums(field(4L)) * max(2 * window_span(fit) / 3, 1)
  list(residual = sqrt(colSums(field(1L)) / colSums(field(2L))),
       persistence = colSums(products) / sqrt(pmax(between_blocks, within_pairs)))
}

# A model's eigenfunctions as `vectors` on the feature map's features, their products with the
# features' covariance, and their standard deviations.
in_features <- function(model, modes, covariance) {
  vectors <- model$nystrom$upper %*% modes_expansion(koopman_modes(model, modes))$coefficients
  covariances <- covariance %*% vectors
  list(vectors = as_complex(vectors), covariances = as_complex(covariances),
       sizes = sqrt(pmax(rowSums(matrix(colSums(vectors * covariances), ncol = 2L)), 1e-300)))
}

# For each of the fit's `own` modes, the refitted model's that is most correlated with it, scaled to
# variance 1.
matched_modes <- function(model, own, covariance) {
  candidates <- which(Im(model$koopman$values) >= 0 & model$koopman$position > 0L)
  if (length(candidates) == 0L) {
    count <- length(own$sizes)
    return(list(features = model$operator$scores, vectors = matrix(0i, 0L, count),
                constants = complex(count), values = complex(count)))
  }
  theirs <- in_features(model, candidates, covariance)
  likeness <- scale_columns(Mod(crossprod(Conj(own$covariances), theirs$vectors)), 1 / theirs$sizes)
  best <- max.col(likeness, "first")
  c(scale_modes(koopman_modes(model, candidates[best]), 1 / theirs$sizes[best]),
    list(values = model$koopman$values[candidates[best]]))
}

# By block, the number of pairs, and the sums of held_out_sums() in src/edmd.h.
part_held_out_sums <- function(part, matches, folds, steps, count) {
  far <- later_states(part, steps)
  reached <- !is.na(far)
  far[!reached] <- part$to[!reached]
  blocks <- part_blocks(part, count)
  fold_sums <- function(modes, rows) {
    numbers <- cbind(modes$values, modes$constants, exp(-1i * steps * Arg(modes$values)))
    sum_batches(length(rows), function(batch) {
      own <- rows[batch]
      states <- distinct_rows(cbind(part$from[own], part$to[own], far[own]))
      pairs <- list(from = states$at[, 1L], to = states$at[, 2L], far = states$at[, 3L],
                    blocks = blocks[own], weights = part$weights[own],
                    far_weights = part$weights[own] * reached[own])
      values <- evaluate_expansion(modes$expansion, part$points[states$rows, , drop = FALSE])
      list(as.double(tabulate(blocks[own], count)),
           .Call(C_held_out_sums, values, cbind(Re(numbers), Im(numbers)), pairs, count))
    })
  }
  folds <- part_folds(part, folds)
  used <- lengths(folds) > 0L
  Reduce(add_lists, Map(fold_sums, matches[used], folds[used]))
}
