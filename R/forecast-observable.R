# Forecasts by powers of the operator.

forecast_observable <- function(fit, f, newdata, request) {
  fit <- uncut(fit)
  series <- fit$series
  observe <- function(values) observe_values(values, f, series$columns, series$form$is_frame)
  is_linear <- fit$differences == 0L
  covariance <- if (is_linear) {
    design <- regression_design(fit)
    fresh <- fresh_values(design, held_rows(design), 1L, 0L)
    values <- observe(fresh$values)
    check_by_row(f, decode_sample(fresh, series$form$is_frame), design)
    observable_covariance(fit, values, rule(observe_successors, f, series$form$is_frame))
  }
  stepper <- if (!is_linear || !is.null(request$probs)) new_stepper(fit)
  example <- observe(series$values[utils::head(fit$rows, 2L), , drop = FALSE])
  average <- function(observations, means) {
    colMeans(observe(confine(observations, stepper, snap = TRUE)))
  }
  names <- colnames(example) %||% character(ncol(example))
  for_each_origin(fit, newdata, request, names, function(origin) {
    means <- if (is_linear) {
      operator_powers(fit, covariance, origin, request$steps)
    } else {
      run_paths(fit, stepper, origin, request$steps, request$paths, "mean", average)
    }
    cbind(means, forecast_quantiles(fit, stepper, origin, request, observe))
  })
}

observe_values <- function(values, f, columns, is_frame) {
  function_values(f, decode_sample(list(values = values, columns = columns), is_frame))
}

observe_successors <- function(part, rows, f, is_frame) {
  observe_values(fresh_values(part, rows, 1L, 0L)$values, f, part$series$columns, is_frame)
}

forecast_chain <- function(fit, newdata, request, type) {
  levels <- fit$series$columns$levels[[1L]]
  fresh <- fresh_covariance(fit)
  covariance <- list(cross = fresh$cross[, seq_along(levels), drop = FALSE],
                     mean = fresh$mean[seq_along(levels)])
  for_each_origin(fit, newdata, request, levels, function(origin) {
    means <- operator_powers(fit, covariance, origin, request$steps)
    if (type == "mean") means else project_to_simplex(means)
  }, shape = function(values, ...) {
    if (type != "class") {
      return(structure(values, dimnames = list(NULL, levels)))
    }
    most_likely(values, levels)
  })
}

# The covariance of the features with `values` at the ends of the pairs, which a rule gives if those
# are `streamed`.
observable_covariance <- function(fit, values, streamed) {
  design <- regression_design(fit)
  score_covariance(fit$operator$scores, design, levelled_targets(values, design, streamed),
                   fit$request$control)[c("cross", "mean")]
}

# E[f(Y) | origin] at each step, by powers of the operator. `covariance` is that of the features
# with f at the end of each pair, as from score_covariance().
operator_powers <- function(fit, covariance, origin, steps) {
  features <- evaluate_expansion(fit$operator$scores, history_states(fit, origin$history))
  course <- matrix(0, nrow(origin$known) + steps, ncol(features))
  for (step in seq_len(nrow(course))) {
    course[step, ] <- features
    features <- fit$transition$drift + features %*% fit$transition$matrix
  }
  shift_columns(course[nrow(origin$known) + seq_len(steps), , drop = FALSE] %*% covariance$cross,
                covariance$mean)
}
