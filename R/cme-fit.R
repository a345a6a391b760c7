# `model` is as from read_frame().
fit_cme_frame <- function(model, settings) {
  frame <- model$frame
  stems <- c("x", names(frame)[1L])
  weights <- stats::model.weights(frame)
  inputs <- frame[model$recipe$inputs]
  can_stream <- !has_offset(model$recipe) && !model$recipe$imputes
  if (can_stream && is_large_table(inputs, frame[[1L]], settings$control)) {
    data <- list(x = inputs, y = frame[[1L]], weights = weights, args = c("data", stems[2L]),
                 cluster = frame[["(cluster)"]], time = frame[["(time)"]], drops = model$is_marked)
    fit <- fit_cme_stream(table_stream(data, settings$control, model$recipe), settings, stems,
                          "data")
    if (model$is_marked) weights <- weights[-model$dropped]
  } else {
    model <- encode_frame(model)
    weights <- model$weights
    part <- c(model[c("x", "response", "weights", "exposure", "relations")],
              list(y = as_sample(model$response, stems[2L])))
    fit <- fit_cme(part, settings, cme_labels(part, stems), "data")
    fit$recipe <- model$recipe
  }
  fit$na.action <- model$dropped
  fit$dropped <- length(model$dropped)
  fit$padding <- row_padding(model$dropped, weights)
  fit
}

# `part` has the samples `x` and `y`, the `response`, which is `y` as the user holds it and their
# functions expect it, `weights`, and any `exposure` and `relations`. If it is the sample of a
# `stream`, see sample_stream().
fit_cme <- function(part, settings, labels, arg) {
  force(settings)
  if (!is_streamed(part)) part <- usable_rows(part, settings$min_rows, arg)
  check_response(part, settings$scale)
  count <- part[["stream"]]$count %||% nrow(part$x$values)
  if (is.null(settings$kernel_x)) check_no_identifiers(part$x, arg, count)
  part$weights <- as_weights(part$weights, nrow(part$x$values))
  kernel_y <- output_kernel(part, settings)
  compile_kernel(kernel_y, part$y$columns) # A kernel that does not suit the outputs fails now.
  choice <- choose_for_rows(part, settings)
  # What was chosen on a stream's sample is then solved on all its rows.
  path <- if (is_streamed(part) == is_streamed(choice$design)) choice$path
  design <- choice$design
  design$stream <- part[["stream"]]
  design$positions <- part[["positions"]]
  operator <- solve_operator(design, settings, choice$lambda, choice$problem$max_pivots,
                             choice$problem$features, path)
  fit <- new_cme(part$x, part$y, part$response, part$weights, list(x = choice$kernel, y = kernel_y),
                 settings, labels)
  fit[c("chosen", "tuning")] <- choice[c("chosen", "tuning")]
  fit$request$determined <- choice$determined
  fit[c("exposure", "given", "relations")] <-
    list(part$exposure, if (!is_streamed(part)) part$given, part$relations)
  fit$signs <- if (is_related(part)) known_signs(part)
  fit$training_rows <- path$rows %||%
    new_rows(part$weights, left_out = if (is_streamed(part)) true_shares(part) else part$weights)
  fit <- set_operator(fit, design, operator)
  if ("lambda" %in% fit$chosen) {
    fit$df <- operator$df %||%
      path_regression(choice$path, least_position(fit$tuning$risk))$operator$df
    fit$calibrated <- is.null(fit$filter$rank) && has_distributions(fit)
    if (fit$calibrated) fit$predictive <- calibrate_choice(choice, settings)
  }
  fit
}

check_response <- function(part, scale) {
  is_positive <- !any(is_factor_column(part$y$columns)) && min(part$y$values) >= 0
  if (!is.null(part$exposure) && !is_positive) {
    abort("An offset needs a numeric response that is never negative.")
  }
  if (!is.null(scale) && scale != "identity" && !is_positive) {
    abort("{.code scale = \"{scale}\"} needs a numeric response that is never negative.")
  }
}

# The response for each unit of exposure, which is what the regressions predict.
response_rates <- function(part) {
  replace(part$y, "values", list(part$y$values / (part$exposure %||% 1)))
}

output_kernel <- function(part, settings) {
  resolve_on(settings$kernel_y %||% kernel_for_type(part$y$columns), typical_outputs(part))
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
       given = optional(as.double, part$weights[used]), exposure = part$exposure[used],
       relations = relations_at(part$relations, used))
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
    tuning = NULL, calibrated = FALSE, training_rows = new_rows(weights), exposure = NULL,
    given = NULL, relations = list(),
    request = list(kernel_x = settings$kernel_x, kernel_y = settings$kernel_y,
                   scale = settings$scale, finds = settings$finds, determined = 0)
  )
}

set_operator <- function(fit, design, operator) {
  fit[c("design", "operator")] <- list(bare_design(design), operator)
  fit[c("lambda", "solver")] <- operator[c("lambda", "solver")]
  regression <- as_regression(fit)
  fit$mean <- regress(regression, centred_partial(partial(one_hot_outputs), regression$design))
  fit
}

#' @export
as_regression.kembed_cme <- function(fit) { # nolint: object_name_linter. A method.
  design <- replace(training_design(fit), "y", list(response_rates(fit)))
  new_regression(design, fit$operator, fit$control, fit$training_rows)
}

training_inputs <- function(fit) {
  list(values = fit$design$points, columns = fit$columns)
}

has_numeric_response <- function(fit) {
  !any(is_factor_column(fit$y$columns))
}
