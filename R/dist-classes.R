# Class probabilities, as a log-linear pool of two estimates: a logistic regression of each class
# against the rest, which has no floor for a rare class, and the embedding's own indicator means,
# which use every row and feature.

# The classes are the `values` of this column.
fit_classes <- function(path, site, column, values, x, kernel) {
  weights <- path$design$weights
  count <- site$path$count
  shares <- class_shares(match(site$y, values), weights, length(values))
  # Half of one of its rows, or of any row, keeps each class possible.
  shares <- shares + pmin(shares / tabulate(match(site$y, values), length(values)), 1 / count,
                          na.rm = TRUE) / 2
  part <- list(values = values, shares = shares / sum(shares))
  targets <- new_targets(partial(value_indicators, column, part), path$design)
  targets <- cached_targets(targets, length(weights))
  part$means <- localise(fit_stages(path, list(targets))[[1L]], path, site,
                         targets(seq_along(weights)))
  sample <- glm_sample(site, weights)
  modelled <- if (length(values) == 2L) 2L else seq_along(values)
  part$terms <- glm_terms(sample, x, kernel, length(modelled))
  features <- glm_features(part$terms, sample$values)
  part$models <- lapply(modelled, function(k) {
    fit_glm(list(features = features, group = part$terms$group, y = sample$y == values[k],
                 weights = sample$weights, site = sample,
                 offset = rep(stats::qlogis(part$shares[k]), nrow(features))), logistic_family)
  })
  scored <- site_rows(site, path$scored)
  part$pool <- fit_pool(class_evidence(part, scored), part$shares, match(scored$y, values),
                        weights[path$scored] * count, c(1, 0), c(1, 4))
  part
}

value_indicators <- function(chunk, rows, column, part) {
  centred_classes(part, as.vector(part_outputs(chunk, rows, column)))
}

centred_classes <- function(part, y) {
  shift_columns(outer(y, part$values, `==`), -part$shares)
}

# What each estimate says for each class at a site, beyond its share.
class_evidence <- function(part, site) {
  features <- glm_features(part$terms, site$values)
  classes <- utils::tail(seq_along(part$values), length(part$models))
  logits <- do.call(cbind, Map(function(model, k) {
    null <- stats::qlogis(part$shares[k])
    at <- glm_link(model, logistic_family, site, features, site$y == part$values[k], null)
    # MacKay's (1992) moderation for an uncertain link, here towards the class's share.
    null + (at$link - null) / sqrt(1 + pi * at$variance / 8)
  }, part$models, classes))
  if (length(part$values) == 2L) logits <- cbind(-logits, logits)
  logits[] <- stats::plogis(logits, log.p = TRUE)
  list(shift_columns(logits, -log(part$shares)),
       stage_values(site, part$means, centred_classes(part, site$y)))
}

# Log probabilities, with a row for each row. No class is rarer than rounding.
pool_classes <- function(evidence, shares, pool) {
  logs <- shift_columns(Reduce(`+`, Map(`*`, evidence, pool)), log(shares))
  logs <- pmax(logs - logs[cbind(seq_len(nrow(logs)), max.col(logs, "first"))], -36)
  logs - log(rowSums(exp(logs)))
}

# The likeliest weights of the pool that are not negative, under normal priors of this `mean` and
# `sd`, which only matter where the classes are separable.
fit_pool <- function(evidence, shares, codes, weights, mean, sd) {
  own <- cbind(seq_along(codes), codes)
  logs_at <- remember_last(function(pool) pool_classes(evidence, shares, pool))
  stats::optim(
    mean, function(pool) sum((pool - mean)^2 / sd^2) / 2 - sum(weights * logs_at(pool)[own]),
    function(pool) {
      chances <- exp(logs_at(pool))
      (pool - mean) / sd^2 -
        vapply(evidence, function(logs) sum(weights * (logs[own] - rowSums(chances * logs))), 0)
    }, method = "L-BFGS-B", lower = 0
  )$par
}

class_logs <- function(part, site) {
  pool_classes(class_evidence(part, site), part$shares, part$pool)
}

# The same as quantiles at `node_scores`, for a number that takes few values.
class_nodes <- function(part, site, support) {
  chances <- exp(class_logs(part, site))
  count <- ncol(chances)
  below <- chances %*% outer(seq_len(count), seq_len(count - 1L), `<=`)
  above <- chances %*% outer(seq_len(count), seq_len(count - 1L), `>`)
  scores <- sign(above - below) * stats::qnorm(pmin(below, above, 0.5))
  ends <- range(support_cells(support, part$values))
  list(nodes = nodes_through(cbind(scores[, 1L] - 3, scores, scores[, count - 1L] + 3),
                             c(ends[1L], support_cuts(support), ends[2L])))
}
