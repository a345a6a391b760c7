# A member is a fitted autoregression, as paths use it. From the entries that it `reads` of a
# history, it gives the means of its `columns`, and then draws of their estimation error in units of
# its `noise`:
#   slopes, intercept  the linear part
#   axes, curve        the inputs of any kernel, and its part as from new_curve()
#   span, needs        the observations that it reads, and the fewest that will do
#   feedback           the share of a step's noise that enters the history

# Each serves twice, with either sign.
error_draws <- 16L
member_pivots <- 400L
# A kernel or a draw of the coefficients may be explosive. So no step leads away from the middle of
# the series by more than this many of the largest that it has shown.
max_step_growth <- 2

standard_draws <- function(count) {
  draws <- matrix(stats::qnorm(uniforms(count * error_draws, 0L)), count)
  draws / sqrt(rowMeans(draws^2))
}

# Also has the `held_out` predictions for the `pool`, which are positions among the past's rows.
fit_member <- function(candidate, past, pool, control, pivots = member_pivots) {
  data <- autoregression_data(candidate, past)
  part <- list(features = data$inputs)
  width <- length(candidate$columns)
  if (!is.null(candidate[["kernel"]])) {
    inputs <- kernel_inputs(data, candidate$components)
    part <- kernel_features(candidate$kernel, inputs, data, pivots, control,
                            clamp(candidate$ridge / 100, c(tolerance_floor, 1e-6)))
  }
  spectrum <- regression_spectrum(data, part$features)
  evidence <- ridge_evidence(spectrum, candidate$drift)[[1L]]
  coefficients <- posterior_coefficients(spectrum, evidence,
                                         standard_draws(ncol(part$features) + 2L))
  coefficients <- scale_columns(coefficients, c(data$sizes, rep(1, error_draws)))
  own <- seq_len(width)
  linear <- seq_along(data$units) + 1L
  # The terms are linear in the history, so those of the identity are their coefficients.
  filters <- autoregression_terms(candidate, diag(width * full_span(candidate)))
  filters$inputs <- scale_columns(filters$inputs, 1 / data$units)
  if (is.null(part[["nystrom"]]) && !candidate$is_exact) {
    coefficients[, own] <- stable_coefficients(coefficients[, own, drop = FALSE], filters,
                                               spectrum$means, past[["most_gain"]] %||% Inf)
  }
  member <- list(
    columns = candidate$columns, span = full_span(candidate), needs = least_span(candidate),
    reads = candidate$columns + rep(ncol(past$values) * (seq_len(full_span(candidate)) - 1L),
                                    each = width),
    slopes = filters$inputs %*% coefficients[linear, , drop = FALSE] +
      cbind(filters$anchors, matrix(0, nrow(filters$anchors), error_draws)),
    largest_step = max_step_growth * apply(abs(data$steps), 2L, max) + ifelse(candidate$is_exact,
                                                                              Inf, 0),
    feedback = 1, intercept = coefficients[1L, ], noise = data$sizes * sqrt(evidence$variance)
  )
  if (!is.null(part[["nystrom"]])) {
    mean <- feature_expansion(part$nystrom, coefficients[-c(1L, linear), , drop = FALSE],
                              numeric(ncol(coefficients)))
    member$axes <- filters$inputs %*% inputs$axes
    member$curve <- new_curve(mean, training_range(inputs$sample, candidate$kernel),
                              inputs$sample$values[spread_rows(length(data$used), pool_size), ,
                                                   drop = FALSE], seq_len(ncol(coefficients)))
  }
  rows <- stats::na.omit(match(pool, data$used))
  features <- part$features[rows, , drop = FALSE]
  targets <- scale_columns(data$targets[rows, , drop = FALSE], data$sizes)
  predicted <- held_out(cbind(1, features) %*% coefficients[, own, drop = FALSE], targets,
                        data$weights[rows] * evidence_leverages(spectrum, evidence, features),
                        least_slack)
  recent <- equal_blocks(length(rows), recent_parts) == min(recent_parts, length(rows))
  member$recent_errors <- (targets - predicted)[recent, , drop = FALSE]
  member$carried <- (candidate$smoothing > 0) * clamp(diag(member$slopes[own, own, drop = FALSE]),
                                                      0:1)
  member$held_out <- (data$anchors[rows, , drop = FALSE] + predicted)[match(pool,
                                                                            data$used[rows]), ,
                                                                      drop = FALSE]
  member
}

# The mean of a log's forecast needs the noise as it is now, which is that of the last of so many
# parts.
recent_parts <- 3L

# A root of this size doubles a path in 35 steps. Growth at a steady rate is for the logs to find.
max_root <- 1.02
# Longer windows come of series that are too long for chance to make them explosive.
max_checked_terms <- 128L

# The `coefficients` of a constant and the inputs, with the slopes shrunk until the autoregression
# is not explosive. Nor may an error gain more than `most_gain` times itself. Its prediction at the
# inputs' `means` stays as it was.
stable_coefficients <- function(coefficients, filters, means, most_gain) {
  size <- nrow(filters$anchors)
  slopes <- coefficients[-1L, , drop = FALSE]
  is_explosive <- function(slopes) {
    terms <- filters$anchors + filters$inputs %*% slopes
    roots <- eigen(cbind(terms, diag(1, size, size - ncol(terms))), FALSE,
                   only.values = TRUE)$values
    # The mean lag of one column's terms is one over what an error adds to its level in the end.
    Mod(roots[1L]) > max_root ||
      ncol(terms) == 1L && sum(filters$anchors) > 0 && sum(seq_len(size) * terms) < 1 / most_gain
  }
  while (size <= max_checked_terms && is_explosive(slopes)) slopes <- 0.9 * slopes
  rbind(coefficients[1L, ] + means %*% (coefficients[-1L, , drop = FALSE] - slopes), slopes)
}

# What a member's predictions are raised by on a `scale` of logs, to give the mean and not the
# median: the lesser of the normal and the smearing estimate. Of a level that wanders, the share of
# each error that is `carried` on is not raised. The mean would grow without bound, on the strength
# of ever rarer paths.
log_corrections <- function(member, scale) {
  if (!scale$is_log) {
    return(0 * member$noise)
  }
  sizes <- scale$size[member$columns]
  errors <- scale_columns(member$recent_errors, sizes)
  errors <- shift_columns(errors, -colMeans(errors))
  (1 - member$carried) * pmin(colMeans(errors^2) / 2, log(colMeans(exp(errors))),
                              na.rm = TRUE) / sizes
}

# A row that a fit all but interpolates says little of its errors elsewhere.
least_slack <- 0.2

# An expansion that goes on linearly past the training `range`, where a kernel's fit is arbitrary.
# The slopes are those of its `means`, which are some of its columns, over the `inputs`.
new_curve <- function(expansion, range, inputs, means) {
  list(expansion = expansion, range = range,
       slopes = if (!is.null(range)) {
         linear_slopes(inputs, evaluate_expansion(expansion_columns(expansion, means), inputs))
       })
}

curve_values <- function(curve, inputs) {
  if (is.null(curve$range)) {
    return(evaluate_expansion(curve$expansion, inputs))
  }
  inside <- clamp_to_range(inputs, curve$range)
  values <- evaluate_expansion(curve$expansion, inside)
  means <- seq_len(ncol(curve$slopes))
  outside <- which(rowSums(inputs != inside) > 0)
  values[outside, means] <- values[outside, means] +
    (inputs - inside)[outside, , drop = FALSE] %*% curve$slopes
  values
}

member_values <- function(member, history) {
  if (!is.null(member[["window"]])) {
    return(operator_values(member, history))
  }
  history <- history[, member$reads, drop = FALSE]
  values <- shift_columns(history %*% member$slopes, member$intercept)
  values + optional(curve_values, member[["curve"]], history %*% member$axes) %||% 0
}
