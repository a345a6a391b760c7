# After a first descent on the whole geometry: is the rough part wanted, and are any directions?

# What each must gain, in log likelihood. The rough part pays Akaike's price for its share and
# width. A direction is the best of many, and on data without any it gains about 1 for each loading.
rough_cost <- 2
loading_cost <- 1.5

# `best` and the result are as from descent_point().
refine_geometry <- function(best, space, objective, progress) {
  rough <- c("share", "rough", "own_rough")
  smooth <- replace(space, "sds", list(space$sds[!names(space$sds) %in% rough]))
  without <- descent_point(smooth, objective, best$parts[!names(best$parts) %in% rough])
  if (without$value < best$value + rough_cost) {
    space <- smooth
    best <- without
  }
  map <- telling_directions(best, space, objective)
  if (is.null(map)) {
    return(best)
  }
  space$sds$map <- rep(own_sds[["map"]] * space$own_sd, length(map))
  mapped <- descend(space, objective, c(best$parts, list(map = as.vector(map))),
                    descent_steps(objective), progress)
  if (mapped$value < best$value - loading_cost * sum(map != 0)) mapped else best
}

# Each adds a loading for every column to the descent.
max_directions <- 8L
max_map_columns <- 200L
# Two draws of the largest eigenvalue of noise rarely differ by this factor, from five columns on.
direction_margin <- 1.6

# The directions along which a finer metric would lower the score, and one to spare; or NULL. They
# are eigenvectors of its gradient in the metric. Adding the blocks' gradients with alternating
# signs shows what chance would give.
telling_directions <- function(best, space, objective) {
  plain <- which(!is_factor_column(space$columns))
  varies <- is.finite(best$kernel$bandwidth[plain])
  if (objective$subsamples < 2L || !sum(varies) %in% 2:max_map_columns) {
    return(NULL)
  }
  metrics <- descent_point(space, objective, best$parts, with_metrics = TRUE)$score$metrics
  # Half way to the starting bandwidths, so that a column which was given up can come back.
  factors <- exp(best$parts$own[plain][varies] / 2)
  spectrum <- function(signs) {
    slopes <- matrix(metrics %*% rep_len(signs, ncol(metrics)), length(plain))[varies, varies]
    eigen(-(slopes + t(slopes)) * tcrossprod(factors), symmetric = TRUE)
  }
  found <- spectrum(1)
  count <- sum(found$values > direction_margin * max(abs(spectrum(c(1, -1))$values)))
  if (count == 0L) {
    return(NULL)
  }
  count <- min(count + 1L, max_directions, sum(varies))
  map <- matrix(0, count, length(best$parts$own))
  # Each starts by adding half of the metric that is there.
  map[, plain[varies]] <- t(found$vectors[, seq_len(count), drop = FALSE] / factors) /
    (sqrt(2) * exp(best$parts$shared))
  map
}
