# A law turns the signed estimates of an embedding into one probability law for each input. For a
# numeric response it has
#   support     as from new_support()
#   direct      the response's marginal, with the `expansion` of its indicators
#   mix         the weight of that part; below 1 there is also
#   residual    the location-scale part of law-residual.R
#   raw_levels  the level of the estimates that stands at each of `law_levels`
# A state is a law evaluated at some inputs, in the form of src/law.h.

# Closer together towards both ends, where quantile functions bend most.
law_levels <- local({
  # A value as rare as one row in millions must not be smeared over a wider tail.
  rare <- c(1e-8, 1e-7, 1e-6, 3e-6, 8e-6, 2e-5, 7e-5, 2e-4)
  sort(c((1 - cospi(0:256 / 256)) / 2, rare, 1 - rare))
})

law_state <- function(law, values) {
  residual <- law$residual
  stages <- c(law["direct"], residual[c("location", "size", "shape", "doubt")])
  fitted <- evaluate_together(lapply(stages, `[[`, "expansion"), values)
  new_state(law, fitted$direct, if (!is.null(residual)) residual_state(residual, values, fitted))
}

new_state <- function(law, estimates, residual = NULL) {
  support <- law$support
  list(
    direct = threshold_state(law$direct, estimates), residual = residual$shape,
    location = residual$location, scale = residual$scale, limits = support$limits,
    mix = rep_len(law$mix * residual$trust %||% 1, nrow(estimates)),
    levels = law_levels, raw_levels = law$raw_levels, support = support, rows = law$rows
  )
}

threshold_state <- function(marginal, estimates) {
  c(marginal[c("levels", "values", "shares")],
    list(estimates = shift_columns(estimates, marginal$shares)))
}

# In these, `at` is a vector for all rows, or a matrix with a row for each.
ask_state <- function(state, question, at, widths = NULL) {
  .Call(C_evaluate_laws, state, question, if (is.matrix(at)) at else rbind(as.double(at)), widths)
}

state_quantiles <- function(state, at) {
  snap_to_support(state$support, ask_state(state, "quantile", at))
}

state_cdf <- function(state, at, strictly = FALSE) {
  if (is_continuous(state$support)) {
    return(ask_state(state, if (strictly) "below" else "at_most", at))
  }
  ask_state(state, "at_most", unsnap(state$support, at, strictly))
}

state_mass <- function(state, at) {
  state_cdf(state, at) - state_cdf(state, at, strictly = TRUE)
}

# By the two-point Gauss rule on each linear chunk, which is exact unless values are snapped.
state_variance <- function(state) {
  gaps <- rep(diff(law_levels), each = 2L)
  levels <- rep(law_levels[-1L], each = 2L) - gaps * (0.5 + c(1, -1) / sqrt(12))
  quantiles <- state_quantiles(state, levels)
  quantiles <- quantiles - quantiles[, length(levels) / 2L]
  pmax(quantiles^2 %*% (gaps / 2) - (quantiles %*% (gaps / 2))^2, 0)
}

# Each row has its own smoothing width, so quiet and noisy regions are both resolved. What would
# spill past a natural limit is reflected back.
state_density <- function(state, at) {
  limits <- state$support$natural
  widths <- pmin(density_widths(state), diff(limits))
  smoothed <- function(at) ask_state(state, "density", at, widths)
  density <- smoothed(at)
  for (limit in limits[is.finite(limits)]) density <- density + smoothed(2 * limit - at)
  density[, at < limits[1L] | at > limits[2L]] <- 0
  density
}

# A normal reference rule on the sharpest mode, whose spread is read off the shortest interval that
# holds 30% of the law. The floors serve point masses.
density_widths <- function(state) {
  quantiles <- ask_state(state, "quantile", 1:19 / 20)
  spans <- quantiles[, 7:19, drop = FALSE] - quantiles[, 1:13, drop = FALSE]
  shortest <- spans[cbind(seq_len(nrow(spans)), max.col(-spans, ties.method = "first"))]
  support <- state$support
  extent <- if (diff(support$range) > 0) diff(support$range) else max(abs(support$range), 1)
  spread <- pmax(shortest / (2 * stats::qnorm(0.65)), (quantiles[, 19L] - quantiles[, 1L]) / 12,
                 1e-9 * extent)
  spread[quantiles[, 19L] == quantiles[, 1L]] <- extent / 50
  # The triweight kernel's half-width is three standard deviations; it must bridge whole numbers.
  pmax(3 * 0.8 * spread * state$rows^-0.2, support$whole)
}

# For each row, the probabilities of falling below `y` and of not exceeding it.
state_pit <- function(state, y) {
  cbind(state_cdf(state, cbind(y), strictly = TRUE), state_cdf(state, cbind(y)))
}

# The share of observations at or below each level of their law, a tie being spread evenly over the
# levels that it spans.
pit_shares <- function(pit, weights, levels) {
  # The sums of `values` over the rows whose `keys` are below each level.
  below <- function(keys, values) {
    sorted <- order(keys)
    c(0, cumsum(values[sorted]))[findInterval(levels, keys[sorted], left.open = TRUE) + 1L]
  }
  span <- pit[, 2L] - pit[, 1L]
  is_tie <- span > 1e-6
  slopes <- (weights / span)[is_tie]
  ramp <- function(starts) levels * below(starts, slopes) - below(starts, slopes * starts)
  (below(pit[!is_tie, 1L], weights[!is_tie]) + ramp(pit[is_tie, 1L]) - ramp(pit[is_tie, 2L])) /
    sum(weights)
}

pinball_losses <- function(y, quantiles, levels) {
  errors <- y - quantiles
  rowMeans(errors * (down_columns(levels, quantiles) - (errors < 0)))
}
