# The noise of a forecast's step. A pool has a forecaster's held-out `errors` on some rows, in units
# that have this `growth` with the mean; `keys` that say how alike those rows are; and the `rest` of
# their observations, beyond any components.

pool_size <- 2048L

noise_sizes <- function(means, growth) {
  if (is.null(growth)) {
    return(1)
  }
  pmax(abs(means), down_columns(growth$least, means))^down_columns(growth$powers, means)
}

# `held` has the `errors`, their `weights`, any `growth`, and the rows' `means`, `newest`
# observations and perhaps `states`. `keyed_by` names those of the last three that make the keys.
new_error_pool <- function(held, keyed_by, rest = NULL) {
  kept <- which(stats::complete.cases(held$means, held$errors))
  keys <- likeness_keys(held, keyed_by)[kept, , drop = FALSE]
  spreads <- column_spreads(numeric_sample(keys))$spreads
  scale <- ifelse(spreads > 0, 1 / spreads, 0)
  weights <- held$weights[kept] / sum(held$weights[kept])
  list(errors = held$errors[kept, , drop = FALSE], growth = held[["growth"]], weights = weights,
       keys = t(scale_columns(keys, scale)), scale = scale, cuts = cumsum(weights)[-length(kept)],
       keyed_by = keyed_by, rest = rest[kept, , drop = FALSE],
       tries = as.integer(clamp(length(kept) %/% 25L, c(2L, 48L))))
}

max_key_columns <- 8L

likeness_keys <- function(rows, keyed_by) {
  do.call(cbind, lapply(rows[keyed_by], function(values) {
    values[, seq_len(min(ncol(values), max_key_columns)), drop = FALSE]
  }))
}

# Further columns draw the errors themselves.
max_modelled_errors <- 8L
error_scores <- seq(-4, 4, by = 0.1)
error_pivots <- 64L

# For each modelled column, the predictive distribution of its error at each row's keys: a matrix of
# quantiles at those scores, about their mean. And for each row, the `scores` of its errors' ranks.
error_distributions <- function(pool) {
  count <- nrow(pool$errors)
  modelled <- seq_len(min(ncol(pool$errors), max_modelled_errors * (count >= 2L * fold_count)))
  recall(pool[c("errors", "keys", "weights")], {
    keys <- numeric_sample(t(pool$keys))
    settings <- c(cme_settings(resolve_on(kernel_matern(), keys), scale = "identity",
                               control = fit_control("low_rank", max_pivots = error_pivots,
                                                     progress = FALSE)),
                  what_to_find(FALSE, FALSE))
    masses <- diff(stats::pnorm(c(-Inf, error_scores[-1L] - diff(error_scores) / 2, Inf)))
    quantiles <- lapply(modelled, function(j) {
      size <- max(abs(pool$errors[, j]), .Machine$double.xmin)
      errors <- pool$errors[, j] / size
      part <- list(x = keys, y = numeric_sample(cbind(errors)), response = errors,
                   weights = pool$weights, relations = list())
      fit <- fit_cme(part, settings, cme_labels(part, c("x", "y")), "x")
      own <- quantiles_at(predictions_at(fit, keys$values, NULL)[[1L]], stats::pnorm(error_scores))
      size * (own - drop(own %*% masses))
    })
    ranks <- apply(pool$errors[, modelled, drop = FALSE], 2L, rank, ties.method = "first")
    list(quantiles = quantiles, ranks = matrix(ranks, count))
  })
}

# The `noise` of paths that are `now` as likeness_keys() takes them, and the `rows` of the pool that
# it is like. Such a row is the nearest of a few that are picked at random. One gives each column's
# distribution, and another how the columns go together.
draw_noise <- function(pool, distributions, now, uniform) {
  count <- nrow(now$means)
  keys <- scale_columns(likeness_keys(now, pool$keyed_by), pool$scale)
  alike <- function() {
    .Call(C_nearest_drawn, pool$keys, pool$cuts, keys, matrix(uniform(count * pool$tries), count))
  }
  rows <- alike()
  noise <- pool$errors[rows, , drop = FALSE]
  ranks <- if (ncol(noise) > 1L) distributions$ranks[rows, , drop = FALSE]
  places <- if (is.null(ranks)) rows else alike()
  for (j in seq_along(distributions$quantiles)) {
    levels <- uniform(count)
    if (!is.null(ranks)) levels <- (ranks[, j] - levels) / nrow(pool$errors)
    at <- (clamp(stats::qnorm(levels), range(error_scores) * (1 - 1e-9)) - error_scores[1L]) /
      diff(error_scores[1:2]) + 1
    node <- function(position) distributions$quantiles[[j]][cbind(places, position)]
    noise[, j] <- node(floor(at)) * (1 - at %% 1) + node(floor(at) + 1) * (at %% 1)
  }
  list(noise = noise, rows = rows)
}
