labelled_frame <- function(sample, labels) {
  stats::setNames(decode_sample(sample, as_frame = TRUE), labels)
}

named_columns <- function(values, stem, suffixes) {
  values <- as.matrix(values)
  stats::setNames(lapply(seq_len(ncol(values)), function(j) values[, j]),
                  paste0(stem, suffixes, recycle0 = TRUE))
}

# The user's rows as columns to add to. `labels` name those of a vector or a bare matrix.
user_columns <- function(data, labels) {
  if (is.data.frame(data)) {
    return(data)
  }
  if (is_trajectory_list(data)) abort("{.arg newdata} must be one table here, not a list.")
  if (is.null(dim(data)) && length(labels) > 1L && length(data) == length(labels)) data <- t(data)
  if (is.complex(data)) data <- state_data(data, NULL)
  sample <- as_sample(data, "newdata", allow_na = TRUE, allow_empty = TRUE)
  if (ncol(sample$values) != length(labels)) labels <- column_labels(sample$columns, "x")
  labelled_frame(sample, sample$columns$names %||% labels)
}

# Added columns replace those of their name, so that augmenting twice is as once.
augmented <- function(data, ...) {
  added <- as_tidy(...)
  as_tidy(as.list(data)[!names(data) %in% names(added)], added)
}

training_columns <- function(fit) {
  names <- make.unique(c(fit$labels$x, fit$labels$y))
  inputs <- seq_along(fit$labels$x)
  outputs <- labelled_frame(fit$y, names[-inputs])
  if (is.factor(fit$response) || is.logical(fit$response) && is.null(dim(fit$response))) {
    outputs[[1L]] <- if (is.logical(fit$response)) fit$response else as_classes(fit$y$values, fit)
  }
  c(outputs, labelled_frame(training_inputs(fit), names[inputs]))
}

# The response that goes with `newdata`, or NULL if it holds none.
known_response <- function(fit, newdata) {
  if (is.null(newdata)) {
    return(fit$y)
  }
  wanted <- fit$recipe$response_variables %||% fit$y$columns$names
  # Outputs that are named as the inputs are, such as next states, cannot be told from them.
  is_distinct <- !is.null(fit$recipe) || !any(wanted %in% fit$columns$names)
  if (length(wanted) > 0L && is_distinct && all(wanted %in% colnames(newdata))) {
    conform_sample(response_in(newdata, fit), fit$y$columns, "newdata", extend = TRUE,
                   allow_na = TRUE, allow_empty = TRUE)
  }
}

prediction_columns <- function(fit, inputs, response, level) {
  if (!is.null(response_levels(fit))) {
    return(c(list(.fitted = predict_classes(fit, inputs)),
             named_columns(class_probabilities(fit, inputs), ".prob_",
                           response_levels(fit))))
  }
  means <- predict_means(fit, inputs)
  suffixes <- if (ncol(means) == 1L) "" else paste0("_", mean_names(fit) %||% fit$labels$y)
  end <- function(probability) {
    ask_each(fit, inputs, function(at) quantiles_at(at, probability))
  }
  # Dates and durations get their class back.
  as_outputs <- function(values, stem) {
    columns <- named_columns(values, stem, suffixes)
    if (has_numeric_response(fit)) {
      columns[] <- Map(decode_column, columns, list(fit$y$columns), seq_along(columns))
    }
    columns
  }
  c(as_outputs(means, ".fitted"),
    if (!is.null(response) && has_numeric_response(fit)) {
      named_columns(response$values - means, ".resid", suffixes)
    },
    if (!is.null(level)) {
      c(as_outputs(end((1 - level) / 2), ".lower"), as_outputs(end((1 + level) / 2), ".upper"))
    })
}

# The rows that at_states() answers for.
state_columns <- function(fit, newdata) {
  if (!is.null(newdata)) {
    return(user_columns(newdata, fit$labels))
  }
  rows <- fit$rows[fit$design$from]
  # Several trajectories have no one clock.
  c(if (length(fit$series$lengths) == 1L) list(.time = observation_times(fit, rows)),
    labelled_frame(rows_of(fit$series, rows), fit$labels))
}

# nolint start: object_name_linter. The generic is in Suggests, and the arguments are broom's.

#' @rdname tidy.kembed
#' @method augment kembed_cme
#' @exportS3Method generics::augment kembed_cme
augment.kembed_cme <- function(x, data = NULL, newdata = NULL, interval = c("none", "prediction"),
                               conf.level = 0.95, new_levels = c("error", "population"), ...) {
  x <- migrate(x)
  wanted <- check_choice(interval, "interval", c("none", "prediction")) == "prediction"
  newdata <- newdata %||% data
  if (is.null(newdata)) {
    x <- materialise(x, "A result")
    x$padding <- NULL
    data <- training_columns(x)
  } else {
    data <- user_columns(newdata, x$recipe$variables %||% x$labels$x)
  }
  augmented(data, prediction_columns(x, read_inputs(x, newdata, new_levels),
                                     known_response(x, newdata),
                                     if (wanted) check_level(conf.level)))
}

#' @rdname tidy.kembed
#' @method augment kembed_kedmd
#' @exportS3Method generics::augment kembed_kedmd
augment.kembed_kedmd <- function(x, data = NULL, newdata = NULL, k = 3, ...) {
  x <- migrate(x)
  newdata <- newdata %||% data
  if (is.null(newdata)) x <- materialise(x, "A result")
  table <- mode_table(x, k)
  values <- at_states(x, newdata, evaluate_modes, scaled_modes(x, table$index))
  turns <- Im(table$eigenvalue) != 0
  augmented(state_columns(x, newdata), named_columns(Re(values), ".mode", table$index),
            named_columns(Im(values)[, turns, drop = FALSE], ".mode",
                          paste0(table$index, "_im")[turns]))
}

#' @rdname tidy.kembed
#' @method augment kembed_sets
#' @exportS3Method generics::augment kembed_sets
augment.kembed_sets <- function(x, data = NULL, newdata = NULL, ...) {
  x <- migrate(x)
  newdata <- newdata %||% data
  membership <- predict(x, newdata, "membership")
  names <- levels(x$set)
  augmented(state_columns(x$fit, newdata),
            list(.set = most_likely(membership, names)),
            named_columns(membership, ".membership", names))
}

#' @rdname tidy.kembed
#' @method augment kembed_kme
#' @exportS3Method generics::augment kembed_kme
augment.kembed_kme <- function(x, data = NULL, newdata = NULL, ...) {
  newdata <- newdata %||% data
  augmented(user_columns(newdata %||% labelled_frame(x$sample, x$labels), x$labels),
            list(.fitted = predict(x, newdata)))
}

#' @rdname tidy.kembed
#' @method augment kembed_witness
#' @exportS3Method generics::augment kembed_witness
augment.kembed_witness <- function(x, data = NULL, newdata = NULL, ...) {
  augment.kembed_kme(environment(x)$embedding, data, newdata)
}

#' @rdname tidy.kembed
#' @method augment kembed_factor
#' @exportS3Method generics::augment kembed_factor
augment.kembed_factor <- function(x, data = NULL, newdata = NULL, ...) {
  newdata <- newdata %||% data
  augmented(optional(user_columns, newdata, column_labels(x$columns, "x")),
            named_columns(predict(x, newdata), ".feature", seq_len(x$rank)))
}

# nolint end
