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
  free <- free_leaves(requested)
  blocks <- if (length(free) > 0L) tuning_blocks(x, task, settings$center)
  if (length(blocks) == 0L) {
    return(list(kernel = start, optimism = 0))
  }
  search <- bandwidth_search(start, free, x, blocks, settings)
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
                lambda = min(search_ridges(search, parts)) / task$rows)
  if (task$rows > 2L * all_tuning_rows) tuned <- narrow_for_size(tuned, free, x, task, settings)
  # Under a normal penalty, a parameter's square in its units tells how far the data determine it.
  determined <- min(length(free) + sum(pmin((parts$own / search$own_sd)^2, 2)), search$varying)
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

# Disjoint subsamples, each evenly spread from the centre of the data outwards, with the `targets`
# of some `groups`. Copies of a row count once, with their joint weight.
tuning_blocks <- function(x, task, center) {
  weights <- task$leaving()$weight
  distinct <- which(is_first(task$leaving()$group))
  n <- length(distinct)
  # The descent can only leave out whole rows, which says nothing about a table.
  if (n < 8L || task$leaving()$is_table) {
    return(list())
  }
  used <- min(n, max(all_tuning_rows, 20 * sqrt(n)), 8000)
  # The work for each row is the square of a block's size, and small blocks choose as well.
  count <- ceiling(used / min(max(2.5 * sqrt(n), 300), 600))
  if (count > 1L) {
    sizes <- column_spreads(x)$sizes + task$sizes()
    distinct <- distinct[rows_by_size(sizes[distinct], floor(used))]
  }
  varying_blocks(unname(split(distinct, seq_along(distinct) %% count)), function(rows) {
    list(x = x$values[rows, , drop = FALSE], center = center, shares = weights[rows],
         weights = weights[rows] / mean(weights[distinct]),
         targets = lapply(task$targets(), function(targets) targets(rows)))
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
