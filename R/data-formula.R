# Evaluates the formula, data, subset, weights, na.action and group of a call as lm() does. `recipe`
# holds what it takes to treat new data in the same way.
read_formula <- function(call, formula, data, env) {
  model <- read_frame(call, formula, data, env)
  if (has_offset(model$recipe)) abort("{.arg formula} cannot have an offset.")
  encode_frame(model)
}

has_offset <- function(recipe) {
  !is.null(attr(recipe$terms, "offset"))
}

# An offset is the log of each row's exposure.
frame_exposure <- function(frame) {
  exposure <- optional(exp, stats::model.offset(frame))
  if (any(exposure == 0 | exposure == Inf, na.rm = TRUE) || NCOL(exposure) > 1L) {
    abort("An offset must be the log of one positive, finite exposure for each row.")
  }
  as.vector(exposure)
}

# The model `frame`, its `recipe` and the rows `dropped` for NA. If those are only `is_marked`, the
# frame still holds them. With na.pass, a caller that `can_impute` keeps rows that lack inputs.
read_frame <- function(call, formula, data, env, can_impute = FALSE) {
  check_formula(formula)
  data <- formula_data(data)
  evaluated <- frame_call(call, env, data)
  imputes <- can_impute && identical(evaluated$na.action, stats::na.pass)
  frame <- model_frame(evaluated, formula, data, imputes)
  if (isTRUE(attr(frame, "is_marked"))) check_no_empty_columns(frame)
  recipe <- c(frame_recipe(frame, data), list(imputes = imputes))
  environment(recipe$terms) <- lean_environment(recipe$terms, call, names(data))
  list(frame = frame, recipe = recipe, dropped = attr(frame, "na.action"),
       is_marked = isTRUE(attr(frame, "is_marked")))
}

check_no_empty_columns <- function(frame) {
  empty <- if (length(attr(frame, "na.action")) == nrow(frame)) {
    Filter(function(column) all(is.na(column)), frame)
  }
  if (length(empty) >
        0L) abort("{column_phrase('data', names(empty)[1L])} is missing in every row.")
}

encode_frame <- function(model) {
  frame <- model$frame
  if (model$is_marked) frame <- select_user_rows(frame, seq_len(nrow(frame))[-model$dropped])
  x <- as_sample(frame[model$recipe$inputs], "data", allow_na = model$recipe$imputes)
  recipe <- c(model$recipe, list(columns = x$columns))
  recipe$imputation <- if (recipe$imputes) new_imputation(x, frame[[1L]])
  list(x = term_sample(x, recipe), response = frame[[1L]], response_name = names(frame)[1L],
       weights = frame[["(weights)"]], group = frame[["(group)"]], dropped = model$dropped,
       exposure = frame_exposure(frame), recipe = recipe,
       relations = read_relations(frame[["(cluster)"]], frame[["(time)"]], nrow(frame)))
}

formula_data <- function(data) {
  data <- core_data(data)
  if (is.matrix(data)) data <- as.data.frame(data)
  if (is.list(data)) {
    labelled <- which(vapply(data, inherits, NA, "haven_labelled_spss"))
    if (length(labelled) > 0L) {
      data[labelled] <- lapply(as.list(data)[labelled], function(column) {
        `attributes<-`(core_data(column), attributes(column))
      })
    }
  }
  data
}

# The arguments that are evaluated in the data.
row_arguments <- c("subset", "weights", "group", "cluster", "time")

is_switched_off <- function(expression) {
  isFALSE(expression) || identical(expression, as.name("F"))
}

row_expressions <- function(call) {
  as.list(call)[intersect(row_arguments, names(call))]
}

# The part of a call that model.frame() takes, with its na.action as a function.
frame_call <- function(call, env, data = NULL) {
  action <- if ("na.action" %in% names(call)) {
    eval(call$na.action, env)
  } else {
    Find(Negate(is.numeric),
         list(attr(data, "na.action") %||% 0, getOption("na.action", "na.fail")))
  }
  call <- call[c(1L, match(row_arguments, names(call), 0L))]
  for (name in intersect(c("group", "cluster", "time"), names(call))) {
    if (is.character(call[[name]]) && length(call[[name]]) == 1L) {
      call[[name]] <- as.name(call[[name]])
    }
    if (is_switched_off(call[[name]])) call[[name]] <- NULL
  }
  call[[1L]] <- quote(stats::model.frame)
  call$na.action <- with_context(match.fun(action %||% stats::na.pass), "Cannot find `na.action`")
  call
}

model_frame <- function(call, formula, data, imputes = FALSE) {
  call$formula <- formula <- spelt_out(formula, data, call)
  call$data <- quote(.kembed_data)
  action <- call$na.action
  drops <- c(omit = imputes || identical(action, stats::na.omit),
             exclude = identical(action, stats::na.exclude))
  # Those two copy the whole frame, even to drop nothing.
  call$na.action <- if (any(drops)) stats::na.pass else action
  frame <- with_context({
    mixed <- mixed_response(formula[[2L]], data, environment(formula))
    call$row <- optional(function(response) seq_len(nrow(response)), mixed)
    formula_data(eval(call, list(.kembed_data = data), baseenv()))
  }, "Cannot evaluate `formula`")
  needed <- if (imputes) frame[-input_positions(attr(frame, "terms"))] else frame
  if (any(drops) && anyNA(needed)) {
    rows <- which(!with_context(stats::complete.cases(needed), "Cannot evaluate `formula`"))
    rows <- structure(rows, names = attr(frame, "row.names")[rows], class = names(which(drops)))
    frame <- structure(frame, na.action = rows, is_marked = TRUE)
  }
  if (!is.null(mixed)) frame[[1L]] <- mixed[frame[["(row)"]], , drop = FALSE]
  frame
}

input_positions <- function(terms) {
  if (length(attr(terms, "term.labels")) == 0L) abort("{.arg formula} has no inputs.")
  which(rowSums(attr(terms, "factors")) > 0L)
}

frame_recipe <- function(frame, data) {
  terms <- attr(frame, "terms")
  inputs <- input_positions(terms)
  list(
    terms = terms,
    variables = row_variables(attr(stats::delete.response(terms), "variables"), terms, data),
    response_variables = row_variables(terms[[2L]], terms, data),
    inputs = names(frame)[inputs],
    uses = unname(attr(terms, "factors")[inputs, , drop = FALSE] > 0L),
    widths = vapply(frame[inputs], NCOL, 0L, USE.NAMES = FALSE)
  )
}

# The variables of an expression that vary by row. New data must hold them: model.frame() would
# silently take one of the same name from the formula's environment.
row_variables <- function(expression, terms, data) {
  env <- environment(terms)
  rows <- NROW(suppressWarnings(eval(terms[[2L]], data, env)))
  Filter(function(name) name %in% names(data) || NROW(get0(name, env)) == rows,
         all.vars(expression))
}

# Under na.exclude, the rows that results must be padded for: those of zero weight too.
row_padding <- function(dropped, weights) {
  if (inherits(dropped, "exclude")) {
    kept <- seq_len(length(dropped) + length(weights))[-dropped]
    structure(sort(c(unname(unclass(dropped)), kept[weights == 0])), class = "exclude")
  }
}

# New data as the sample that read_formula() would have made of them.
formula_newdata <- function(newdata, recipe, new_levels) {
  check_not_shards(newdata, "newdata")
  newdata <- formula_data(newdata)
  if (is.atomic(newdata) && length(recipe$variables) == 1L) {
    newdata <- stats::setNames(list(newdata), recipe$variables)
  }
  check_that(is.list(newdata), newdata, "newdata", "a data frame")
  check_has_columns(names(newdata), recipe$variables, "newdata")
  frame <- with_context(
    stats::model.frame(stats::delete.response(recipe$terms), newdata, na.action = stats::na.pass),
    "Cannot evaluate the formula in `newdata`"
  )
  values <- as_newdata(frame[recipe$inputs], recipe$columns, new_levels)
  sample <- list(values = values, columns = recipe$columns)
  terms <- term_sample(sample, recipe)
  c(terms, list(exposure = frame_exposure(frame), unknown = unknown_terms(sample, recipe, terms)))
}

# Marks those of the `terms` that are made of a new level, or of a value that the fit has not learnt
# to do without. NULL if there are none.
unknown_terms <- function(sample, recipe, terms) {
  unknown <- is_new_level(sample$values, sample$columns) |
    optional(unlearnt_gaps, recipe[["imputation"]], sample) %||% FALSE
  if (any(unknown)) {
    sample$values[] <- ifelse(unknown, NA, 1)
    marked <- is.na(term_sample(sample, recipe[c("uses", "widths")])$values)
    unname(cbind(marked, matrix(FALSE, nrow(marked), ncol(terms$values) - ncol(marked))))
  }
}

formula_response <- function(newdata, recipe) {
  newdata <- formula_data(newdata)
  response <- attr(recipe$terms, "predvars")[[2L]]
  check_has_columns(names(newdata), recipe$response_variables, "newdata")
  env <- environment(recipe$terms)
  with_context(mixed_response(response, newdata, env) %||% eval(response, newdata, env),
               "Cannot evaluate the response in `newdata`")
}
