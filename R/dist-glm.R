# Penalised generalised linear models on a path's leading scores and on the inputs themselves, for
# responses whose natural scale is a link. Penalties are chosen by marginal likelihood (MacKay, 1992),
# and held-out rows take one Newton step back from the fit (Rad and Maleki, 2020).

max_glm_rows <- 40000L
max_glm_steps <- 25L

# Columns for so many `models` on so many `rows`: as many as keep a step's work near that of the
# path's own decomposition.
glm_width <- function(rows, models) {
  floor(clamp(sqrt(max(3e8 / rows, 1e5) / models), c(32, 400)))
}

# The features' `scores`; the `columns` that also enter linearly, with their `limits`, `means` and
# `scales`; and for each feature its `group`, which shares a penalty. Group 1 is the intercept, and
# group 2 the scores.
glm_terms <- function(site, x, kernel, models) {
  width <- glm_width(nrow(site$values), models)
  columns <- seen_columns(kernel, x$columns)
  sizes <- pmax(lengths(x$columns$levels[columns]), 1L)
  columns <- columns[order(sizes)][cumsum(sort(sizes)) <= width]
  inputs <- select_columns(list(values = site$values, columns = x$columns), columns)
  axes <- utils::tail(seq_along(site$path$scores$intercept), width)
  terms <- list(scores = expansion_columns(site$path$scores, axes), columns = columns,
                about = inputs$columns, limits = column_limits(inputs))
  linear <- linear_terms(terms, site$values)
  sizes <- lengths(inputs$columns$levels)
  group <- rep(ifelse(sizes > 0L, 3L + seq_along(sizes), 3L), pmax(sizes, 1L))
  terms$means <- weighted_means(linear, 1 / nrow(linear))
  spreads <- sqrt(colMeans(shift_columns(linear, -terms$means)^2))
  c(terms, list(scales = ifelse(group > 3L | spreads == 0, 1, 1 / spreads),
                group = c(1L, rep(2L, length(axes)), group)))
}

linear_terms <- function(terms, values) {
  if (length(terms$columns) == 0L) {
    return(values[, 0L, drop = FALSE])
  }
  inputs <- list(values = values[, terms$columns, drop = FALSE], columns = terms$about)
  unname(one_hot(clip_numeric_columns(inputs, terms$limits)))
}

glm_features <- function(terms, values) {
  cbind(rep(1, nrow(values)), evaluate_expansion(terms$scores, values),
        scale_columns(shift_columns(linear_terms(terms, values), -terms$means), terms$scales))
}

# A sample of the training site, whose `weights` count observations.
glm_sample <- function(site, weights) {
  rows <- spread_rows(length(weights), max_glm_rows)
  weights <- weights[rows] / sum(weights[rows])
  count <- site$path$count
  if (site$path$is_streamed || length(rows) < length(site$y)) count <- min(count, 1 / sum(weights^2))
  c(site_rows(site, rows), list(weights = weights * count))
}

# A family gives, for each row, the log likelihood's `value`, `slope` and `curvature` in the link.
logistic_family <- function(link, y, size) {
  chance <- stats::plogis(link)
  list(value = stats::plogis((2 * y - 1) * link, log.p = TRUE), slope = y - chance,
       curvature = chance * stats::plogis(-link))
}

negative_binomial_family <- function(link, y, size) {
  mean <- exp(pmin(link, 100))
  share <- size / (size + mean)
  list(value = y * link - (y + size) * log1p(mean / size), slope = (y - mean) * share,
       curvature = (y + size) * share * mean / (size + mean))
}

# `problem` has the `features`, their `group`, `y`, `weights`, an `offset` that is the null model's
# link, and the `lambda` of a linear fit, from which penalties start. `resize(link, size, df)`
# updates the family's `size`. Returns the `coefficients`, the `upper` factor of their precision,
# and `size`.
fit_glm <- function(problem, family, size = NULL, resize = NULL) {
  features <- problem$features
  group <- match(problem$group, unique(problem$group))
  link <- problem$offset
  coefficients <- numeric(ncol(features))
  at <- function(link) lapply(family(link, problem$y, size), `*`, problem$weights)
  information <- sum(at(link)$curvature)
  penalties <- ifelse(unique(problem$group) == 2L, problem$lambda * information, 1)
  penalties[1L] <- 0.1
  for (step in seq_len(max_glm_steps)) {
    now <- at(link)
    penalty <- penalties[group]
    precision <- crossprod(sqrt(now$curvature) * features)
    diag(precision) <- diag(precision) * (1 + 1e-10) + penalty
    upper <- chol(precision)
    covariance <- chol2inv(upper)
    move <- drop(covariance %*% (crossprod(features, now$slope) - penalty * coefficients))
    change <- drop(features %*% move)
    height <- function(by) {
      sum(at(link + by * change)$value) - sum(penalty * (coefficients + by * move)^2) / 2
    }
    start <- sum(now$value) - sum(penalty * coefficients^2) / 2
    by <- Find(function(by) isTRUE(height(by) >= start), 2^-(0:20), nomatch = 0)
    coefficients <- coefficients + by * move
    link <- link + by * change
    # A move of a tenth of a standard error changes no answer.
    if (step > 2L && sum(now$curvature * change^2) < 0.01 * df) break
    determined <- drop(rowsum(pmax(1 - penalty * diag(covariance), 1e-12), group))
    df <- sum(determined)
    updated <- determined / drop(rowsum(coefficients^2, group))
    penalties[-1L] <- pmin(pmax(updated, penalties / 20), penalties * 20)[-1L]
    if (!is.null(resize)) size <- resize(link, df)
  }
  list(coefficients = coefficients, upper = upper, size = size)
}

# The `link` at a site with these `features`, and its posterior `variance`.
glm_link <- function(model, family, site, features, y, offset) {
  link <- offset + drop(features %*% model$coefficients)
  variance <- colSums(backsolve(model$upper, t(features), transpose = TRUE)^2)
  if (is_held_out(site)) {
    own <- lapply(family(link, y, model$size), `*`, site$left_out * site$path$count)
    variance <- variance / pmax(1 - own$curvature * variance, 0.01)
    link <- link - own$slope * variance
  }
  list(link = link, variance = variance)
}
