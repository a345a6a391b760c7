# Counts as a negative binomial with a log link.

# No mean passes this multiple of the largest rate seen.
top_rate <- 2

fit_counts <- function(site, x, kernel, weights) {
  site <- glm_sample(site, weights)
  y <- round(observed_at(site))
  y <- pmin(y, tame_limits(y)[2L])
  exposure <- site$exposure %||% rep(1, length(y))
  part <- list(terms = glm_terms(site, x, kernel, 1L),
               level = log((sum(site$weights * y) + 0.5) / sum(site$weights * exposure)),
               top = log(top_rate * max((y + 1) / exposure)))
  problem <- list(features = glm_features(part$terms, site$values), group = part$terms$group, y = y,
                  weights = site$weights, site = site, offset = part$level + log(exposure))
  few <- spread_rows(length(y), 4000L)
  likeliest_size <- function(link, variance, df = 0) {
    mean <- exp(pmin(link[few], 100))
    weights <- site$weights[few] * (length(y) / length(few))
    exp(stats::optimize(function(log_size) {
      size <- predictive_size(exp(log_size), variance[few])
      # The second term is that of restricted likelihood, for what the fit has used up.
      sum(weights * stats::dnbinom(y[few], size, mu = mean, log = TRUE)) -
        df / 2 * mean(log(mean / (1 + mean / size) + 1e-8))
    }, c(-5, 15), maximum = TRUE, tol = 0.01)$maximum)
  }
  part$model <- fit_glm(problem, negative_binomial_family, 1, function(link, df) {
    likeliest_size(link, numeric(length(y)), df)
  })
  held <- glm_link(part$model, negative_binomial_family, site, problem$features, y, problem$offset)
  c(part, list(size = likeliest_size(held$link, held$variance)))
}

# Uncertainty in the link adds to the dispersion.
predictive_size <- function(size, variance) {
  1 / ((1 + 1 / size) * (1 + pmin(variance, 10)) - 1)
}

# Quantiles at `node_scores`, in which a count k stands for the stretch from k - 1/2 to k + 1/2.
count_nodes <- function(part, site) {
  offset <- log(site$exposure %||% 1)
  at <- glm_link(part$model, negative_binomial_family, site, glm_features(part$terms, site$values),
                 round(observed_at(site)), part$level + offset)
  mean <- exp(clamp(pmin(at$link, part$top + offset), c(-30, 30)))
  size <- predictive_size(part$size, at$variance)
  # Distinct counts near evenly spaced scores, by the cube-root approximation to a gamma.
  third <- sqrt(1 / mean + 1 / size) / 3
  counts <- floor(mean * pmax(1 - pmin(third, 0.5)^2 +
                                outer(third, seq(-4.5, 5.5, by = 0.25)), 0)^3)
  counts[, 1L] <- counts[, 1L] * (counts[, 1L] > ncol(counts))
  for (j in seq_len(ncol(counts))[-1L]) counts[, j] <- pmax(counts[, j], counts[, j - 1L] + 1)
  above <- stats::pnbinom(counts, size, mu = mean, lower.tail = FALSE, log.p = TRUE)
  list(nodes = nodes_through(stats::qnorm(above, lower.tail = FALSE, log.p = TRUE), counts + 0.5),
       error_share = pmin(at$variance, 10) / (1 / mean + 1 / size))
}

# The quantiles at `node_scores` of rows that have the normal `scores` at these `cuts`.
nodes_through <- function(scores, cuts) {
  # Scores that rounding has made equal or infinite must still increase.
  scores <- shift_columns(clamp(scores, c(-35, 35)), 1e-9 * seq_len(ncol(scores)))
  t(interpolate(t(scores), if (is.matrix(cuts)) t(cuts) else cuts, node_scores))
}
