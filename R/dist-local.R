# The local part of a distribution's stages.

# The path with its `local` part, as from new_local(), and the training rows' neighbours that are
# `near`. `position` is that of a typical lambda.
with_neighbours <- function(path, kernel, x, ranking, position) {
  local <- new_local(kernel, x, path$rows, ranking)
  near <- local_neighbours(local, local$points[local$point, , drop = FALSE], path$rows$left_out)
  local$overlaps <- local_overlaps(local, near, path, position)
  others <- path$scored[!is_pivot(design_points(path$design, path$scored), path$nystrom$points)]
  local$skips_pivots <- length(others) >= min_unpivoted_share * length(path$scored)
  if (local$skips_pivots) path$scored <- others
  c(path, list(local = local, near = near))
}

# A pivot sits on the tip of its own feature, which neighbours cannot level out. No new row does, so
# its held-out error says nothing of theirs.
is_pivot <- function(values, pivots) {
  utils::tail(row_labels(rbind(pivots, values)), nrow(values)) <= nrow(pivots)
}

# Where fewer rows are left, they are only those of the densest regions.
min_unpivoted_share <- 0.5

overlap_probes <- 24L

# Leaving a row out of the low-rank regression moves its fitted value, and those of its neighbours.
# This is their kriged move over its own, for each point. Both are covariances under the posterior,
# which some fixed draws from it give without a pass over all pairs.
local_overlaps <- function(local, near, path, position) {
  spectrum <- path$spectrum
  draws <- matrix(sign(uniforms(nrow(spectrum$axes) * overlap_probes, 3L) - 0.5),
                  ncol = overlap_probes)
  probes <- mix_expansion(spectrum$scores,
                          sqrt(path$filtered[, position]) * crossprod(spectrum$axes, draws),
                          path$design$center * rep_len(c(1, -1), overlap_probes))
  values <- evaluate_expansion(probes, local$points)
  own <- values[local$point, , drop = FALSE]
  overlaps <- rowSums(own * krige(near, t(local$counts * values), own)) / (rowSums(own^2) + 1e-300)
  replace(numeric(length(local$counts)), local$point, overlaps)
}

# Adds the `local` part to a stage that has these `targets` at the training `site`: the `sums` of
# its residuals at each point, and the `share` of their kriging that held-out rows bear out.
localise <- function(stage, path, site, targets) {
  if (is.null(path[["local"]])) {
    return(stage)
  }
  weights <- path$design$weights
  targets <- cbind(targets)
  fitted <- fitted_at(site, stage)
  stage$local <- list(sums = point_sums(path$local, weights, targets - fitted))
  rows <- path$scored
  targets <- targets[rows, , drop = FALSE]
  parts <- stage_parts(site_rows(site, rows), stage, fitted[rows, , drop = FALSE], targets)
  share <- sum(weights[rows] * parts$local * (targets - parts$global)) /
    sum(weights[rows] * parts$local^2)
  stage$local <- if (isTRUE(share > 0)) c(stage$local, list(share = min(share, max_local_share)))
  stage
}

# Kriging is tuned for one target, and may shrink another too much; but not by more than this.
max_local_share <- 1.5

# The sum of the squared weights that a row gives to its neighbours' observations.
local_leverages <- function(site, stage) {
  if (is.null(stage[["local"]])) {
    return(0)
  }
  squares <- replace(site$near, "weights", list(site$near$weights^2))
  stage$local$share^2 * drop(krige(squares, rbind(site$path$local$counts)))
}
