# The response, on some scale, as location(x) + spread(x) * e, with an embedding for the
# distribution of e given x. Indicators of the response are steps in x where the noise is small;
# these three stages are smooth. Each is fitted to the leave-one-out errors of the one before.

response_scales <- c("identity", "sqrt", "log")

# A scale of (y + shift) / unit, as in src/quantiles.h. The log of data with zeros is shifted by a
# low quantile of the rest.
new_scale <- function(name, y) {
  scale <- list(name = name, shift = 0, unit = 1, top = 0)
  if (name != "identity") {
    scale$unit <- max(y)
    if (name == "log" && min(y) == 0) scale$shift <- stats::quantile(y[y > 0], 0.1, names = FALSE)
    scale$top <- log(2)
  }
  scale
}

on_scale <- function(y, scale) {
  y <- (y + scale$shift) / scale$unit
  switch(scale$name, identity = y, sqrt = sqrt(y), log = log(y))
}

log_jacobian <- function(y, scale) {
  y <- (y + scale$shift) / scale$unit
  switch(scale$name, identity = 0, sqrt = -log(4 * y) / 2, log = -log(y)) - log(scale$unit)
}

fit_location_scale <- function(path, site, column, levels, scales) {
  weights <- path$design$weights
  part <- fit_location(path, site, column, scales)
  part$location <- localise(evaluated_at(site, list(part$location))[[1L]], path, site,
                            scaled_response(part, site$y))
  placed <- locate(part, site)
  part$location$fitted <- NULL
  few <- spread_rows(length(weights), 2000L)
  part$trend <- clear_slopes(site$values[few, site$path$range$columns, drop = FALSE],
                             placed$location[few])
  path$rows$left_out <- placed$left_out
  limits <- outlier_limits(placed$sizes)
  sizes <- clamp(placed$sizes, limits)
  unit <- max(sum(weights * sizes), 1e-6 * sqrt(diff(part$location$limits)))
  size <- regress_centred(path, list(sizes / unit),
                          list(partial(error_sizes, column, part, limits, unit)))[[1L]]
  part$size <- c(size, list(limits = limits, unit = unit, variance = size$df / site$path$count,
                            usual = 1 + stats::median(placed$variance)))
  placed <- with_spread(part, site, placed)
  errors <- standard_errors(site, part, placed)
  marginal <- new_marginal(errors, weights, levels)
  moments <- stats::cov.wt(cbind(clamp(errors, tame_limits(errors))), weights)
  part$usual <- list(spread = stats::quantile(placed$spread, 0.99, names = FALSE),
                     mean = moments$center, variance = drop(moments$cov))
  streamed <- partial(error_indicators, column, part, marginal[c("thresholds", "shares")])
  targets <- new_targets(streamed, path$design, function(rows) indicators(marginal, errors[rows]))
  c(part, list(errors = c(marginal, fit_stages(path, list(targets))[[1L]])))
}

# The `scale` and `location` whose held-out errors are likeliest under a Laplace distribution.
# Clipping keeps outliers from dragging the location, but may cut off a real minority, so both ways
# are tried.
fit_location <- function(path, site, column, scales) {
  y <- clamp(site$y, tame_limits(site$y))
  weights <- path$design$weights
  if (min(y) < 0) scales <- "identity"
  parts <- do.call(c, lapply(scales, function(name) {
    scale <- new_scale(name, y)
    values <- on_scale(y, scale)
    lapply(unique(list(clamp(outlier_limits(values), range(values)), range(values))),
           function(limits) list(scale = scale, location = list(limits = limits)))
  }))
  parts <- Filter(function(part) diff(part$location$limits) > 0, parts)
  stages <- regress_centred(path, lapply(parts, scaled_response, y),
                            lapply(parts, function(part) partial(scaled_outputs, column, part)))
  parts <- Map(function(part, stage) replace(part, "location", list(c(part$location, stage))),
               parts, stages)
  # A zero is a point mass, and has no Jacobian.
  rows <- intersect(path$scored, which(y != 0 | length(scales) == 1L))
  site <- site_rows(site, rows)
  y <- y[rows]
  weights <- weights[rows]
  losses <- mapply(function(part, stage) {
    errors <- on_scale(y, part$scale) - stage_values(site, stage, scaled_response(part, y))
    log(stats::weighted.mean(abs(errors), weights)) -
      sum(weights * log_jacobian(y, part$scale)) / sum(weights) +
      # Akaike's penalty for one more parameter.
      (part$scale$name != "identity") / site$path$count
  }, parts, evaluated_at(site, stages))
  parts[[which.min(losses)]]
}

scaled_response <- function(part, y) {
  clamp(on_scale(y, part$scale), part$location$limits)
}

# fit_stages() for vectors of `values` that are not centred, each with its partial for a stream.
regress_centred <- function(path, values, partials) {
  levels <- lapply(values, function(own) weighted_means(cbind(own), path$design$weights))
  stages <- fit_stages(path, Map(function(own, streamed, level) {
    known_targets(cbind(own - level), partial(shifted_partial, streamed, -level))
  }, values, partials, levels))
  Map(function(stage, level) {
    raised <- function(expansion) replace(expansion, "intercept", expansion$intercept + level)
    replace(stage, c("expansion", "by_fold"),
            list(raised(stage$expansion), lapply(stage$by_fold, raised)))
  }, stages, levels)
}

# In ranges of its targets. A stage that passes them by more has divided by a leverage of 1.
max_overshoot <- 3

# The `location` at a site and its `variance`. A held-out site also gets the `sizes` of its errors,
# and the weight that is `left_out` of the later stages.
locate <- function(part, site) {
  stage <- part$location
  placed <- list(location = stage_values(site, stage, scaled_response(part, site$y))[, 1L],
                 variance = posterior_variance(site, stage))
  if (is_held_out(site)) {
    placed$location <- clamp(placed$location,
                             stage$limits + c(-1, 1) * max_overshoot * diff(stage$limits))
    # On the scale of roots, quiet regions count nearly as much as noisy ones.
    placed$sizes <- sqrt(abs(on_scale(site$y, part$scale) - placed$location) /
                           sqrt(1 + placed$variance))
    # A row's error is also in its neighbours' errors, where it would seem to predict itself. Their
    # squared correlations with it sum to about h / (1 - h), so that much more of it is left out.
    leverages <- pmin(stage_leverages(site, stage) + local_leverages(site, stage), 0.5)
    placed$left_out <- pmin(site$left_out / (1 - leverages), (1 + site$left_out) / 2)
  }
  placed
}

# With this share of a change past the data added to the spread, 90% intervals cover about 90% of
# the next two years of R's seasonal series.
change_share <- 0.75
# In ranges of the response. It keeps an absurd input from overflowing.
max_change <- 1e6

# A root of which nothing is known is then at least a third of the mean one.
max_root_variance <- 0.5

# Adds the `spread`, the part of it that is `usual` in the data, and the `trust` that is left in
# whatever else the data say.
with_spread <- function(part, site, placed) {
  size <- part$size
  roots <- stage_values(site, size, clamp(placed$sizes, size$limits) / size$unit, placed$left_out)
  most <- (1 + max_overshoot) * max(size$limits[2L] / size$unit, 1)
  # Where the location is unusually uncertain, so is the size.
  size$variance <- clamp(size$variance * (1 + placed$variance) / size$usual,
                         c(size$variance, max(size$variance, max_root_variance)))
  noise <- size_from_root(size, pmin(roots[, 1L], most))
  # However wide the kernel, the location is not more uncertain than the response's own range.
  within <- pmin(noise * sqrt(1 + placed$variance), pmax(noise, diff(part$location$limits) / 4))
  spread <- within + change_share * change_past_data(part, site, placed$location)
  usual <- pmin(within, part[["usual"]]$spread %||% Inf)
  replace(placed, c("spread", "usual", "trust", "variance"),
          list(spread, usual, usual / spread, (spread / noise)^2 - 1))
}

# Spread beyond what is usual in the data is ignorance, which must not move the mean. This is the
# location that makes up for it, on the response's scale.
steady_location <- function(part, placed) {
  errors <- part$usual
  centre <- placed$location + placed$usual * errors$mean
  added <- (placed$spread^2 - placed$usual^2) * errors$variance
  centre <- switch(part$scale$name,
    identity = centre,
    sqrt = sign(centre) * sqrt(pmax(centre^2 - added, 0)),
    log = centre - added / 2
  )
  centre - placed$spread * errors$mean
}

# Past the edge of the data the response may stay as it is there, or follow the overall trend. This
# is the location's distance from the further of the two. It sets in over a third of the range's
# margin, since new rows from the same source get a little way past the edge too.
change_past_data <- function(part, site, location) {
  if (!is.null(site$fold)) {
    return(drop(over_folds(site, function(own, fold, rows) {
      part$location$expansion <- part$location$by_fold[[fold]]
      change_past_data(part, own, location[rows])
    })))
  }
  range <- site$path$range
  inside <- clamp_to_range(site$values, range)
  rows <- which(rowSums(inside != site$values) > 0)
  beyond <- (site$values - inside)[rows, range$columns, drop = FALSE]
  margins <- pmax(scale_columns(beyond, 1 / (range$upper - range$max)),
                  scale_columns(beyond, 1 / (range$lower - range$min)))
  onset <- pmin(rowSums((3 * margins)^2, na.rm = TRUE), 1)
  edge <- evaluate_expansion(part$location$expansion, inside[rows, , drop = FALSE])[, 1L]
  moved <- location[rows] - edge
  change <- onset * pmax(abs(moved), abs(moved - beyond %*% part$trend))
  replace(numeric(length(location)), rows, pmin(change, max_change * diff(part$location$limits)))
}

# The slopes of a line through the location, where they pass three standard errors.
clear_slopes <- function(inputs, location) {
  slopes <- linear_slopes(inputs, location)
  effects <- abs(slopes) * apply(inputs, 2L, stats::sd)
  is_clear <- effects * sqrt(max(nrow(inputs) - ncol(inputs), 0)) >
    3 * stats::sd(location - inputs %*% slopes)
  slopes * (is_clear %in% TRUE)
}

# A regression of roots, whose mean is 1, can reach zero. This bends it away by about its own error.
size_from_root <- function(size, root) {
  root <- pmax(root, 0)
  (size$unit * (root + sqrt(root^2 + size$variance)) / 2)^2
}

standard_errors <- function(site, part, placed) {
  (on_scale(site$y, part$scale) - placed$location) / placed$spread
}

# The stages' targets on a chunk of a stream. Among so many rows, leaving one out changes nothing.
scaled_outputs <- function(chunk, rows, column, part) {
  scaled_response(part, part_outputs(chunk, rows, column))
}

chunk_errors <- function(chunk, rows, column, part) {
  on_scale(part_outputs(chunk, rows, column), part$scale) -
    evaluate_expansion(part$location$expansion, design_points(chunk, rows))
}

error_sizes <- function(chunk, rows, column, part, limits, unit) {
  clamp(sqrt(abs(chunk_errors(chunk, rows, column, part))), limits) / unit
}

error_indicators <- function(chunk, rows, column, part, marginal) {
  roots <- evaluate_expansion(part$size$expansion, design_points(chunk, rows))
  indicators(marginal, chunk_errors(chunk, rows, column, part) / size_from_root(part$size, roots))
}
