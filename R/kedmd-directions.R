# The linear combinations of a series' columns in which anything persists. A view is a list of
#   columns   the positions of the numeric columns
#   origin    a value for each of those
#   loadings  those columns by directions; the directions' coordinates are white
#   count     how many of the leading directions the kernel sees
#   filters   any linear filters of their delays that it sees, in place of those

# Neither stage should have more features than this share of its pairs.
max_feature_share <- 1 / 5
max_principal_columns <- 500L
# The products of 40 columns. Their decomposition takes about a second.
max_products <- 820L
max_product_functions <- 8L
max_product_rows <- 16384L

# Returns a view whose directions run from slow to fast, with the `counts` at which each persistent
# function has brought in all of its own, if its `count` is still open; or NULL.
slow_directions <- function(series, row_lag, control) {
  columns <- which(!is_factor_column(series$columns))
  starts <- if (length(columns) > 1L) distinct_starts(series, row_lag, Inf)
  if (length(starts) * max_feature_share < 2 * fold_count) {
    return(NULL)
  }
  pairs <- pairs_at(series, starts, starts + row_lag, single_row)
  pairs$weights <- as_weights(series$weights[starts], length(starts))
  white <- whiten_columns(select_columns(pairs$states, columns),
                          min(max_principal_columns, length(starts) * max_feature_share))
  if (ncol(white$values) == 0L) {
    return(NULL)
  }
  # Components that stand out among many columns all count, whatever one step shows of them.
  if (white$is_cut) {
    return(list(columns = columns, origin = white$origin, loadings = white$loadings,
                count = ncol(white$values)))
  }
  linear <- linear_metrics(white$values, pairs)
  found <- c(linear$found, quadratic_metrics(white$values, linear$order, pairs, control))
  found <- found[order(-vapply(found, `[[`, 0, "correlation"))]
  if (length(found) == 0L) {
    return(NULL)
  }
  basis <- Reduce(add_directions, found, white$values[0L, , drop = FALSE], accumulate = TRUE)
  counts <- unique(vapply(basis, nrow, 0L))[-1L]
  whole <- qr.Q(qr(t(basis[[length(basis)]])), complete = TRUE)
  list(columns = columns, origin = white$origin, loadings = product(white$loadings, whole),
       counts = counts)
}

# The `values` of at most so many principal components, at unit variance and with outliers clipped.
whiten_columns <- function(sample, most) {
  summary <- column_spreads(sample)
  scales <- ifelse(summary$spreads > 0, 1 / summary$spreads, 0)
  origin <- summary$medians
  values <- clamp(scale_columns(shift_columns(sample$values, -origin), scales),
                  c(-1, 1) * clipped_deviations)
  means <- colMeans(values)
  values <- shift_columns(values, -means)
  axes <- principal_axes(values, most)
  list(values = product(values, axes), loadings = scales * axes, is_cut = ncol(values) > most,
       origin = unname(origin + means * summary$spreads))
}

# Scaled to give unit variance. Wide data are decomposed from the side of their rows.
principal_axes <- function(values, most) {
  is_wide <- ncol(values) > min(nrow(values), always_dense_rows)
  if (is_wide) values <- values[spread_rows(nrow(values), always_dense_rows), , drop = FALSE]
  square <- weighted_square(if (is_wide) t(values) else values,
                            rep(1 / nrow(values), dim(values)[1L + is_wide]))
  parts <- eigen(square, symmetric = TRUE)
  kept <- which(parts$values > sqrt(tolerance_floor) * parts$values[1L])
  if (length(kept) > most) {
    # Gavish and Donoho's (2014) threshold for singular values under noise of unknown size.
    aspect <- min(dim(values)) / max(dim(values))
    limit <- sum(c(1.43, 1.82, -0.95, 0.56) * aspect^(0:3))^2 * stats::median(parts$values)
    kept <- seq_len(clamp(sum(parts$values[kept] > limit), c(1, most)))
  }
  axes <- scale_columns(parts$vectors[, kept, drop = FALSE], 1 / sqrt(parts$values[kept]))
  if (!is_wide) {
    return(axes)
  }
  scale_columns(t(product(t(axes), values)), 1 / sqrt(nrow(values) * parts$values[kept]))
}

# The canonical correlations of so many features of noise end at the edge of Wachter's (1980)
# distribution. This allows a tenth more, and two standard errors, on Fisher's scale.
chance_correlation <- function(features, pairs) {
  count <- effective_rows(pairs)
  share <- min(features / count, 0.5)
  tanh(1.1 * atanh(2 * sqrt(share * (1 - share))) + 2 / sqrt(count))
}

# A persistent pair of functions is `found` as its `correlation`, and the mean outer product of its
# gradients as its `metric` (Radhakrishnan et al. 2024). `order` has all directions, slowest first.
linear_metrics <- function(values, pairs) {
  own <- seq_len(ncol(values)) + 1L
  sums <- weighted_square(cbind(1, values[pairs$from, , drop = FALSE],
                                values[pairs$to, , drop = FALSE]), pairs$weights)
  part <- function(rows, columns) sums[rows, columns, drop = FALSE]
  later <- own + length(own)
  best <- canonical_pairs(list(sum = part(own, 1L), square = part(own, own),
                               cross = part(own, later),
                               next_sum = part(later, 1L), next_square = part(later, later)), 0,
                               Inf)
  persistent <- which(best$values > chance_correlation(length(own), pairs))
  list(order = qr.Q(qr(best$left)), found = lapply(persistent, function(j) {
    list(correlation = best$values[j], metric = tcrossprod(cbind(best$left[, j], best$right[, j])))
  }))
}

# The radius of a ring is slow though no line through it is. Quadratic forms show such things.
quadratic_metrics <- function(values, order, pairs, control) {
  rows <- held_rows(pairs, max_product_rows)
  most <- min(length(rows) * max_feature_share, max_products)
  order <- order[, seq_len(min(ncol(order), (sqrt(8 * most + 1) - 1) / 2)), drop = FALSE]
  design <- new_design(kernel_polynomial(2L, offset = 0), numeric_sample(product(values, order)),
                       as_weights(pairs$weights[rows], length(rows)), TRUE, pairs$from[rows],
                       pairs$to[rows])
  nystrom <- trial_nystrom(design, choose(ncol(order) + 1, 2), control)
  best <- canonical_pairs(feature_moments(nystrom, design, control, both_squares = TRUE), 0,
                          max_product_functions)
  squared_form <- function(coefficients) {
    crossprod(weighted_square(nystrom$points, backsolve(nystrom$upper, coefficients)))
  }
  lapply(which(best$values > chance_correlation(nrow(nystrom$points), design)), function(j) {
    metric <- squared_form(best$left[, j]) + squared_form(best$right[, j])
    list(correlation = best$values[j], metric = order %*% tcrossprod(metric, order))
  })
}

# A direction counts if the function changes at least half as fast along it as along any.
least_metric_share <- 1 / 4

# `basis` has orthonormal rows, and gains what a metric has beyond them.
add_directions <- function(basis, found) {
  rest <- diag(ncol(basis)) - crossprod(basis)
  parts <- eigen(rest %*% found$metric %*% rest, symmetric = TRUE)
  is_new <- parts$values > least_metric_share * norm(found$metric, "2")
  rbind(basis, t(parts$vectors[, is_new, drop = FALSE]))
}

# What the kernel sees of a sample of states: the coordinates of each delay in turn, then factors.
view_states <- function(view, states) {
  if (is.null(view)) {
    return(states[c("values", "columns")])
  }
  is_factor <- is_factor_column(states$columns)
  numeric <- matrix(which(!is_factor), length(view$columns))
  loadings <- view$loadings[, seq_len(view$count), drop = FALSE]
  coordinates <- lapply(seq_len(ncol(numeric)), function(delay) {
    shift_columns(product(select_columns(states, numeric[, delay])$values, loadings),
                  -view$origin %*% loadings)
  })
  factors <- select_columns(states, which(is_factor))
  factors$columns["names"] <- list(NULL)
  bind_samples(numeric_sample(filter_delays(unname(do.call(cbind, coordinates)),
                                            view[["filters"]])), factors)
}

# A Gaussian `kernel` on what view_states() gives, as one on the states with these `columns`.
mapped_kernel <- function(kernel, view, columns) {
  if (is.null(view)) {
    return(kernel)
  }
  is_factor <- is_factor_column(columns)
  delays <- sum(!is_factor) %/% length(view$columns)
  loadings <- t(kronecker(view[["filters"]] %||% diag(delays),
                          view$loadings[, seq_len(view$count), drop = FALSE]))
  directions <- seq_len(nrow(loadings))
  factor_bandwidths <- kernel$bandwidth[-directions]
  with_directions(kernel, loadings / kernel$bandwidth[directions], factor_bandwidths, columns)
}
