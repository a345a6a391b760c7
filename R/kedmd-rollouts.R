# One step's evidence cannot tell which nonlinear autoregression stays on course: a longer window
# may predict a step slightly worse, and many steps far better. So those are chosen by held-out
# forecasts.

rollout_origins <- 64L
max_rollout_steps <- 512L
# Fewer rows leave too few independent forecasts.
min_rollout_rows <- 500L

needs_rollouts <- function(candidates, past) {
  best <- best_candidate(candidates)
  !is.null(best[["kernel"]]) && needed_span(best) > 1L && sum(past$depths > 0L) >= min_rollout_rows
}

# The scored `candidates`, with those that have a kernel and a window replaced by the best
# forecasters like them. Those keep the `member` that was tried, since a refit may not be as stable.
refine_by_rollouts <- function(candidates, past, pool, control) {
  best <- best_candidate(candidates)
  usable <- which(past$depths > 0L)
  held <- usable[equal_blocks(length(usable), fold_count) == fold_count]
  training <- replace(past, "depths", list(replace(past$depths, held, 0L)))
  origins <- held[spread_rows(length(held), rollout_origins)]
  tried <- list()
  for (vary in list(varied_lags, varied_width, varied_components)) {
    variants <- Filter(function(own) is_affordable(own, training), vary(best))
    tried <- c(tried, lapply(variants, function(own) {
      own$member <- fit_member(own, training, pool, control)
      replace(own, "skills", list(rollout_skills(own$member, past, origins)))
    }))
    if (length(tried) == 0L) {
      return(candidates)
    }
    skills <- vapply(tried, `[[`, numeric(length(origins)), "skills")
    best <- tried[[which.max(colMeans(skills))]]
  }
  feedback <- best_feedback(best$member, past, origins, max(best$skills))
  # Each is as plausible as its shortfall from the best is likely by chance.
  gaps <- skills - best$skills
  logs <- -colMeans(gaps)^2 * nrow(gaps) / (2 * apply(gaps, 2L, stats::var) + tolerance_floor)
  c(Filter(function(own) is.null(own[["kernel"]]) || needed_span(own) == 1L, candidates),
    Map(function(own, log) {
      own$member$feedback <- feedback
      replace(own, "score", list(own$score + log / evidence_power))
    }, tried, logs))
}

# The kernels that evidence chose had few pivots, so these start from one half as wide.
varied_lags <- function(candidate) {
  candidate$kernel$bandwidth <- min(candidate$kernel$bandwidth / 2, 1)
  counts <- unique(pmax(as.integer(candidate$lags * 2^(-1:2)), 1L))
  lapply(counts, function(lags) replace(candidate, "lags", lags))
}

varied_width <- function(candidate) {
  lapply(c(2, 0.5), function(factor) {
    replace(candidate, "kernel", list(scale_bandwidths(candidate$kernel, 1L, factor)))
  })
}

varied_components <- function(candidate) {
  counts <- round(candidate$components * c(0.6, 1.5))
  counts <- counts[pmin(counts, candidate$components) < candidate$lags * length(candidate$columns)]
  lapply(counts, function(count) replace(candidate, "components", count))
}

# As a share of the series' variance. Smaller errors are all alike.
least_rollout_error <- 1e-3

# Runs a member from these `origins` among the past's rows, and calls `look(means, observed)` at
# each step until it returns NULL. It gives what is to be added to the means as they enter the
# history. `observed` is NA past the end of a run.
roll_out <- function(member, past, origins, look) {
  values <- past$values
  rows <- past$rows[origins]
  member[c("paths", "gives")] <- list(seq_along(rows), seq_along(member$columns))
  group <- list(history = histories(values, rows, past$depths[origins], member$span),
                rows = seq_along(rows), members = list(member))
  for (step in seq_len(max_rollout_steps)) {
    means <- group_means(group, NULL, ncol(values), group$rows)$means
    ahead <- ifelse(past$run_depths[rows + step] > step, rows + step, NA_integer_)
    noise <- look(means[, member$columns, drop = FALSE],
                  values[ahead, member$columns, drop = FALSE])
    if (is.null(noise)) break
    means[, member$columns] <- means[, member$columns] + noise
    group <- extend_history(group, means, NULL)
  }
}

# For each origin, the sum over steps of how far, in logs, the worst error so far stays below the
# series' variance.
rollout_skills <- function(member, past, origins) {
  worst <- skills <- numeric(length(origins))
  roll_out(member, past, origins, function(means, observed) {
    worst <<- pmax(worst, pmin(rowMeans((means - observed)^2), 1, na.rm = TRUE))
    skills <<- skills - log(pmax(worst, least_rollout_error))
    if (min(worst) < 1) 0
  })
  skills
}

feedbacks <- c(1, 0.5, 0.25)
feedback_paths <- 8L

# The share of a step's noise that paths are to carry on with. Much of it may be that of
# measurement, which a fitted filter does not wholly take out again. This has the least held-out
# CRPS.
best_feedback <- function(member, past, origins, skill) {
  uniform <- fixed_uniform()
  shares <- rep(feedbacks, each = length(origins))
  scores <- numeric(length(shares))
  steps <- 0L
  starts <- rep(origins, length(feedbacks) * feedback_paths)
  roll_out(member, past, starts, function(means, observed) {
    # Each share gets the same noise.
    noise <- array(stats::qnorm(uniform(length(means) / length(feedbacks))),
                   c(length(origins), feedback_paths, ncol(means)))
    noise <- scale_columns(matrix(noise[rep(seq_along(origins), length(feedbacks)), , ],
                                  nrow(means)),
                           member$noise)
    drawn <- means + noise
    other <- drawn[c(seq(length(shares) + 1L, nrow(drawn)), seq_along(shares)), , drop = FALSE]
    scores <<- scores + rowSums(matrix(abs(drawn - observed) - abs(drawn - other) / 2,
                                       length(shares)), TRUE)
    steps <<- steps + 1L
    if (steps < skill / -log(least_rollout_error) * 2) shares * noise
  })
  feedbacks[which.min(colSums(matrix(scores, length(origins))))]
}
