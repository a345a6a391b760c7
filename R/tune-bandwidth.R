# Bandwidths by gradient descent on the closed-form leave-one-out error of `targets`.
#
# The parameters are the log of a ridge, a log factor shared by each leaf's columns, and a log
# factor for each column. A penalty shrinks the last towards zero, since leave-one-out overfits
# many free bandwidths on few rows.
tuning_block_rows <- 1000L

# Returns the tuned `kernel`, a guess at `lambda`, and `optimism`: the share by which fitting the
# bandwidths has flattered leave-one-out errors.
tune_bandwidths <- function(requested, x, task, settings) {
  start <- resolve_on(requested, x)
  free <- which(vapply(kernel_leaves(requested), lacks_bandwidth, NA))
  blocks <- if (length(free) > 0L) tuning_blocks(x, task, settings$center)
  if (length(blocks) == 0L) {
    return(list(kernel = start, optimism = 0))
  }
  search <- bandwidth_search(start, free, x, blocks, settings)
  count <- length(search$leaf_of)
  if (settings$control$progress) cli::cli_progress_bar("Choosing bandwidths")
  caller <- environment()
  objective <- remember_last(function(parameters) {
    if (settings$control$progress) cli::cli_progress_update(.envir = caller)
    bandwidth_objective(search, parameters)
  })
  limits <- c(20, rep(5, length(free)), rep(7, count))
  best <- stats::optim(
    numeric(length(limits)), function(p) objective(p)$value, function(p) objective(p)$gradient,
    method = "L-BFGS-B", lower = -limits, upper = limits,
    control = list(maxit = 20L, factr = 1e3, pgtol = 0.5)
  )$par
  parts <- split_parameters(search, best)
  tuned <- list(kernel = search_kernel(search, parts), lambda = search_ridge(search, parts) / task$rows)
  if (task$rows > 2L * tuning_block_rows) tuned <- narrow_for_size(tuned, free, x, task, settings)
  # Under a normal penalty, a parameter's square in its units tells how far the data determine it.
  determined <- length(free) + min(sum(pmin((parts$own / search$own_sd)^2, 2)), count - length(free))
  c(tuned, list(optimism = determined / search$rows))
}

# optim() asks for the value and the gradient separately.
remember_last <- function(compute) {
  last <- NULL
  function(argument) {
    if (!identical(argument, last$argument)) {
      last <<- list(argument = argument, result = compute(argument))
    }
    last$result
  }
}

# Disjoint subsamples, each evenly spread from the centre of the data outwards. Copies of a row
# count once, with their joint weight.
tuning_blocks <- function(x, task, center) {
  weights <- group_totals(task$weights, task$groups())
  distinct <- which(!duplicated(task$groups() %||% seq_along(weights)))
  n <- length(distinct)
  if (n < 8L) {
    return(list())
  }
  count <- if (n <= 2L * tuning_block_rows) 1L else min(floor(log2(n / tuning_block_rows)), 4L)
  if (n > tuning_block_rows) {
    sizes <- column_spreads(x, seq_len(ncol(x$values)))$sizes + task$sizes()
    distinct <- distinct[rows_by_size(sizes[distinct], count * tuning_block_rows)]
  }
  targets <- task$targets()
  blocks <- lapply(split(distinct, seq_along(distinct) %% count), function(rows) {
    list(x = x$values[rows, , drop = FALSE], targets = targets(rows), center = center,
         weights = weights[rows] / mean(weights[distinct]), shares = weights[rows])
  })
  Filter(function(block) any(block$targets != rep(block$targets[1L, ], each = nrow(block$x))), blocks)
}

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
    size = largest_diagonal(program, blocks[[1L]]$x),
    own_sd = 0.6 * (rows / 300)^0.3
  )
}

split_parameters <- function(search, parameters) {
  shared <- 1L + seq_along(search$free)
  list(ridge = parameters[1L], shared = parameters[shared], own = parameters[-c(1L, shared)])
}

search_kernel <- function(search, parts) {
  scale_bandwidths(search$start, search$free,
                   split(exp(parts$shared[search$leaf_of] + parts$own), search$leaf_of))
}

# Multiplies the bandwidths of the leaves at these positions, each by its element of `factors`.
scale_bandwidths <- function(kernel, positions, factors) {
  seen <- 0L
  map_leaves(kernel, function(leaf) {
    seen <<- seen + 1L
    if (seen %in% positions) leaf$bandwidth <- leaf$bandwidth * factors[[match(seen, positions)]]
    leaf
  })
}

# A wider kernel varies less and wants a smaller ridge. Tying the two straightens the valley that
# the descent must follow.
ridge_coupling <- 2

# The penalty on a shared log factor is that of a normal prior this wide.
shared_sd <- 1.5

search_ridge <- function(search, parts) {
  0.05 * search$size * exp(parts$ridge - ridge_coupling * mean(parts$shared))
}

# Half the rows times the log of the risk, which is on the scale of a log likelihood, plus
# penalties.
bandwidth_objective <- function(search, parameters) {
  parts <- split_parameters(search, parameters)
  program <- compile_kernel(search_kernel(search, parts), search$columns, search$origin)
  floor <- 1e-8 * search$size
  ridge <- search_ridge(search, parts)
  results <- lapply(search$blocks, function(block) {
    block$ridge <- if (is.null(search$lambda)) {
      floor + ridge / block$weights
    } else {
      floor + search$lambda / block$shares
    }
    block$ridge <- pmin(block$ridge, 1e12 * search$size)
    result <- .Call(C_loo_gradient, program, search$steps, block)
    by_column <- Map(function(slopes, step) rowsum(slopes, step$column, reorder = FALSE),
                     result$slopes, program[search$steps])
    c(result$risk, result$ridge_slope, unlist(by_column))
  })
  total <- Reduce(`+`, results)
  slopes <- search$rows / 2 * total[-1L] / total[1L]
  ridge_slope <- if (is.null(search$lambda)) slopes[1L] * ridge / (ridge + floor) else 0
  column_slopes <- slopes[-1L]
  list(
    value = search$rows / 2 * log(total[1L]) +
      (sum(parts$shared^2) / shared_sd^2 + sum(parts$own^2) / search$own_sd^2) / 2,
    gradient = c(
      ridge_slope,
      rowsum(column_slopes, search$leaf_of) - ridge_coupling * ridge_slope / length(parts$shared) +
        parts$shared / shared_sd^2,
      column_slopes + parts$own / search$own_sd^2
    )
  )
}
