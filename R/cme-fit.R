# `response` is `y` as the user holds it, which is how their functions expect to receive it.
fit_cme <- function(x, y, response, weights, settings, labels, arg) {
  force(settings)
  check_same_rows(x, y)
  counts <- weights
  weights <- as_weights(weights, nrow(x$values))
  used <- which(weights > 0)
  check_enough_rows(length(used), settings$min_rows, arg)
  x <- select_rows(x, used)
  y <- select_rows(y, used)
  weights <- weights[used]

  kernel_y <- resolve_on(settings$kernel_y %||% kernel_for_type(y$columns), y)
  compile_kernel(kernel_y, y$columns) # A kernel that does not suit the outputs fails now.
  task <- cme_task(x, y, weights, kernel_y, settings, optional(as.double, counts[used]))
  tuned <- tune_bandwidths(settings$kernel_x %||% kernel_matern(), x, task, settings)
  task$lambda <- tuned$lambda
  design <- new_design(tuned$kernel, x, weights, settings$center)
  solved <- fit_operator(design, settings, task)

  fit <- new_cme(x, y, select_user_rows(response, used), weights,
                 list(x = tuned$kernel, y = kernel_y), settings, labels)
  fit <- set_operator(fit, design, solved$operator)
  if (is.null(solved$smoother)) {
    return(fit)
  }
  add_tuning(fit, solved$smoother, tuned$optimism, task$leaving()$group)
}

# All but the operator, which set_operator() adds.
new_cme <- function(x, y, response, weights, kernels, settings, labels) {
  new_object("kembed_cme",
    center = settings$center, filter = settings$filter, control = settings$control,
    kernels = kernels, columns = x$columns, y = y, weights = weights, response = response,
    reach = training_reach(x, kernels$x), labels = labels,
    tunes_in_kernel_y = !is.null(settings$kernel_y)
  )
}

set_operator <- function(fit, design, operator) {
  fit[c("design", "operator")] <- list(design, operator)
  fit[c("lambda", "tuning", "solver")] <- list(operator$lambda, operator$tuning, operator$solver)
  fit$mean <- operator_regress(operator, design, one_hot(fit$y), fit$control)
  fit
}

# What comes cheaply once lambda has been tuned: the degrees of freedom, and calibrated laws.
add_tuning <- function(fit, smoother, optimism, groups) {
  fit$df <- fit$operator$df %||% smoother_df(smoother, match(fit$lambda, smoother$lambda))
  fit[c("left_out", "row_share")] <- smoother[c("left_out", "row_share")]
  has_laws <- is.null(fit$filter$rank) && has_numeric_response(fit)
  if (has_laws) {
    fit$laws <- lapply(seq_len(ncol(fit$y$values)), function(j) {
      y <- fit$y$values[, j]
      # In a table, a value that has one row has still been seen many times.
      seen <- c(y[!duplicated(groups)], rep(y[smoother$left_out < fit$weights], 2L))
      tuned_law(smoother, y, new_support(seen), optimism, fit$reach)
    })
    fit$law_scores <- smoother$spectrum$scores
  }
  if (has_laws || fit$operator$form == "spectral" || nobs(fit) <= always_dense_rows) {
    fit$scores <- held_out_scores(fit)
  }
  fit
}

training_inputs <- function(fit) {
  list(values = fit$design$points, columns = fit$columns)
}

has_numeric_response <- function(fit) {
  !any(is_factor_column(fit$y$columns))
}

response_laws <- function(fit) {
  if (!has_numeric_response(fit)) {
    abort("This needs a numeric response, not a factor. Use {.fn expected_value}, or",
          "{.code type = \"prob\"} if the response is one factor.")
  }
  fit[["laws"]] %||% lapply(seq_along(fit$labels$y), function(j) plain_law(fit, fit$y$values[, j]))
}
