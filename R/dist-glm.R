# Penalised generalised linear models on a path's leading scores and on the inputs themselves, for
# responses whose natural scale is a link. Penalties are chosen by marginal likelihood (MacKay,
# 1992), and held-out rows take one Newton step back from the fit (Rad and Maleki, 2020).

max_glm_rows <- 40000L
max_glm_steps <- 25L

# Columns for so many `models` on so many `rows`: as many as keep a step's work near that of the
# path's own decomposition.
glm_width <- function(rows, models) {
  floor(clamp(sqrt(max(3e8 / rows, 1e5) / models), c(32, 400)))
}

# Cosines in each numeric column's own smooth effect.
cosine_count <- 8L

# The features are the leading `scores`, and additive terms in those `columns` that fit in the
# width: a line or the indicators of each, and for those that are `curved` some cosines. `group`
# says which share a penalty: 1 is the intercept, 2 the scores, 3 the lines, and each factor and
# each column's cosines have their own.
glm_terms <- function(site, x, kernel, models) {
  width <- glm_width(nrow(site$values), models)
  columns <- seen_columns(kernel, x$columns)
  sizes <- pmax(lengths(x$columns$levels[columns]), 1L)
  columns <- columns[order(sizes)][cumsum(sort(sizes)) <= width]
  inputs <- select_columns(list(values = site$values, columns = x$columns), columns)
  limits <- column_limits(inputs)
  values <- clip_numeric_columns(inputs, limits)$values
  sizes <- lengths(inputs$columns$levels)
  curved <- Filter(function(j) length(unique(values[, j])) > 2L, which(sizes == 0L))
  if (length(curved) * cosine_count > min(width, nrow(values)) / 2) curved <- integer()
  axes <- utils::tail(seq_along(site$path$scores$intercept), width)
  terms <- list(scores = expansion_columns(site$path$scores, axes), columns = columns,
                about = inputs$columns, limits = limits, curved = curved,
                ranges = lapply(curved, function(j) range(values[, j])))
  additive <- additive_terms(terms, site$values)
  group <- c(rep(ifelse(sizes > 0L, 3L + seq_along(sizes), 3L), pmax(sizes, 1L)),
             rep(3L + curved, each = cosine_count))
  terms$means <- weighted_means(additive, 1 / nrow(additive))
  spreads <- sqrt(colMeans(shift_columns(additive, -terms$means)^2))
  c(terms, list(scales = ifelse(group > 3L | spreads == 0, 1, 1 / spreads),
                group = c(1L, rep(2L, length(axes)), group)))
}

# Cosines that shrink as the square of their frequency make the prior of a cubic smoothing spline.
additive_terms <- function(terms, values) {
  if (length(terms$columns) == 0L) {
    return(values[, 0L, drop = FALSE])
  }
  inputs <- list(values = values[, terms$columns, drop = FALSE], columns = terms$about)
  cosines <- Map(function(j, range) {
    positions <- (clamp(inputs$values[, j], range) - range[1L]) / diff(range)
    scale_columns(cospi(outer(positions, seq_len(cosine_count))), seq_len(cosine_count)^-2)
  }, terms$curved, terms$ranges)
  unname(do.call(cbind, c(list(one_hot(clip_numeric_columns(inputs, terms$limits))), cosines)))
}

glm_features <- function(terms, values) {
  cbind(rep(1, nrow(values)), evaluate_expansion(terms$scores, values),
        scale_columns(shift_columns(additive_terms(terms, values), -terms$means), terms$scales))
}

# A sample of the training site, whose `weights` count observations.
glm_sample <- function(site, weights) {
  rows <- spread_rows(length(weights), max_glm_rows)
  weights <- weights[rows] / sum(weights[rows])
  count <- site$path$count
  if (site$path$is_streamed || length(rows) < length(site$y)) {
    count <- min(count, 1 / sum(weights^2))
  }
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

# `problem` has the `features`, their `group`, `y`, `weights`, their `site`, and an `offset` that is
# the null model's link. `resize(link, df)` updates the family's `size`. Returns the `coefficients`,
# their `covariance`, and `size`.
fit_glm <- function(problem, family, size = NULL, resize = NULL) {
  features <- problem$features
  group <- match(problem$group, unique(problem$group))
  link <- problem$offset
  coefficients <- numeric(ncol(features))
  at <- function(link) lapply(family(link, problem$y, size), `*`, problem$weights)
  information <- sum(at(link)$curvature)
  # The scores start at about the root of the rows in degrees of freedom.
  variances <- sort(colMeans(features[, problem$group == 2L, drop = FALSE]^2), decreasing = TRUE)
  start <- variances[min(ceiling(sqrt(sum(problem$weights))), length(variances))]
  penalties <- ifelse(unique(problem$group) == 2L, max(start, 1e-300) * information, 1)
  penalties[1L] <- 0.1
  for (step in seq_len(max_glm_steps)) {
    now <- at(link)
    penalty <- penalties[group]
    precision <- weighted_square(features, now$curvature)
    diag(precision) <- diag(precision) * (1 + 1e-10) + penalty
    covariance <- definite_inverse(precision)
    slopes <- drop(product(rbind(now$slope), features)) - penalty * coefficients
    move <- drop(product(covariance, slopes))
    change <- drop(product(features, move))
    height <- function(by) {
      sum(at(link + by * change)$value) - sum(penalty * (coefficients + by * move)^2) / 2
    }
    level <- sum(now$value) - sum(penalty * coefficients^2) / 2
    by <- Find(function(by) isTRUE(height(by) >= level), 2^-(0:20), nomatch = 0)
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
  model <- list(coefficients = coefficients, covariance = covariance, size = size)
  site <- problem[["site"]]
  # The curvature is that which the factor was made of.
  terms <- list(slope = at(link)$slope, curvature = now$curvature)
  by_fold <- if (!is.null(site$fold)) glm_folds(coefficients, precision, features, terms, site)
  c(model, list(by_fold = by_fold))
}

# For each fold, the model after one Newton step without the rows that it may not see.
glm_folds <- function(coefficients, precision, features, terms, site) {
  cells <- lapply(seq_len(nrow(site$path$trains)), function(fold) {
    rows <- which(site$fold == fold)
    own <- features[rows, , drop = FALSE]
    list(precision = weighted_square(own, terms$curvature[rows]),
         slope = crossprod(own, terms$slope[rows]))
  })
  lapply(seq_along(cells), function(fold) {
    lost <- Reduce(add_lists, cells[!site$path$trains[fold, ]])
    covariance <- definite_inverse(precision - lost$precision +
                                     diag(1e-9 * diag(precision), nrow(precision)))
    list(coefficients = coefficients - drop(covariance %*% lost$slope), covariance = covariance)
  })
}

# The `link` at a site with these `features`, and its posterior `variance`.
glm_link <- function(model, family, site, features, y, offset) {
  if (!is.null(site$fold)) {
    both <- over_folds(site, function(own, fold, rows) {
      do.call(cbind,
              glm_link(model$by_fold[[fold]], family, own, features[rows, , drop = FALSE], y, 0))
    })
    return(list(link = offset + both[, 1L], variance = both[, 2L]))
  }
  link <- offset + drop(product(features, model$coefficients))
  variance <- pmax(rowSums(product(features, model$covariance) * features), 0)
  if (is_held_out(site)) {
    own <- lapply(family(link, y, model$size), `*`, site$left_out * site$path$count)
    variance <- variance / pmax(1 - own$curvature * variance, 0.01)
    link <- link - own$slope * variance
  }
  list(link = link, variance = variance)
}
