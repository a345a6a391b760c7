# blend_quantiles() of src/quantiles.h in vectorised R, for bench/plain-core.R.

# Interpolates each row of `at` in that row of the sorted `knots`, which lie in 0 to 1.
plain_rowwise <- function(knots, heights, at) {
  rows <- seq_len(nrow(knots))
  flat <- as.vector(t(knots + 2 * rows))
  shifted <- pmin(pmax(at, 1e-9), 1 - 1e-9) + 2 * rows
  k <- findInterval(shifted, flat)
  j <- (k - 1L) %% ncol(knots) + 1L
  heights[j] + (heights[j + 1L] - heights[j]) * (shifted - flat[k]) / (flat[k + 1L] - flat[k])
}

plain_blend <- function(parts, levels) {
  at <- matrix(levels, nrow(parts$direct$estimates), length(levels), byrow = TRUE)
  quantiles <- function(part) {
    estimates <- pmin(pmax(part$estimates, 0), 1)
    sorted <- matrix(estimates[order(row(estimates), estimates)], nrow(estimates), byrow = TRUE)
    shares <- plain_rowwise(cbind(0, sorted, 1), c(0, part$shares, 1), at)
    stats::approx(part$levels, part$values, shares, rule = 2L, ties = "ordered")$y
  }
  response <- function(errors) {
    scale <- parts$scale
    values <- parts$location + parts$spread * errors
    scale$unit * switch(scale$name, identity = values, sqrt = values * abs(values),
                        log = exp(pmin(values, scale$top)) * (1 + pmax(values - scale$top, 0))) -
      scale$shift
  }
  values <- quantiles(parts$direct)
  if (!is.null(parts$errors)) {
    values <- pmin(pmax(values, response(parts$error_limits[1L])), response(parts$error_limits[2L]))
    values <- parts$mix * values + (1 - parts$mix) * response(quantiles(parts$errors))
  }
  t(array(values, dim(at)))
}
