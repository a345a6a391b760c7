# The models of a forecaster on one scale: autoregressions under each treatment, drawn by their
# evidence.

# One step's likelihood overstates what is known about many, so it is tempered.
evidence_power <- 0.5
# On logs, a surge that went on would be multiplied up. So an error may add at most this many times
# itself to the level; set on the development series of bench/competitions.R.
max_log_gain <- 1.5
# How many draws stand for all the candidates on one scale.
model_draws <- 16L

# The `models` on one scale, `fallbacks`, and their mean `held_out` prediction for the `pool`.
scale_models <- function(scale, series, rows, pool, options) {
  searches <- search_treatments(series, scale_treatments(scale, options$seasons), rows, pool,
                                options)
  totals <- vapply(searches, `[[`, 0, "total")
  levels <- (seq_len(model_draws) - 0.5) / model_draws
  drawn <- draw_in_order(totals, levels)
  models <- do.call(c, lapply(unique(drawn$position), function(i) {
    search <- searches[[i]]
    within <- drawn$within[drawn$position == i]
    picks <- apply(search$logs, 2L, function(logs) draw_in_order(logs, within)$position)
    treatment_models(search, matrix(picks, length(within)), 1 / model_draws, rows, pool,
                     options$control)
  }))
  plain <- searches[[1L]]
  needs <- vapply(plain$candidates, least_span, 0)
  fallbacks <- if (!scale$is_log) {
    best <- lapply(unique(c(options$state_span, 1)), function(span) {
      max.col(t(plain$logs + log(needs <= span)), "first")
    })
    treatment_models(plain, do.call(rbind, best), 0, rows, pool, options$control)
  }
  lean <- function(model) model[names(model) != "held_out"]
  list(models = lapply(c(models, fallbacks), lean),
       held_out = mean_of_known(lapply(models, `[[`, "held_out"),
                                vapply(models, `[[`, 0, "weight")))
}

# The weighted mean of some matrices, over those that have each entry.
mean_of_known <- function(matrices, weights) {
  stacked <- array(unlist(matrices), c(dim(matrices[[1L]]), length(matrices)))
  weights <- is.finite(stacked) * rep(weights, each = length(matrices[[1L]]))
  rowSums(stacked * weights, TRUE, 2L) / rowSums(weights, dims = 2L)
}

log_sums <- function(logs) {
  tops <- apply(logs, 2L, max)
  tops + log(colSums(exp(shift_columns(logs, -tops))))
}

# The `position` at which each of the `levels` falls among weights with these `logs`, and how far
# `within` it.
draw_in_order <- function(logs, levels) {
  weights <- exp(logs - log_sums(cbind(logs)))
  starts <- cumsum(c(0, weights[-length(weights)]))
  position <- findInterval(levels, starts)
  list(position = position,
       within = pmin((levels - starts[position]) / weights[position], 1 - 1e-9))
}

# For each treatment, its treated series with the `candidates` and their tempered `logs` of
# evidence, which have a column for each of the series'. `total` is that of them all.
search_treatments <- function(series, treatments, rows, pool, options) {
  scored <- rows[spread_rows(length(rows), max_scored_rows)]
  search <- function(treatment, options, rival) {
    treated <- treat_series(series, treatment)
    c(treated, list(treatment = treatment),
      search_columns(new_past(treated$series, scored), options, rival, function(candidates) {
        refine_by_rollouts(candidates, new_past(treated$series, rows), pool, options$control)
      }))
  }
  # A pattern takes the place of the longer lags.
  within_season <- replace(options, c("lags", "cycles"),
                           list(max(options$seasons, 0) + 1, options$seasons))
  seasonal <- lapply(treatments[-1L], search, within_season, Inf)
  c(list(search(treatments[[1L]], options, max(vapply(seasonal, `[[`, 0, "total"), -Inf))),
    seasonal)
}

# Each column may be predicted with the `joint` ones, or from its own past. Kernels are tried unless
# the linear candidates fall far short of a `rival` total.
search_columns <- function(past, options, rival, refine) {
  window <- options$window
  options$lags <- min(options[["lags"]], window$delays %||% max_lags)
  # Exponential means reach further back than a given window. A single row is the last resort.
  options$smoothings <- union(0, smoothings[
    (is.null(window$delays) | smoothings %in% 0:1) &
      (smoothings == 0 | !identical(window$differences, 0L))
  ])
  columns <- seq_len(ncol(past$values))
  baseline <- -sum(past$weights) / 2 * log(colMeans(past$baseline^2, TRUE) + tolerance_floor)
  weigh <- function(candidates) {
    logs <- vapply(candidates, function(candidate) {
      replace(rep(-Inf, length(columns)), candidate$columns, candidate$score)
    }, baseline)
    logs <- evidence_power * t(matrix(logs + baseline, length(columns)))
    list(candidates = candidates, logs = logs, total = sum(log_sums(logs)))
  }
  search <- function(columns, is_curved = FALSE) {
    found <- search_autoregressions(past, columns, options, is_curved, options$control)
    if (is.null(window$delays) && needs_rollouts(found, past)) refine(found) else found
  }
  joint <- search(options$joint, rival == -Inf)
  is_done <- length(options$joint) == 1L || any(vapply(joint, is_determined, NA))
  own <- do.call(c, lapply(setdiff(columns, options$joint[is_done]), search))
  found <- weigh(c(joint, own))
  if (is.finite(rival) && found$total > rival - strong_evidence) {
    return(weigh(c(search(options$joint, TRUE), own)))
  }
  found
}

# A model of this `weight` for each row of `picks`, which names the candidate for each column.
# Members that several models have are fitted once.
treatment_models <- function(search, picks, weight, rows, pool, control) {
  past <- new_past(search$series, rows)
  if (search$treatment$scale$is_log) past$most_gain <- max_log_gain
  used <- unique(as.vector(picks))
  members <- lapply(search$candidates[used], function(candidate) {
    member <- candidate[["member"]] %||% fit_member(candidate, past, pool, control)
    rises <- log_corrections(member, search$treatment$scale)
    rises[is.na(rises)] <- 0
    member$intercept[seq_along(rises)] <- member$intercept[seq_along(rises)] + rises
    member$held_out <- shift_columns(member$held_out, rises)
    member[!names(member) %in% c("recent_errors", "carried")]
  })
  pattern <- search$pattern[rows[pool] + 1L, , drop = FALSE]
  labels <- row_labels(picks + 0)
  lapply(which(is_first(labels)), function(row) {
    own <- picks[row, ]
    predicted <- pattern
    chosen <- lapply(unique(own), function(pick) {
      member <- members[[match(pick, used)]]
      c(member, list(gives = which(member$columns %in% which(own == pick))))
    })
    for (member in chosen) {
      columns <- member$columns[member$gives]
      predicted[, columns] <- pattern[, columns] + member$held_out[, member$gives]
    }
    list(treatment = search$treatment, weight = weight * sum(labels == row),
         members = lapply(chosen, function(member) member[names(member) != "held_out"]),
         needs = max(vapply(chosen, `[[`, 0, "needs"), 2 * search$treatment[["period"]]),
         held_out = from_scale(predicted, search$treatment$scale))
  })
}
