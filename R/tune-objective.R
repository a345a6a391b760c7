# The function that tune_bandwidths() minimises. `search` holds all that stays fixed meanwhile.
bandwidth_search <- function(start, free, x, blocks, settings) {
  bandwidths <- lapply(kernel_leaves(start)[free], `[[`, "bandwidth")
  origin <- if (settings$center) origin_in(start, x$values)
  program <- compile_kernel(start, x$columns, origin)
  weights <- unlist(lapply(blocks, `[[`, "weights"))
  rows <- sum(weights)^2 / sum(weights^2)
  list(
    start = start, free = free, columns = x$columns, origin = origin, blocks = blocks, rows = rows,
    lambda = settings$lambda,
    steps = which(vapply(program, function(step) step$step == "leaf", NA))[free],
    leaf_of = rep(seq_along(free), lengths(bandwidths)),
    varying = sum(is.finite(unlist(bandwidths))),
    size = largest_diagonal(program, blocks[[1L]]$x),
    groups = max(unlist(lapply(blocks, `[[`, "groups"))),
    own_sd = 0.7 * (rows / 300)^0.2,
    scratch = gradient_scratch(max(lengths(lapply(blocks, `[[`, "weights"))), length(free))
  )
}

# Work space that the C code overwrites at every step; see src/square_sums.h.
gradient_scratch <- function(rows, leaves) {
  matrix(0, (rows + 64)^2, 4L + leaves)
}

split_parameters <- function(search, parameters) {
  ridge <- seq_len(search$groups)
  shared <- length(ridge) + seq_along(search$free)
  list(ridge = parameters[ridge], shared = parameters[shared], own = parameters[-c(ridge, shared)])
}

search_kernel <- function(search, parts) {
  scale_bandwidths(search$start, search$free,
                   split(exp(parts$shared[search$leaf_of] + parts$own), search$leaf_of))
}

# A wider kernel varies less and wants a smaller ridge. Tying the two straightens the valley that
# the descent must follow.
ridge_coupling <- 2

# The penalty on a shared log factor is that of a normal prior this wide.
shared_sd <- 1.5

search_ridges <- function(search, parts) {
  0.05 * search$size * exp(parts$ridge - ridge_coupling * mean(parts$shared))
}

# Half the rows times the mean log risk, which is on the scale of a log likelihood, plus penalties.
bandwidth_objective <- function(search, parameters) {
  parts <- split_parameters(search, parameters)
  program <- compile_kernel(search_kernel(search, parts), search$columns, search$origin)
  fits <- log_risks(search, search_ridges(search, parts), program)
  fits <- fits * search$rows / (2 * ncol(fits))
  ridge_slopes <- fits[2L, ]
  column_slopes <- rowSums(fits[-(1:2), , drop = FALSE])
  list(
    value = sum(fits[1L, ]) +
      (sum(parts$shared^2) / shared_sd^2 + sum(parts$own^2) / search$own_sd^2) / 2,
    gradient = c(
      ridge_slopes,
      rowsum(column_slopes, search$leaf_of) + parts$shared / shared_sd^2 -
        ridge_coupling * sum(ridge_slopes) / length(parts$shared),
      column_slopes + parts$own / search$own_sd^2
    )
  )
}

# A column for each group of targets: its log risk, then its slopes in the log ridge and in each log
# bandwidth.
log_risks <- function(search, ridges, program) {
  floor <- 1e-8 * search$size
  is_free <- is.null(search$lambda)
  steps <- program[search$steps]
  # A factor or a period gives one bandwidth several coordinates.
  columns <- unlist(Map(function(step, i) paste(i, step$column), steps, seq_along(steps)))
  total <- matrix(0, 2L + length(columns), search$groups)
  for (block in search$blocks) {
    problems <- Map(function(targets, ridge) {
      ridge <- if (is_free) {
        (floor + ridge) / block$weights
      } else {
        floor + search$lambda / block$shares
      }
      list(targets = targets, ridge = clamp(ridge, c(floor / 100, 1e12 * search$size)),
           weights = block$weights, center = block$center)
    }, block$targets, ridges[block$groups])
    total[, block$groups] <- total[, block$groups] +
      .Call(C_loo_gradient, program, search$steps, block$x, problems, search$scratch)
  }
  slopes <- rbind(is_free * total[2L, ] * ridges / (floor + ridges),
                  rowsum(total[-(1:2), , drop = FALSE], columns, reorder = FALSE))
  unname(rbind(log(total[1L, ]), scale_columns(slopes, 1 / total[1L, ])))
}
