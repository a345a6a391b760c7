# Forecasts by powers of the operator.

forecast_observable <- function(fit, f, newdata, request) {
  series <- fit$series
  observe <- function(values) {
    function_values(f, decode_sample(list(values = values, columns = series$columns),
                                     series$form$is_frame))
  }
  is_linear <- fit$differences == 0L
  covariance <- if (is_linear) observable_covariance(fit, function(sample) observe(sample$values))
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

forecast_chain <- function(fit, newdata, request, type) {
  levels <- fit$series$columns$levels[[1L]]
  covariance <- observable_covariance(fit, one_hot)
  for_each_origin(fit, newdata, request, levels, function(origin) {
    means <- operator_powers(fit, covariance, origin, request$steps)
    if (type == "mean") means else project_to_simplex(means)
  }, shape = function(values, ...) {
    if (type != "class") {
      return(structure(values, dimnames = list(NULL, levels)))
    }
    factor(max.col(values, "first"), seq_along(levels), levels)
  })
}

# The covariance of the features with `observe(sample)`, of the observations that end the pairs.
observable_covariance <- function(fit, observe) {
  design <- regression_design(fit)
  values <- observe(fresh_values(fit, design, 1L))
  level <- design$center * weighted_means(values, design$weights)
  values <- shift_columns(values, -level)
  covariance <- score_covariance(fit$operator$scores, design,
                                 function(rows) values[rows, , drop = FALSE],
                                 fit$request$control)
  list(cross = covariance$cross, mean = covariance$mean + level)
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
