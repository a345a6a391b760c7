# Chooses the kernel of a regression by descent on held-out errors.

# Returns the tuned `kernel`, a guess at `lambda`, and the number of its parameters that the data
# have `determined`. Unless the `whole` geometry is wanted, only free bandwidths are chosen.
learn_kernel <- function(requested, x, problem, settings, whole = FALSE) {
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
  space <- if (whole) {
    geometry_space(requested, x, objective$count, problem[["clocks"]])
  } else {
    requested_space(requested, x, objective, settings$center)
  }
  best <- descend(space, objective, NULL, descent_steps(objective), progress)
  if (whole) best <- refine_geometry(best, space, objective, progress)
  tuned <- list(kernel = best$kernel, lambda = min(best$ridges) / problem$count)
  if (problem$count > 2L * all_tuning_rows &&
        (!whole || effective_columns(space, best$parts) <= max_narrowed_columns)) {
    tuned <- narrow_for_size(tuned, free, x, problem, settings)
  }
  if (!is.null(problem[["clocks"]])) tuned <- widen_clocks(tuned, free, x, problem, settings)
  c(tuned, list(determined = determined_count(space, best$parts)))
}

requested_space <- function(requested, x, objective, center) {
  start <- resolve_on(requested, x)
  origin <- if (center) origin_in(start, x$values)
  c(bandwidth_space(start, free_leaves(requested), x, objective$count, origin),
    size = largest_diagonal(compile_kernel(start, x$columns, origin), objective$blocks[[1L]]$x))
}

# A subsample is not worth fitting as closely as the whole.
descent_steps <- function(objective) {
  if (objective$subsamples > 2L) 15L else 20L
}

# In more columns than this, a small factor cannot resolve a narrower kernel, and the local part
# must find the detail.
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
