# The one descent on a kernel. It takes a space of kernels (tune-space.R) and an objective, such as
# block_objective(), that has the `count` of its rows, some `groups` with a ridge each, and a
# `score(program, ridges)` with slopes in both.

# A wider kernel varies less and wants a smaller ridge. Tying the two straightens the valley that
# the descent must follow.
ridge_coupling <- 2
# Shares of the kernel's size. The least keeps its factor from failing.
start_ridge <- 0.05
least_ridge <- 1e-8

# In standard deviations of their priors, or for the logs of ridges as they are.
parameter_limits <- c(kernel = 7, ridge = 20)

# The descent_point() after so many `steps` from the `parts` given.
descend <- function(space, objective, parts, steps, progress = function() NULL) {
  sds <- c(list(ridge = rep(Inf, objective$groups)), space$sds)
  start <- lapply(sds, function(sd) numeric(length(sd)))
  known <- intersect(names(parts), names(sds))
  start[known] <- parts[known]
  owner <- factor(rep(names(sds), lengths(sds)), names(sds))
  sds <- unlist(sds, use.names = FALSE)
  at <- remember_last(function(parameters) {
    progress()
    descent_point(space, objective, split(parameters, owner))
  })
  start <- unlist(start, use.names = FALSE)
  limits <- ifelse(owner == "ridge", parameter_limits[["ridge"]],
                   parameter_limits[["kernel"]] * pmin(sds, 2))
  # Steps are shorter in what moves many numbers at once, or has a narrow prior.
  scales <- ifelse(owner == "ridge", 1.5, sqrt(sds) / (1 + (owner == "shared")))
  # The first step is as long as the gradient. Unscaled, it lands in a corner where rounding rules.
  steepness <- max(abs(at(start)$gradient * scales), 1)
  at(stats::optim(
    start, function(p) at(p)$value, function(p) at(p)$gradient, method = "L-BFGS-B",
    lower = -limits, upper = limits,
    control = list(maxit = steps, factr = 1e3, fnscale = steepness, pgtol = 0.5 / steepness,
                   parscale = scales, lmm = 20L)
  )$par)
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

# The `kernel` and `ridges` at these `parts`, the objective's `score` there, and the `value` and
# `gradient` of that score with the priors' penalty.
descent_point <- function(space, objective, parts, with_metrics = FALSE) {
  kernel <- space_kernel(space, parts)
  program <- compile_kernel(kernel, space$columns, space$origin)
  size <- space[["size"]] %||% 1
  free <- start_ridge * size * exp(parts$ridge - ridge_coupling * mean(parts$shared))
  if (!is.null(objective$fixed_ridge)) free <- 0 * free
  ridges <- least_ridge * size + free + objective$fixed_ridge %||% 0
  score <- objective$score(program, ridges, with_metrics)
  steps <- seq_along(program)
  gradient <- space_gradient(space, parts, kernel, program,
                             split(rowSums(score$kernel), factor(rep(steps, score$sizes), steps)))
  ridge_slopes <- rowSums(score$ridges) * free / ridges
  gradient$shared <- gradient$shared - ridge_coupling * sum(ridge_slopes) / length(parts$shared)
  sds <- unlist(space$sds, use.names = FALSE)
  scores <- unlist(parts[names(space$sds)], use.names = FALSE) / sds
  list(parts = parts, kernel = kernel, ridges = ridges, score = score,
       value = sum(score$value) + sum(scores^2) / 2,
       gradient = c(ridge_slopes, unlist(gradient, use.names = FALSE) + scores / sds))
}
