# The laws of src/law.h in vectorised R, for bench/plain-core.R.

# Interpolates each row of `at` in that row of the sorted `knots`, which lie in 0 to 1.
plain_rowwise <- function(knots, heights, at) {
  rows <- seq_len(nrow(knots))
  flat <- as.vector(t(knots + 2 * rows))
  shifted <- pmin(pmax(at, 1e-9), 1 - 1e-9) + 2 * rows
  k <- findInterval(shifted, flat)
  j <- (k - 1L) %% ncol(knots) + 1L
  heights[j] + (heights[j + 1L] - heights[j]) * (shifted - flat[k]) / (flat[k + 1L] - flat[k])
}

plain_quantiles <- function(state, levels) {
  raw <- stats::approx(state$levels, state$raw_levels, levels)$y
  part <- function(law) {
    estimates <- pmin(pmax(law$estimates, 0), 1)
    sorted <- matrix(estimates[order(row(estimates), estimates)], nrow(estimates), byrow = TRUE)
    shares <- plain_rowwise(cbind(0, sorted, 1), c(0, law$shares, 1), raw)
    stats::approx(law$levels, law$values, shares, rule = 2L, ties = "ordered")$y
  }
  values <- part(state$direct)
  if (!is.null(state$residual)) {
    placed <- state$location + state$scale * part(state$residual)
    values <- state$mix * values + (1 - state$mix) * placed
  }
  array(pmin(pmax(values, state$limits[1L]), state$limits[2L]), dim(levels))
}

# The function from values to each row's probability of not exceeding them.
plain_distribution <- function(state) {
  levels <- state$levels
  rows <- nrow(state$direct$estimates)
  nodes <- plain_quantiles(state, matrix(levels, rows, length(levels), byrow = TRUE))
  to_unit <- function(values) (values - min(nodes)) / diff(range(nodes))
  nodes <- cbind(0, to_unit(nodes), 1)
  function(at) array(plain_rowwise(nodes, c(0, levels, 1), to_unit(at)), dim(at))
}

plain_laws <- function(state, question, at, widths) {
  # Whole laws would be a wasteful way to one probability each.
  if (question != "quantile" && ncol(at) == 1L) {
    return(.Call(kembed:::C_evaluate_laws, state, question, at, widths))
  }
  at <- at[rep_len(seq_len(nrow(at)), nrow(state$direct$estimates)), , drop = FALSE]
  if (question == "quantile") {
    return(plain_quantiles(state, at))
  }
  shares <- plain_distribution(state)
  if (question != "density") {
    return(shares(at))
  }
  # A box in place of the triweight kernel, which flatters this version.
  (shares(at + widths) - shares(at - widths)) / (2 * widths)
}
