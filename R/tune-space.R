# The kernels among which the descent chooses. Its parameters are a list of parts, each with a
# normal prior about zero, since held-out errors overfit many free numbers on few rows:
#   shared  a log factor on the bandwidths of each free leaf
#   own     a log factor on each bandwidth
# and for a kernel whose whole geometry is learnt
#   bends, own_bends             coefficients of all warps, and of each
#   share, rough, own_rough      the rough part's log odds, and log factors on its bandwidths
#   map                          directions, in the starting bandwidths

# `sds` has the priors' standard deviations, which for `own` widen with the `rows` that tell.
bandwidth_space <- function(start, free, x, rows, origin = NULL) {
  bandwidths <- lapply(kernel_leaves(start)[free], `[[`, "bandwidth")
  program <- compile_kernel(start, x$columns, origin)
  # A rough part is a leaf of its own in the program.
  sizes <- 1L + vapply(kernel_leaves(start), function(leaf) !is.null(leaf[["rough"]]), NA)
  own_sd <- 0.7 * (rows / 300)^0.2
  list(
    start = start, free = free, columns = x$columns, origin = origin, own_sd = own_sd,
    steps = which(vapply(program, function(step) step$step == "leaf", NA))[cumsum(sizes)[free]],
    leaf_of = rep(seq_along(free), lengths(bandwidths)),
    varying = sum(is.finite(unlist(bandwidths))),
    sds = list(shared = rep(shared_sd, length(free)), own = rep(own_sd, sum(lengths(bandwidths))))
  )
}

shared_sd <- 1.5

# The priors of a learnt geometry, as set on the development sets of bench/data-sets.R, where losses
# change by about 1% if any is halved or doubled. Warps start about half way to the ranks. Standard
# deviations of what each column has for itself are multiples of that of its bandwidth.
start_bends <- c(0.6, 0.4)
half_warp_rows <- 30
bend_sd <- 0.25
share_sd <- 3
own_sds <- c(bend = 0.3, cosine = 0.35, rough = 0.7, map = 1)

# Columns that are `clocks` stay straight, since a bend would say nothing of later times.
geometry_space <- function(requested, x, rows, clocks = NULL) {
  basis <- warp_basis(x)
  basis$modes[, basis$columns %in% clocks, ] <- 0
  by_mode <- function(bends, cosines) {
    outer(rep(1, length(basis$columns)), c(bends, rep(cosines, dim(basis$modes)[3L] - 2L)))
  }
  # Among few rows, the gaps between quantiles are mostly chance.
  basis$start <- by_mode(start_bends * rows / (rows + half_warp_rows), 0)
  start <- resolve_on(requested, x)
  start$warp <- as_warps(basis, warp_rises(basis, basis$start))
  space <- c(bandwidth_space(start, 1L, x, rows), list(basis = basis))
  space$sds <- c(space$sds, list(
    bends = rep(bend_sd, 2L),
    own_bends = space$own_sd * by_mode(rep(own_sds[["bend"]], 2L), own_sds[["cosine"]]),
    share = share_sd, rough = shared_sd, own_rough = own_sds[["rough"]] * space$sds$own
  ))
  space
}

space_rises <- function(space, parts) {
  start <- space$basis$start
  shared <- replace(numeric(ncol(start)), 1:2, parts$bends)
  warp_rises(space$basis, shift_columns(start, shared) + parts$own_bends)
}

space_kernel <- function(space, parts) {
  factors <- exp(parts$shared[space$leaf_of] + parts$own)
  kernel <- scale_bandwidths(space$start, space$free, split(factors, space$leaf_of))
  if (is.null(space[["basis"]])) {
    return(kernel)
  }
  kernel$warp <- as_warps(space$basis, space_rises(space, parts))
  narrowing <- 1
  if (!is.null(parts[["map"]])) {
    map <- scale_columns(matrix(parts$map, ncol = length(factors)), factors)
    narrowing <- sqrt(1 + colSums(map^2))
    kernel$bandwidth <- kernel$bandwidth / narrowing
    kernel$map <- structure(scale_columns(map, 1 / narrowing),
                            dimnames = list(NULL, space$basis$names))
  }
  if (!is.null(parts[["share"]])) {
    # Manhattan distances exceed Euclidean ones by about the root of the columns.
    kernel$rough <- list(
      share = stats::plogis(parts$share),
      stretch = narrowing * sqrt(max(space$varying, 1)) * exp(parts$rough + parts$own_rough)
    )
  }
  kernel
}

# One step's part of the slopes of src/kernel_slopes.h: those in each column's log `bandwidth` at
# fixed `loadings`, in those, and in the log `rises`.
step_slopes <- function(step, slopes) {
  width <- length(step$kind)
  is_own <- step$kind != coordinate_kinds[["direction"]]
  powers <- ifelse(step$kind == coordinate_kinds[["code"]], metric_power(step), 1)
  ends <- width + length(step[["loadings"]])
  list(bandwidth = -drop(rowsum((powers * slopes[seq_len(width)])[is_own], step$column[is_own])),
       columns = sort(unique(step$column[is_own])),
       plain = step$column[step$kind == coordinate_kinds[["value"]]],
       loadings = matrix(slopes[setdiff(seq_len(ends), seq_len(width))], sum(!is_own)),
       rises = slopes[-seq_len(ends)])
}

# The gradient in the `parts`, from the `slopes` of each step of the `kernel`'s `program`.
space_gradient <- function(space, parts, kernel, program, slopes) {
  leaves <- Map(step_slopes, program[space$steps], slopes[space$steps])
  own <- unlist(Map(function(leaf, found) {
    found$bandwidth[match(leaf_positions(leaf, space$columns), found$columns)]
  }, kernel_leaves(kernel)[space$free], leaves), use.names = FALSE)
  gradient <- list()
  if (!is.null(space[["basis"]])) {
    gradient <- geometry_gradient(space, parts, kernel, leaves[[1L]], program, slopes)
    own <- own + gradient[["own_rough"]] %||% 0
  }
  c(gradient, list(own = own, shared = drop(rowsum(own, space$leaf_of))))[names(space$sds)]
}

# With a rough part, the steps are the smooth leaf, its scale, the rough leaf and its scale.
geometry_gradient <- function(space, parts, kernel, smooth, program, slopes) {
  gradient <- list()
  rises <- smooth$rises
  if (!is.null(parts[["share"]])) {
    rough <- step_slopes(program[[3L]], slopes[[3L]])
    rises <- rises + rough$rises
    share <- kernel$rough$share
    gradient <- list(share = (1 - share) * slopes[[4L]] - share * slopes[[2L]],
                     rough = sum(rough$bandwidth), own_rough = rough$bandwidth)
  }
  if (!is.null(parts[["map"]])) {
    gradient$map <- 0 * kernel$map
    gradient$map[, smooth$plain] <-
      scale_columns(smooth$loadings, 1 / space$start$bandwidth[smooth$plain])
  }
  bends <- warp_gradient(space$basis, space_rises(space, parts), rises)
  c(gradient, list(bends = colSums(bends)[1:2], own_bends = bends))
}
