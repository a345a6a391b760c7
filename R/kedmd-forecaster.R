# A forecaster takes paths one step on. It is a list of
#   models       each has a `treatment`, `members` that cover the columns, and a `weight`; a path keeps
#                to one model. Some have no weight, and serve histories too short for the others.
#   pool         held-out errors, as from new_error_pool()
#   is_raw       is it the operator's own regression?
#   span         the fewest observations that it can start from
#   stride       the observations that a step passes
#   differences  how often what the members predict has been differenced
#   source       for each column of their predictions, which are one-hot, the column that it is of
#   numeric      for each of those, is it no factor?
#   supports     as from series_supports()
#   basis        if the members work on components of the series, as from view_basis()

# With a kernel, lambda or rank given, forecasts are those of that estimator.
is_raw_forecast <- function(fit, raw) {
  request <- fit$request
  can_differ <- !any(is_factor_column(fit$series$columns)) && nobs(fit) >= 2L * fold_count - 2L &&
    (length(fit$labels) <= max_plain_columns || !is.null(fit[["view"]])) &&
    all(is.na(column_periods(fit$kernels$x, fit$state_columns)))
  is_given <- !is.null(request$kernel) || !is.null(request$lambda) || !is.null(request$filter$rank)
  (optional(check_flag, raw, "raw") %||% is_given) || !can_differ
}

forecaster_of <- function(fit, raw = NULL) {
  if (is_raw_forecast(fit, raw)) {
    return(operator_forecaster(fit))
  }
  fit[["cache"]]$forecaster %||% own_forecaster(fit, if (is_streamed(fit$design)) {
    stream_stretches(fit$design$stream, fit$request$control)
  } else {
    series_stretches(fit$series)
  })
}

# An average of autoregressions, whatever the fit's operator is.
own_forecaster <- function(fit, series) {
  request <- fit$request
  is_one_row <- series$paired || !is.null(series_grid(series)$gaps)
  options <- list(window = list(delays = if (is_one_row) 1L else request$delays,
                                differences = if (is_one_row) 0L else request$differences),
                  least_span = window_span(fit), view = fit[["view"]], control = request$control)
  c(recall(list(series, options), average_forecaster(series, options)),
    list(supports = series_supports(fit)))
}

max_member_rows <- 16384L
# So many rows for each column fix a view's directions well enough to forecast along them.
basis_rows <- 50L

average_forecaster <- function(series, options) {
  count <- ncol(series$values)
  observed <- series$values
  has_basis <- !is.null(options$view) && (count > max_plain_columns || nrow(observed) >= basis_rows * count)
  basis <- if (has_basis) view_basis(options$view, observed)
  if (has_basis) series <- with_values(series, to_basis(observed, basis))
  width <- ncol(series$values)
  options$joint <- seq_len(min(if (has_basis) options$view$count else width, width))
  options$seasons <- if (is.null(options$window$delays)) series_seasons(series)
  options$cycles <- if (is.null(options$window$delays)) union(options$seasons, series_cycles(series))
  rows <- distinct_starts(series, 1L, max_member_rows)
  pool <- spread_rows(length(rows), pool_size)
  is_positive <- min(series$values, na.rm = TRUE) >= 0 && all(colSums(series$values, TRUE) > 0)
  scales <- lapply(c(FALSE, if (is_positive) TRUE), function(is_log) {
    scale_models(series, series_scale(series$values, is_log), rows, pool, options)
  })
  rows <- rows[pool]
  blend <- blend_scales(lapply(scales, `[[`, "held_out"), series$values[rows + 1L, , drop = FALSE],
                        as_weights(series$weights[rows], length(rows)), is_positive)
  models <- Map(function(scale, share) {
    lapply(scale$models, function(model) replace(model, "weight", share * model$weight))
  }, scales, blend$shares)
  rest <- if (has_basis && width < count) {
    observed[rows + 1L, , drop = FALSE] - from_basis(series$values[rows + 1L, , drop = FALSE], basis)
  }
  list(models = do.call(c, models), is_raw = FALSE, span = 1L, stride = 1L, differences = 0L,
       source = seq_len(width), numeric = rep(TRUE, width), basis = basis,
       pool = new_error_pool(c(blend, list(newest = series$values[rows, , drop = FALSE])), c("means", "newest"), rest))
}

# Coordinates along a view's directions, and the `patterns` in the columns that they stand for.
view_basis <- function(view, values) {
  count <- if (ncol(values) > max_plain_columns) min(view$count, max_plain_columns) else Inf
  basis <- list(origin = view$origin,
                loadings = view$loadings[, seq_len(min(count, ncol(view$loadings))), drop = FALSE])
  values <- values[stats::complete.cases(values), , drop = FALSE]
  design <- cbind(1, to_basis(values, basis))
  c(basis, list(patterns = solve(crossprod(design), product(t(design), shift_columns(values, -view$origin)))))
}

to_basis <- function(values, basis) {
  if (is.null(basis)) values else shift_columns(values, -basis$origin) %*% basis$loadings
}

from_basis <- function(values, basis) {
  if (is.null(basis)) values else shift_columns(cbind(1, values) %*% basis$patterns, basis$origin)
}

# One step's likelihood overstates what is known about many, so it is tempered.
evidence_power <- 0.5
# How many draws stand for all the candidates on one scale.
model_draws <- 16L

# The `models` on one scale, `fallbacks`, and their mean `held_out` prediction for the `pool`.
scale_models <- function(series, scale, rows, pool, options) {
  searches <- search_treatments(series, scale_treatments(scale, options$seasons), rows, pool, options)
  totals <- vapply(searches, `[[`, 0, "total")
  levels <- (seq_len(model_draws) - 0.5) / model_draws
  drawn <- draw_in_order(totals, levels)
  models <- do.call(c, lapply(unique(drawn$position), function(i) {
    search <- searches[[i]]
    within <- drawn$within[drawn$position == i]
    picks <- apply(search$logs, 2L, function(logs) draw_in_order(logs, within)$position)
    treatment_models(search, matrix(picks, length(within)), 1 / model_draws, rows, pool, options$control)
  }))
  plain <- searches[[1L]]
  needs <- vapply(plain$candidates, needed_span, 0)
  fallbacks <- if (!scale$is_log) {
    best <- lapply(unique(c(options$least_span, 1)), function(span) {
      max.col(t(plain$logs + log(needs <= span)), "first")
    })
    treatment_models(plain, do.call(rbind, best), 0, rows, pool, options$control)
  }
  lean <- function(model) model[names(model) != "held_out"]
  list(models = lapply(c(models, fallbacks), lean),
       held_out = mean_of_known(lapply(models, `[[`, "held_out"), vapply(models, `[[`, 0, "weight")))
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
  list(position = position, within = pmin((levels - starts[position]) / weights[position], 1 - 1e-9))
}

# For each treatment, its treated series with the `candidates` and their tempered `logs` of evidence,
# which have a column for each of the series'. `total` is that of them all.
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
  within_season <- replace(options, c("lags", "cycles"), list(max(options$seasons, 0) + 1, options$seasons))
  seasonal <- lapply(treatments[-1L], search, within_season, Inf)
  c(list(search(treatments[[1L]], options, max(vapply(seasonal, `[[`, 0, "total"), -Inf))), seasonal)
}

# Each column may be predicted with the `joint` ones, or from its own past. Kernels are tried unless
# the linear candidates fall far short of a `rival` total.
search_columns <- function(past, options, rival, refine) {
  window <- options$window
  options$lags <- min(options[["lags"]], window$delays %||% max_lags)
  # Exponential means reach further back than a given window. A single row is the last resort.
  options$smoothings <- union(0, smoothings[
    (is.null(window$delays) | smoothings %in% 0:1) & (smoothings == 0 | !identical(window$differences, 0L))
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

# A model of this `weight` for each row of `picks`, which names the candidate for each column. Members that several
# models have are fitted once.
treatment_models <- function(search, picks, weight, rows, pool, control) {
  past <- new_past(search$series, rows)
  used <- unique(as.vector(picks))
  members <- lapply(search$candidates[used], function(candidate) {
    candidate[["member"]] %||% fit_member(candidate, past, pool, control)
  })
  pattern <- search$pattern[rows[pool] + 1L, , drop = FALSE]
  labels <- row_labels(picks + 0)
  lapply(which(is_first(labels)), function(row) {
    own <- picks[row, ]
    predicted <- noise <- pattern
    chosen <- lapply(unique(own), function(pick) {
      member <- members[[match(pick, used)]]
      c(member, list(gives = which(member$columns %in% which(own == pick))))
    })
    for (member in chosen) {
      columns <- member$columns[member$gives]
      predicted[, columns] <- pattern[, columns] + member$held_out[, member$gives]
      noise[, columns] <- down_columns(member$noise[member$gives], pattern)
    }
    list(treatment = search$treatment, weight = weight * sum(labels == row),
         members = lapply(chosen, function(member) member[names(member) != "held_out"]),
         needs = max(vapply(chosen, `[[`, 0, "needs"), 2 * search$treatment[["period"]]),
         held_out = from_scale(predicted, search$treatment$scale, noise))
  })
}

# The likelihood of a scale shows how the noise grows, and says little of the mean. So scales get
# `shares` inverse to their squared errors (Bates and Granger 1969), in common units: powers of the prediction, if the series
# `is_positive`. Also returns the blended `means`, their `errors` and `weights`, and those `powers`.
blend_scales <- function(predictions, observed, weights, is_positive) {
  even <- mean_of_known(predictions, rep(1, length(predictions)))
  known <- is.finite(rowSums(Reduce(`+`, predictions)))
  count <- min(sum(weights)^2 / sum(weights^2), sum(known))
  mean_of <- function(values) weighted_means(values[known, , drop = FALSE], weights[known] / sum(weights[known]))
  growth <- list(powers = numeric(ncol(observed)), least = pmax(mean_of(abs(observed)) / 100, 1e-300))
  losses <- function(means, growth) {
    sizes <- noise_sizes(even, growth)
    count * (log(mean_of(abs(observed - means) / sizes) + 1e-300) + mean_of(log(sizes)))
  }
  if (is_positive) {
    powers <- 0:4 / 4
    logs <- -vapply(powers, function(power) {
      losses(even, replace(growth, "powers", list(growth$powers + power)))
    }, growth$powers)
    logs <- t(matrix(logs, ncol = length(powers)))
    growth$powers <- colSums(powers * exp(shift_columns(logs, -log_sums(logs))))
  }
  logs <- -2 * vapply(predictions, function(means) mean(losses(means, growth)), 0) / count
  shares <- exp(logs - log_sums(cbind(logs)))
  means <- mean_of_known(predictions, shares + 1e-9)
  list(shares = shares, means = means, errors = (observed - means) / noise_sizes(means, growth),
       weights = weights, growth = growth)
}
