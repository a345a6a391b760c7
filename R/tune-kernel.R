# Chooses the kernel of a regression by descent on held-out errors.

# Returns the tuned `kernel`, a guess at `lambda`, and the number of its parameters that the data
# have `determined`. Unless the `whole` geometry is wanted, only free bandwidths are chosen.
tune_kernel <- function(requested, x, problem, settings, whole = FALSE) {
  free <- free_leaves(requested)
  subsamples <- if (length(free) > 0L) tuning_subsamples(problem)
  objective <- if (length(subsamples) > 0L) {
    block_objective(x, subsamples, problem$targets(), problem$rows(), settings)
  }
  if (is.null(objective)) {
    return(list(kernel = resolve_on(requested, x), determined = 0))
  }
  if (shows_progress(settings$control)) cli::cli_progress_bar("Choosing the kernel")
  caller <- environment()
  progress <- function() {
    if (shows_progress(settings$control)) cli::cli_progress_update(.envir = caller)
  }
  if (whole) {
    space <- geometry_space(requested, x, objective$count)
  } else {
    start <- resolve_on(requested, x)
    space <- bandwidth_space(start, free, x, objective$count,
                             if (settings$center) origin_in(start, x$values))
    space$size <- largest_diagonal(compile_kernel(start, x$columns, space$origin),
                                   objective$blocks[[1L]]$x)
  }
  best <- descend(space, objective, steps = descent_steps(objective), progress = progress)
  if (whole) best <- refine_geometry(best, space, objective, progress)
  tuned <- list(kernel = best$kernel, lambda = min(best$ridges) / problem$count)
  if (problem$count > 2L * all_tuning_rows && (!whole || effective_columns(space, best$parts) <= max_narrowed_columns)) {
    tuned <- narrow_for_size(tuned, free, x, problem, settings)
  }
  if (!is.null(problem[["clocks"]])) tuned <- widen_clocks(tuned, free, x, problem, settings)
  c(tuned, list(determined = determined_count(space, best$parts)))
}

descent_steps <- function(objective) {
  if (objective$subsamples > 2L) getOption("k.steps", 15L) else 20L
}

# In more columns than this, a small factor cannot resolve a narrower kernel, and the local part must
# find the detail.
max_narrowed_columns <- 3

# The participation ratio of the columns' shares in the metric.
effective_columns <- function(space, parts) {
  shares <- exp(-parts$own) * is.finite(space$start$bandwidth)
  sum(shares^2)^2 / (sum(shares^4) + 1e-300)
}

# Under a normal prior, a parameter's square in its units tells how far the data determine it.
determined_count <- function(space, parts) {
  count <- function(name) sum(pmin((parts[[name]] / space$sds[[name]])^2, 2))
  shapes <- intersect(c("own_bends", "own_rough"), names(parts))
  min(length(space$free) + count("own"), space$varying) + sum(vapply(shapes, count, 0)) +
    sum(parts[["map"]] != 0)
}

# Drops a rough part that gains nothing, and adds the directions that do gain.
refine_geometry <- function(best, space, objective, progress) {
  rough <- c("share", "rough", "own_rough")
  smooth <- replace(space, "sds", list(space$sds[!names(space$sds) %in% rough]))
  without <- descent_point(smooth, objective, best$parts[!names(best$parts) %in% rough])
  if (without$value < best$value + getOption("k.drop", 2)) {
    space <- smooth
    best <- without
  }
  map <- telling_directions(best, space, objective)
  if (is.null(map)) {
    return(best)
  }
  space$sds$map <- rep(getOption("k.mapsd", 1) * space$own_sd, length(map))
  mapped <- descend(space, objective, c(best$parts, list(map = as.vector(map))), descent_steps(objective), progress)
  if (isTRUE(getOption("k.v"))) cat("map", nrow(map), "gain", best$value - mapped$value, "of", sum(map != 0), objective$count, "\n")
  if (mapped$value < best$value - getOption("k.mapcost", 1.5) * sum(map != 0)) mapped else best
}

max_directions <- 8L
max_map_columns <- 200L

# The directions along which a finer metric would lower the score, or NULL. They are eigenvectors of
# its gradient in the metric. Adding the blocks' gradients with alternating signs shows what chance
# would give.
telling_directions <- function(best, space, objective) {
  plain <- which(!is_factor_column(space$columns))
  varies <- is.finite(best$kernel$bandwidth[plain])
  if (objective$subsamples < 2L || !sum(varies) %in% 2:max_map_columns || !getOption("k.map", TRUE)) {
    return(NULL)
  }
  metrics <- descent_point(space, objective, best$parts, with_metrics = TRUE)$score$metrics
  # Half way to the starting bandwidths, so that a column which was given up can come back.
  factors <- exp(best$parts$own[plain][varies] * getOption("k.back", 0.5))
  spectrum <- function(signs) {
    slopes <- matrix(metrics %*% rep_len(signs, ncol(metrics)), length(plain))[varies, varies]
    eigen(-(slopes + t(slopes)) * tcrossprod(factors), symmetric = TRUE)
  }
  found <- spectrum(1)
  chance <- max(abs(spectrum(c(1, -1))$values))
  if (isTRUE(getOption("k.v"))) cat("eig", round(head(found$values, 5) / chance, 2), "\n")
  count <- min(sum(found$values > getOption("k.sig", 1.6) * chance), max_directions)
  if (count == 0L) {
    return(NULL)
  }
  count <- min(count + getOption("k.extra", 1L), max_directions, sum(varies))
  map <- matrix(0, count, length(best$parts$own))
  map[, plain[varies]] <- t(found$vectors[, seq_len(count), drop = FALSE] * factors /
                              exp(best$parts$shared + best$parts$own[plain][varies]))
  getOption("k.mapinit", 0.7) * map
}
