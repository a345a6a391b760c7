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
# A fit to a short series may be explosive. So no step leads away from the middle of the series by
# more than this many of the largest that it has shown.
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
  member$recent_noise <- sqrt(colMeans((targets - predicted)[recent, , drop = FALSE]^2))
  member$held_out <- (data$anchors[rows, , drop = FALSE] + predicted)[match(pool,
                                                                            data$used[rows]), ,
                                                                      drop = FALSE]
  member
}

# The mean of a log's forecast needs the noise as it is now, which is that of the last of so many
# parts.
recent_parts <- 3L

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
