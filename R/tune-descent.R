# Bandwidths by gradient descent on the closed-form leave-one-out error of `targets`.
#
# The parameters are the log of a ridge for each group of targets, a log factor shared by each
# leaf's columns, and a log factor for each column. A penalty shrinks the last towards zero, since
# leave-one-out overfits many free bandwidths on few rows.

# Up to this many rows, all of them choose the bandwidths.
all_tuning_rows <- 1000L

# Returns the tuned `kernel`, a guess at `lambda`, and the number of bandwidths that the data have
# `determined`.
tune_bandwidths <- function(requested, x, problem, settings) {
  start <- resolve_on(requested, x)
  free <- free_leaves(requested)
  blocks <- if (length(free) > 0L) tuning_blocks(x, problem, settings$center)
  if (length(blocks) == 0L) {
    return(list(kernel = start, determined = 0))
  }
  search <- bandwidth_search(start, free, x, blocks, settings, telling_rows(x, problem$rows()))
  count <- length(search$leaf_of)
  if (shows_progress(settings$control)) cli::cli_progress_bar("Choosing bandwidths")
  caller <- environment()
  objective <- remember_last(function(parameters) {
    if (shows_progress(settings$control)) cli::cli_progress_update(.envir = caller)
    bandwidth_objective(search, parameters)
  })
  limits <- c(rep(20, search$groups), rep(5, length(free)), rep(7, count))
  # The first step is as long as the gradient. Unscaled, it lands in a corner where rounding rules.
  steepness <- max(abs(objective(numeric(length(limits)))$gradient), 1)
  best <- stats::optim(
    numeric(length(limits)), function(p) objective(p)$value, function(p) objective(p)$gradient,
    method = "L-BFGS-B", lower = -limits, upper = limits,
    control = list(maxit = 20L, factr = 1e3, fnscale = steepness, pgtol = 0.5 / steepness)
  )$par
  parts <- split_parameters(search, best)
  tuned <- list(kernel = search_kernel(search, parts),
                lambda = min(search_ridges(search, parts)) / problem$count)
  if (problem$count > 2L * all_tuning_rows) {
    tuned <- narrow_for_size(tuned, free, x, problem, settings)
  }
  if (!is.null(problem[["clocks"]])) tuned <- widen_clocks(tuned, free, x, problem, settings)
  # Under a normal penalty, a parameter's square in its units tells how far the data determine it.
  determined <- min(length(free) + sum(pmin((parts$own / search$own_sd)^2, 2)), search$varying)
  c(tuned, list(determined = determined))
}

# As how many independent rows these count. An input that is constant within clusters is known from
# the clusters alone. For one that varies, the count is taken half way to that of the rows.
telling_rows <- function(x, rows) {
  if (is.null(rows$cluster)) {
    return(Inf)
  }
  is_shared <- colSums(x$values != x$values[match(rows$cluster, rows$cluster), , drop = FALSE]) == 0
  rows$count / rows$design_effect^((1 + mean(is_shared)) / 2)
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

# Disjoint subsamples, each evenly spread from the centre of the data outwards, with the `targets`
# of some `groups`. Copies of a row count once, with their joint weight. Clusters end at `lasts`.
tuning_blocks <- function(x, problem, center) {
  weights <- problem$rows()$left_out
  distinct <- which(is_first(problem$rows()$group))
  n <- length(distinct)
  # The descent can only leave out whole rows, which says nothing about a table.
  if (n < 8L || problem$rows()$is_table) {
    return(list())
  }
  used <- min(n, max(all_tuning_rows, 20 * sqrt(n)), 8000)
  # The work for each row is the square of a block's size, and small blocks choose as well.
  count <- ceiling(used / min(max(2.5 * sqrt(n), 300), 600))
  if (count > 1L) {
    sizes <- column_spreads(x)$sizes + problem$sizes()
    distinct <- distinct[rows_by_size(sizes[distinct], floor(used))]
  }
  subsamples <- unname(split(distinct, seq_along(distinct) %% count))
  cluster <- problem$rows()$cluster
  if (!is.null(cluster)) {
    subsamples <- Filter(function(rows) length(unique(cluster[rows])) > 2L, subsamples)
    subsamples <- lapply(subsamples, function(rows) rows[order(cluster[rows])])
  }
  varying_blocks(subsamples, function(rows) {
    # A distance that overflows has no slope.
    list(x = clamp(x$values[rows, , drop = FALSE], c(-1e150, 1e150)), center = center,
         shares = weights[rows], lasts = which(!duplicated(cluster[rows], fromLast = TRUE)),
         weights = weights[rows] / mean(weights[distinct]),
         targets = lapply(problem$targets(), function(targets) targets(rows)))
  })
}

# The blocks that `make` gives, without targets that are constant in their block, and without the
# groups of targets that are so in all.
varying_blocks <- function(subsamples, make) {
  varies <- function(targets) any(shift_columns(targets, -targets[1L, ]) != 0)
  blocks <- lapply(subsamples, function(rows) {
    block <- make(rows)
    replace(block, "groups", list(which(vapply(block$targets, varies, NA))))
  })
  used <- sort(unique(unlist(lapply(blocks, `[[`, "groups"))))
  lapply(Filter(function(block) length(block$groups) > 0L, blocks), function(block) {
    replace(block, c("targets", "groups"),
            list(block$targets[block$groups], match(block$groups, used)))
  })
}

# The function that tune_bandwidths() minimises. `search` holds all that stays fixed meanwhile.
bandwidth_search <- function(start, free, x, blocks, settings, most_rows = Inf) {
  bandwidths <- lapply(kernel_leaves(start)[free], `[[`, "bandwidth")
  origin <- if (settings$center) origin_in(start, x$values)
  program <- compile_kernel(start, x$columns, origin)
  weights <- unlist(lapply(blocks, `[[`, "weights"))
  rows <- min(sum(weights)^2 / sum(weights^2), most_rows)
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
           weights = block$weights, center = block$center, lasts = block$lasts)
    }, block$targets, ridges[block$groups])
    total[, block$groups] <- total[, block$groups] +
      .Call(C_loo_gradient, program, search$steps, block$x, problems, search$scratch)
  }
  slopes <- rbind(is_free * total[2L, ] * ridges / (floor + ridges),
                  rowsum(total[-(1:2), , drop = FALSE], columns, reorder = FALSE))
  unname(rbind(log(total[1L, ]), scale_columns(slopes, 1 / total[1L, ])))
}
