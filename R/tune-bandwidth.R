# Bandwidths by gradient descent on the closed-form leave-one-out error of `targets`.
#
# The parameters are the log of a ridge for each group of targets, a log factor shared by each
# leaf's columns, and a log factor for each column. A penalty shrinks the last towards zero, since
# leave-one-out overfits many free bandwidths on few rows.

# Up to this many rows, all of them choose the bandwidths.
all_tuning_rows <- 1000L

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
  limits <- c(rep(20, length(blocks)), rep(5, length(free)), rep(7, count))
  best <- stats::optim(
    numeric(length(limits)), function(p) objective(p)$value, function(p) objective(p)$gradient,
    method = "L-BFGS-B", lower = -limits, upper = limits,
    control = list(maxit = 20L, factr = 1e3, pgtol = 0.5)
  )$par
  parts <- split_parameters(search, best)
  tuned <- list(kernel = search_kernel(search, parts), lambda = min(search_ridges(search, parts)) / task$rows)
  if (task$rows > 2L * all_tuning_rows) tuned <- narrow_for_size(tuned, free, x, task, settings)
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

# For each group of targets, disjoint subsamples, each evenly spread from the centre of the data
# outwards. Copies of a row count once, with their joint weight.
tuning_blocks <- function(x, task, center) {
  weights <- group_totals(task$weights, task$groups())
  distinct <- which(!duplicated(task$groups() %||% seq_along(weights)))
  n <- length(distinct)
  if (n < 8L) {
    return(list())
  }
  used <- min(n, max(all_tuning_rows, 20 * sqrt(n)), 8000)
  # The work for each row is the square of a block's size, and small blocks choose as well.
  count <- ceiling(used / min(max(2.5 * sqrt(n), 300), 600))
  if (count > 1L) {
    sizes <- column_spreads(x, seq_len(ncol(x$values)))$sizes + task$sizes()
    distinct <- distinct[rows_by_size(sizes[distinct], floor(used))]
  }
  block <- function(rows, targets) {
    list(x = x$values[rows, , drop = FALSE], targets = targets(rows), center = center,
         weights = weights[rows] / mean(weights[distinct]), shares = weights[rows])
  }
  varies <- function(block) any(block$targets != rep(block$targets[1L, ], each = nrow(block$x)))
  subsamples <- split(distinct, seq_along(distinct) %% count)
  Filter(length, lapply(task$targets(), function(targets) {
    Filter(varies, lapply(subsamples, block, targets))
  }))
}

bandwidth_search <- function(start, free, x, blocks, settings) {
  bandwidths <- lapply(kernel_leaves(start)[free], `[[`, "bandwidth")
  origin <- if (settings$center) origin_in(start, x$values)
  program <- compile_kernel(start, x$columns, origin)
  weights <- unlist(lapply(blocks[[1L]], `[[`, "weights"))
  rows <- sum(weights)^2 / sum(weights^2)
  list(
    start = start, free = free, columns = x$columns, origin = origin, blocks = blocks, rows = rows,
    lambda = settings$lambda,
    steps = which(vapply(program, function(step) step$step == "leaf", NA))[free],
    leaf_of = rep(seq_along(free), lengths(bandwidths)),
    size = largest_diagonal(program, blocks[[1L]][[1L]]$x),
    own_sd = 0.6 * (rows / 300)^0.3
  )
}

split_parameters <- function(search, parameters) {
  ridge <- seq_along(search$blocks)
  shared <- length(ridge) + seq_along(search$free)
  list(ridge = parameters[ridge], shared = parameters[shared], own = parameters[-c(ridge, shared)])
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

search_ridges <- function(search, parts) {
  0.05 * search$size * exp(parts$ridge - ridge_coupling * mean(parts$shared))
}

# Half the rows times the mean log risk, which is on the scale of a log likelihood, plus penalties.
bandwidth_objective <- function(search, parameters) {
  parts <- split_parameters(search, parameters)
  program <- compile_kernel(search_kernel(search, parts), search$columns, search$origin)
  fits <- mapply(log_risk, search$blocks, search_ridges(search, parts),
                 MoreArgs = list(search = search, program = program))
  fits <- fits * search$rows / (2 * ncol(fits))
  ridge_slopes <- fits[2L, ]
  column_slopes <- rowSums(fits[-(1:2), , drop = FALSE])
  list(
    value = sum(fits[1L, ]) + (sum(parts$shared^2) / shared_sd^2 + sum(parts$own^2) / search$own_sd^2) / 2,
    gradient = c(
      ridge_slopes,
      rowsum(column_slopes, search$leaf_of) + parts$shared / shared_sd^2 -
        ridge_coupling * sum(ridge_slopes) / length(parts$shared),
      column_slopes + parts$own / search$own_sd^2
    )
  )
}

# The log risk of one group of targets, then its slopes in the log ridge and each log bandwidth.
log_risk <- function(blocks, ridge, search, program) {
  floor <- 1e-8 * search$size
  is_free <- is.null(search$lambda)
  total <- Reduce(`+`, lapply(blocks, function(block) {
    ridges <- if (is_free) (floor + ridge) / block$weights else floor + search$lambda / block$shares
    block$ridge <- pmin(pmax(ridges, floor / 100), 1e12 * search$size)
    result <- .Call(C_loo_gradient, program, search$steps, block)
    by_column <- Map(function(slopes, step) rowsum(slopes, step$column, reorder = FALSE),
                     result$slopes, program[search$steps])
    c(result$risk, is_free * result$ridge_slope * ridge / (floor + ridge), unlist(by_column))
  }))
  c(log(total[1L]), total[-1L] / total[1L])
}
