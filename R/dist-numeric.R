# The distribution of a number, as its quantiles at fixed normal scores: the nodes. They average
# those of up to three parts, with weights that held-out rows choose:
#   direct    the embedding of the response's indicators at some thresholds
#   location  as in dist-location.R
#   glm       a model of counts, or of a few values as classes

node_step <- 1 / 24
inner_scores <- seq(-120, 120) * node_step
# Out to where a normal density underflows.
tail_scores <- c(0.5, 1, 2, 3, 5, 7, 10, 14, 19, 25, 31)
node_scores <- c(-5 - rev(tail_scores), inner_scores, 5 + tail_scores)
node_levels <- stats::pnorm(node_scores)

# A response with more values than this is not modelled as classes.
max_glm_values <- 20L

fit_numeric <- function(path, site, column, support, inputs) {
  y <- site$y
  weights <- path$design$weights
  levels <- threshold_levels(round(clamp(4 * row_count(path$design)^0.25, c(12, 40))))
  direct <- new_marginal(y, weights, levels, if (is.null(site$exposure)) support)
  targets <- new_targets(partial(threshold_indicators, column, direct$thresholds, direct$shares),
                         path$design)
  observed <- clamp(observed_at(site), tame_limits(observed_at(site)))
  stage <- localise(fit_stages(path, list(targets))[[1L]], path, site, targets(seq_along(y)))
  part <- list(direct = c(direct, stage), mix = 1, width = 0L,
               glm_share = 0, least_slope = max(1e-9 * diff(range(observed)), support$step / 100))
  if (length(unique(y)) > 2L && length(y) >= 10L) {
    part <- c(part, fit_location_scale(path, site, column, levels, inputs$scales))
  }
  if (length(support$values) %in% 2:max_glm_values && is.null(site$exposure)) {
    part$classes <- fit_classes(path, site, column, support$values, inputs$x, inputs$kernel)
  } else if (support$step == 1 && support$range[1L] >= 0 && is.null(support$values)) {
    part$counts <- fit_counts(site, inputs$x, inputs$kernel, weights)
  }
  # Fewer rows are enough to choose three numbers.
  few <- path$scored[spread_rows(length(path$scored), 3000L)]
  choose_blend(part, site_rows(site, few), support,
               weights[few] / sum(weights[few]) * min(site$path$count, length(few)))
}

# In nodes, before it falls with the rows as a density's bandwidth does. The two running means then
# have a standard deviation of 1.3 n^(-1/5) on the normal scale, near Silverman's rule.
widest_smoothing <- 38

# `weights` count observations.
choose_blend <- function(part, site, support, weights) {
  y <- snap_to_support(support, observed_at(site))
  state <- blend_state(part, site)
  if (!is.null(part[["location"]])) part$mix <- best_mix(state, site$y, weights, support, site)
  inner <- inner_nodes(part, state, site)
  # The mean of the `choices` under the held-out likelihood of their `nodes(choice)`.
  likely <- function(choices, nodes, penalties = 0) {
    losses <- penalties + vapply(choices, function(choice) {
      sum(weights * log_losses(new_prediction(nodes(choice), node_scores, support), y))
    }, 0)
    stats::weighted.mean(choices, exp(min(losses) - losses))
  }
  widths <- round(0:3 / 3 * widest_smoothing * site$path$count^-0.2)
  # A row is part of the marginals that score it, which flatters by about the bins that they
  # resolve.
  bins <- pmin(6 / (node_step * (2 * widths + 1)), length(unique(y)))
  part$width <- round(likely(widths, function(width) smooth_nodes(part, inner, support, width),
                             bins))
  glm <- glm_nodes(part, site, support)$nodes
  if (!is.null(glm)) {
    nodes <- smooth_nodes(part, inner, support)
    part$glm_share <- likely(0:5 / 5, function(share) share * glm + (1 - share) * nodes)
    if (part$glm_share < 0.01) part[c("glm_share", "counts", "classes")] <- list(0, NULL, NULL)
  }
  part
}

# The parts at a site, in the form of src/quantiles.h.
blend_state <- function(part, site) {
  stages <- intersect(c("direct", "location", "size", "errors"), names(part))
  part[stages] <- evaluated_at(site, part[stages])
  estimates <- function(stage, values, left_out = site$left_out, trust = 1) {
    centred <- trust * stage_values(site, stage, indicators(stage, values), left_out)
    c(stage[c("levels", "values", "shares")],
      list(estimates = shift_columns(centred, stage$shares)))
  }
  direct <- estimates(part$direct, site$y)
  if (is.null(part[["location"]])) {
    return(list(direct = direct, errors = NULL, trust = 1,
                variance = posterior_variance(site, part$direct)))
  }
  placed <- with_spread(part, site, locate(part, site))
  c(placed[c("spread", "trust", "variance")], list(
    location = steady_location(part, placed), direct = direct, scale = part$scale,
    error_limits = part$errors$limits,
    # Each threshold is some row's error, which rounding must not move past it.
    errors = estimates(part$errors, standard_errors(site, part, placed) - 1e-9, placed$left_out,
                       placed$trust)
  ))
}

blend_quantiles <- function(state, mix, levels) {
  .Call(C_blend_quantiles, c(state, list(mix = mix * state$trust)), levels)
}

max_rank_steps <- 256L

# The loss on the scale of ranks counts too: it is the one that notices a smeared point mass.
best_mix <- function(state, y, weights, support, site) {
  levels <- 1:19 / 20
  y <- clamp(y, tame_limits(y))
  sorted <- y[rows_by_size(y, max_rank_steps)]
  ranks <- function(values) {
    values[] <- findInterval(values, sorted) + findInterval(values, sorted, left.open = TRUE)
    values
  }
  mixes <- 0:4 / 4
  losses <- vapply(mixes, function(mix) {
    quantiles <- t(blend_quantiles(state, mix, levels))
    if (!is.null(site$exposure)) support$step <- 0 # Rates are not whole.
    quantiles <- snap_to_support(support, quantiles)
    sum(weights * pinball_losses(y, quantiles, levels)) *
      sum(weights * pinball_losses(ranks(y), ranks(quantiles), levels))
  }, 0)
  # With few rows the losses cannot tell the parts apart, and an even blend is safest.
  mixes[which.min(losses * (1 + 20 * (mixes - 0.5)^2 / length(y)))]
}

inner_nodes <- function(part, state, site) {
  nodes <- blend_quantiles(state, part$mix, stats::pnorm(inner_scores))
  if (is.null(site$exposure)) nodes else scale_columns(nodes, site$exposure)
}

smooth_nodes <- function(part, inner, support, width = part$width) {
  .Call(C_smooth_quantiles, inner, list(
    step = node_step, width = as.integer(width), tail = tail_scores, least_slope = part$least_slope,
    levels = node_levels, edges = support$range,
    bounds = if (is_continuous(support)) support$bounds else c(-Inf, Inf)
  ))
}

glm_nodes <- function(part, site, support) {
  if (!is.null(part[["counts"]])) {
    count_nodes(part$counts, site)
  } else if (!is.null(part[["classes"]])) {
    class_nodes(part$classes, site, support)
  }
}

# The `nodes` at a site, with a column for each row, and the `error_share`: how much of each row's
# variance is uncertainty about its mean.
numeric_nodes <- function(part, site, support) {
  state <- blend_state(part, site)
  result <- list(nodes = smooth_nodes(part, inner_nodes(part, state, site), support),
                 error_share = 1 - 1 / (1 + state$variance))
  glm <- glm_nodes(part, site, support)
  share <- rep_len(part$glm_share * state$trust, ncol(result$nodes))
  if (!is.null(glm)) {
    result$nodes <- scale_columns(glm$nodes, share) + scale_columns(result$nodes, 1 - share)
    result$error_share <- share * glm[["error_share"]] %||% result$error_share +
      (1 - share) * result$error_share
  }
  result
}
