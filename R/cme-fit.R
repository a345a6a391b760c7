# `model` is as from read_frame().
fit_cme_frame <- function(model, settings) {
  frame <- model$frame
  stems <- c("x", names(frame)[1L])
  weights <- stats::model.weights(frame)
  inputs <- frame[model$recipe$inputs]
  if (is_large_table(inputs, frame[[1L]], settings$control)) {
    data <- list(x = inputs, y = frame[[1L]], weights = weights, args = c("data", stems[2L]),
                 drops = model$is_marked)
    fit <- fit_cme_stream(table_stream(data, settings$control, model$recipe), settings, stems,
                          "data")
    if (model$is_marked) weights <- weights[-model$dropped]
  } else {
    model <- encode_frame(model)
    weights <- model$weights
    part <- c(model[c("x", "response", "weights")], list(y = as_sample(model$response, stems[2L])))
    fit <- fit_cme(part, settings, cme_labels(part, stems), "data")
    fit$recipe <- model$recipe
  }
  fit$na.action <- model$dropped
  fit$dropped <- length(model$dropped)
  fit$padding <- row_padding(model$dropped, weights)
  fit
}

# `part` has the samples `x` and `y`, the `response`, which is `y` as the user holds it and their
# functions expect it, and `weights`. If it is the sample of a `stream`, see sample_stream().
fit_cme <- function(part, settings, labels, arg) {
  force(settings)
  if (!is_streamed(part)) part <- usable_rows(part, settings$min_rows, arg)
  x <- part$x
  y <- part$y
  part$weights <- as_weights(part$weights, nrow(x$values))

  kernel_y <- resolve_on(settings$kernel_y %||% kernel_for_type(y$columns), typical_outputs(part))
  compile_kernel(kernel_y, y$columns) # A kernel that does not suit the outputs fails now.
  problem <- cme_problem(part, kernel_y, settings)
  choice <- choose_cme(part, problem, settings)
  operator <- solve_operator(choice$design, settings, choice$lambda, problem$max_pivots,
                             problem$features, choice$path)
  fit <- new_cme(x, y, part$response, part$weights, list(x = choice$kernel, y = kernel_y), settings,
                 labels)
  fit[c("chosen", "tuning")] <- choice[c("chosen", "tuning")]
  fit$training_rows <- choice$path$rows %||%
    new_rows(part$weights, left_out = if (is_streamed(part)) true_shares(part) else part$weights)
  fit <- set_operator(fit, choice$design, operator)
  if (is.null(choice$path)) fit else calibrate_cme(fit, choice$path, choice$optimism)
}

# A stream's sample has more than its share of the tails.
typical_outputs <- function(part) {
  if (!is_streamed(part)) {
    return(part$y)
  }
  rows_of(part$y, which(!part$positions %in% part$stream$extremes))
}

# Without the rows of zero weight.
usable_rows <- function(part, min_rows, arg) {
  check_same_rows(part$x, part$y)
  used <- which(as_weights(part$weights, nrow(part$x$values)) > 0)
  check_enough_rows(length(used), min_rows, arg)
  list(x = select_rows(part$x, used), y = select_rows(part$y, used),
       response = select_user_rows(part$response, used), weights = part$weights[used],
       given = optional(as.double, part$weights[used]))
}

cme_labels <- function(part, stems) {
  list(x = column_labels(part$x$columns, stems[1L]), y = column_labels(part$y$columns, stems[2L]))
}

# All but the operator, which set_operator() adds.
new_cme <- function(x, y, response, weights, kernels, settings, labels) {
  new_object("kembed_cme",
    center = settings$center, filter = settings$filter, control = settings$control,
    kernels = kernels, columns = x$columns, y = y, weights = weights, response = response,
    range = training_range(x, kernels$x), labels = labels, dropped = 0L, chosen = character(),
    tuning = NULL, calibrated = FALSE, training_rows = new_rows(weights),
    class_shares = if (is_one_factor(y$columns)) {
      class_shares(y$values[, 1L], weights, length(y$columns$levels[[1L]]))
    },
    tunes_in_kernel_y = !is.null(settings$kernel_y)
  )
}

set_operator <- function(fit, design, operator) {
  fit[c("design", "operator")] <- list(bare_design(design), operator)
  fit[c("lambda", "solver")] <- operator[c("lambda", "solver")]
  fit$mean <- regress(as_regression(fit),
                      centred_partial(partial(one_hot_outputs), training_design(fit)))
  fit
}

#' @export
as_regression.kembed_cme <- function(fit) {
  new_regression(training_design(fit), fit$operator, fit$control, fit$training_rows)
}

# What comes cheaply from the path that chose lambda: the degrees of freedom, and calibrated
# distributions.
calibrate_cme <- function(fit, path, optimism) {
  fit$df <- fit$operator$df %||% path_regression(path, match(fit$lambda, path$lambda))$operator$df
  fit$calibrated <- is.null(fit$filter$rank) && has_numeric_response(fit)
  if (fit$calibrated) {
    rows <- path$rows
    fit$laws <- lapply(seq_len(ncol(fit$y$values)), function(j) {
      y <- fit$y$values[, j]
      # In a table, a value that has one row has still been seen many times.
      seen <- c(y[is_first(rows$group)], rep(y[rows$is_table & rows$left_out < rows$weights], 2L))
      tuned_law(path, j, new_support(seen), optimism, fit$range)
    })
    fit$law_scores <- path$spectrum$scores
  }
  if (fit$calibrated || fit$operator$form == "spectral" || nobs(fit) <= always_dense_rows) {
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
  fit[["laws"]] %||% fit[["plain_laws"]] %||% lapply(seq_along(fit$labels$y), plain_law, fit = fit)
}

# At a given lambda or rank nothing is tuned: the distribution is the fit's own weights, repaired.
plain_law <- function(fit, column) {
  y <- fit$y$values[, column]
  direct <- new_marginal(y, fit$weights, threshold_levels(64L), steps = TRUE)
  design <- training_design(fit)
  targets <- threshold_targets(direct, column, design)
  direct$expansion <- regress(as_regression(fit), targets)
  distinct <- length(unique(y))
  if (distinct > length(y) / 2) distinct <- distinct / length(y) * row_count(design)
  list(support = new_support(y, only_observed = TRUE), direct = direct, mix = 1,
       raw_levels = law_levels, rows = local_rows(distinct, fit$operator$df %||% 10))
}
