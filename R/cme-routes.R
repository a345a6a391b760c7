# Each new row is predicted by a distribution that was validated on rows as new as it is. Its route
# is a row of numbers: is its cluster or group a known one; is its time; the column on which it is
# later than the data, or 0; and for each input, is it unknown? A route of zeros is that of the
# fit's own distribution.

# A prediction for each response column. `unknown` marks the values that only stand in for a new
# level or a missing number.
predictions_at <- function(fit, values, exposure, unknown = NULL) {
  main <- predictive(fit)
  unknown <- unknown %||% array(FALSE, dim(values))
  lateness <- later_shares(fit, values)
  routes <- cbind(is_known_group(fit, main$groups, values) & rowSums(unknown) == 0,
                  is_known_time(fit[["signs"]], values), 0, unknown)
  predict_by <- function(model, rows) {
    own <- replace(values[rows, , drop = FALSE], unknown[rows, , drop = FALSE], 1)
    lapply(model$distributions, predict_distribution, new_site(model$path, own, exposure[rows]))
  }
  if (!any(routes != 0, lateness$share > 0)) {
    return(predict_by(main, seq_len(nrow(values))))
  }
  routes <- rbind(routes, replace(routes, col(routes) == 3L, lateness$column))
  shares <- c(1 - lateness$share, lateness$share)
  used <- which(shares > 0)
  legs <- lapply(split(used, row_labels(routes[used, , drop = FALSE])), function(legs) {
    rows <- (legs - 1L) %% nrow(values) + 1L
    list(rows = rows, shares = shares[legs],
         predictions = predict_by(route_model(fit, routes[legs[1L], ]), rows))
  })
  lapply(seq_along(main$distributions), average_legs, legs, main, nrow(values))
}

# The weighted mean of the probabilities, or of the quantiles at the `main` model's scores.
average_legs <- function(column, legs, main, count) {
  distribution <- main$distributions[[column]]
  total <- Reduce(function(total, leg) {
    own <- leg$predictions[[column]]
    if (!is.matrix(own)) {
      own <- cbind(own$error_share, interpolate(own$scores, own$nodes, distribution$calibration))
    }
    total <- total %||% matrix(0, count, ncol(own))
    total[leg$rows, ] <- total[leg$rows, ] + leg$shares * own
    total
  }, legs, NULL)
  if (is.null(distribution$support)) {
    return(total)
  }
  calibrated(distribution, list(nodes = t(total[, -1L, drop = FALSE]), error_share = total[, 1L]))
}

is_known_time <- function(signs, values) {
  if (is.null(signs$clocks)) {
    return(FALSE)
  }
  times <- t(values[, signs$clocks, drop = FALSE])
  colSums(times < signs$ends[1L, ] | times > signs$ends[2L, ]) == 0
}

is_known_group <- function(fit, groups, values) {
  keys <- groups[["keys"]]
  if (is.null(keys)) {
    return(rep(isTRUE(fit[["signs"]]$names_cluster), nrow(values)))
  }
  labels <- row_labels(rbind(keys, values[, groups$columns, drop = FALSE]))
  labels[-seq_len(nrow(keys))] <= nrow(keys)
}

# The inputs that may count time, among these, unless the user has said what does.
time_like_inputs <- function(fit, columns = fit$range$columns) {
  if (fit$request$finds[["time"]] && is.null(fit$relations$time)) {
    Filter(function(column) is_time_like(training_inputs(fit), column), columns)
  }
}

# How far each row has become a forecast, as a `share`, and along which `column`. It is one wholly
# after a tenth of the time, which is as far as forecasts are validated. It is so sooner if the fit
# loses its way past the edge, by half the error of a forecast.
later_shares <- function(fit, values) {
  range <- fit$range
  beyond <- shift_columns(values[, range$columns, drop = FALSE], -range$max)
  clocks <- match(time_like_inputs(fit, range$columns[colSums(beyond > 0) > 0]), range$columns)
  if (length(clocks) == 0L) {
    return(list(share = numeric(nrow(values)), column = 0))
  }
  shares <- scale_columns(beyond[, clocks, drop = FALSE],
                          related_folds$alone[["time"]] / (range$max - range$min)[clocks])
  best <- max.col(shares, "first")
  share <- clamp(shares[cbind(seq_along(best), best)], 0:1)
  column <- range$columns[clocks[best]]
  present <- predictive(fit)$groups[["familiar"]] %||% predictive(fit)
  is_early <- share > 0 & share < 1
  for (clock in unique(column[is_early])) {
    rows <- which(is_early & column == clock)
    later <- route_model(fit, c(0, 0, clock, numeric(ncol(values))))
    lost <- added_variance(present, values[rows, , drop = FALSE], range) *
      held_out_variance(present) / held_out_variance(later)
    share[rows] <- clamp(pmax(share[rows], 4 * lost, na.rm = TRUE), 0:1)
  }
  list(share = share, column = column)
}

# In units of the noise, for the first response column: the posterior variance that these rows have
# beyond that at the edge of the `range`.
added_variance <- function(model, values, range) {
  parts <- model$distributions[[1L]]$model
  stage <- parts[["location"]] %||% parts[["direct"]] %||% parts$means
  at <- function(inputs) posterior_variance(new_site(model$path, inputs), stage)
  at(values) - at(clamp_to_range(values, range))
}

held_out_variance <- function(model) {
  scores <- model$distributions[[1L]]$scores
  stats::weighted.mean(scores[, colnames(scores) %in% c("squared_error", "brier")], model$weights)
}

route_model <- function(fit, route) {
  main <- predictive(fit)
  if (all(route[-1L] == 0) && (route[1L] == 0 || !is.null(main$groups))) {
    return(if (route[1L] == 0) main else main$groups$familiar)
  }
  recall_for(fit, route, fit_route(fit, route[1:2] != 0, route[3L], which(route[-(1:3)] != 0)))
}

# An input that is `unknown` is made constant. If it is a factor, its levels are held out whole.
fit_route <- function(fit, is_known, later, unknown) {
  part <- held_part(fit)
  part$relations <- list(cluster = fit_clusters(fit, predictive(fit)),
                         time = fit$relations$time)[!is_known]
  if (later > 0) part$relations$time <- part$x$values[, later]
  counts <- lengths(part$x$columns$levels[unknown])
  if (max(counts, 0L) > 1L) part$relations$cluster <- part$x$values[, unknown[which.max(counts)]]
  part$x$values[, unknown] <- 1
  settings <- late_settings(fit)
  settings$finds[] <- FALSE
  calibrate_choice(choose_for_rows(part, settings, needs_lambda = FALSE), settings)
}
