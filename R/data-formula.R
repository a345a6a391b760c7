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
# frame still holds them.
read_frame <- function(call, formula, data, env) {
  check_two_sided(formula)
  if (is.matrix(data)) data <- as.data.frame(data)
  frame <- model_frame(frame_call(call, env, data), formula, data)
  recipe <- frame_recipe(frame, data)
  environment(recipe$terms) <- lean_environment(recipe$terms, call, names(data))
  list(frame = frame, recipe = recipe, dropped = attr(frame, "na.action"),
       is_marked = isTRUE(attr(frame, "is_marked")))
}

encode_frame <- function(model) {
  frame <- model$frame
  if (model$is_marked) frame <- select_user_rows(frame, seq_len(nrow(frame))[-model$dropped])
  x <- as_sample(frame[model$recipe$inputs], "data")
  recipe <- c(model$recipe, list(columns = x$columns))
  list(x = term_sample(x, recipe), response = frame[[1L]], response_name = names(frame)[1L],
       weights = frame[["(weights)"]], group = frame[["(group)"]], dropped = model$dropped,
       exposure = frame_exposure(frame), recipe = recipe,
       relations = read_relations(frame[["(cluster)"]], frame[["(time)"]], nrow(frame)))
}

check_two_sided <- function(formula) {
  if (length(formula) != 3L) abort("{.arg formula} needs a response, as in {.code y ~ x}.")
}

# The arguments that are evaluated in the data.
row_arguments <- c("subset", "weights", "group", "cluster", "time")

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
    if (is.character(call[[name]]) && length(call[[name]]) == 1L) call[[name]] <- as.name(call[[name]])
    if (isFALSE(call[[name]])) call[[name]] <- NULL
  }
  call[[1L]] <- quote(stats::model.frame)
  call$na.action <- with_context(match.fun(action %||% stats::na.pass), "Cannot find `na.action`")
  call
}

model_frame <- function(call, formula, data) {
  call$formula <- without_labels(formula, data, call)
  call$data <- quote(.kembed_data)
  action <- call$na.action
  drops <- c(omit = identical(action, stats::na.omit),
             exclude = identical(action, stats::na.exclude))
  # Those two copy the whole frame, even to drop nothing.
  call$na.action <- if (any(drops)) stats::na.pass else action
  frame <- with_context(eval(call, list(.kembed_data = data), baseenv()),
                        "Cannot evaluate `formula`")
  if (any(drops) && anyNA(frame)) {
    rows <- which(!with_context(stats::complete.cases(frame), "Cannot evaluate `formula`"))
    rows <- structure(rows, names = attr(frame, "row.names")[rows], class = names(which(drops)))
    frame <- structure(frame, na.action = rows, is_marked = TRUE)
  }
  frame
}

# A dot does not stand for the columns that name a row's group or cluster.
without_labels <- function(formula, data, call) {
  labels <- c(all.vars(call$group), all.vars(call$cluster))
  if (!any(labels %in% names(data)) || !"." %in% all.vars(formula)) {
    return(formula)
  }
  stats::formula(with_context(stats::terms(formula, data = data[!names(data) %in% labels]),
                              "Cannot evaluate `formula`"))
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

# The variables themselves for main effects, and products of their encodings for interactions.
term_sample <- function(sample, recipe) {
  variable <- rep(seq_along(recipe$widths), recipe$widths)
  is_main <- colSums(recipe$uses) == 1L
  main_variables <- which(rowSums(recipe$uses[, is_main, drop = FALSE]) > 0L)
  main <- select_columns(sample, which(variable %in% main_variables))
  if (all(is_main)) {
    return(main)
  }
  encode <- function(position) one_hot(select_columns(sample, which(variable == position)))
  products <- numeric_sample(do.call(cbind, lapply(which(!is_main), function(term) {
    Reduce(row_products, lapply(which(recipe$uses[, term]), encode))
  })))
  bind_samples(main, products)
}

row_products <- function(a, b) {
  structure(row_tensor(a, b),
            dimnames = list(NULL, outer(colnames(a), colnames(b), paste, sep = ":")))
}

# Under na.exclude, the rows that results must be padded for: those of zero weight too.
row_padding <- function(dropped, weights) {
  if (inherits(dropped, "exclude")) {
    kept <- seq_len(length(dropped) + length(weights))[-dropped]
    structure(sort(c(unname(unclass(dropped)), kept[weights == 0])), class = "exclude")
  }
}

formula_names <- function(formula, call) {
  unique(c(all.names(formula), unlist(lapply(row_expressions(call), all.names))))
}

# An environment with only what a formula and its call name of the local objects around it, so that
# neither a saved fit nor a worker gets the rest. A worker lacks the user's global objects too.
lean_environment <- function(formula, call, without, with_global = FALSE) {
  env <- environment(formula) %||% globalenv()
  top <- topenv(env)
  lean <- new.env(parent = top)
  names <- setdiff(formula_names(formula, call), without)
  last <- if (with_global && identical(top, globalenv())) parent.env(top) else top
  while (!identical(env, last) && !identical(env, emptyenv())) {
    for (name in Filter(function(name) exists(name, env, inherits = FALSE), names)) {
      lean[[name]] <- tryCatch(get(name, env), error = function(is_missing) NULL)
    }
    names <- setdiff(names, names(lean))
    env <- parent.env(env)
  }
  if (length(lean) == 0L) top else lean
}

# New data as the sample that read_formula() would have made of them.
formula_newdata <- function(newdata, recipe) {
  check_not_shards(newdata, "newdata")
  if (is.matrix(newdata)) newdata <- as.data.frame(newdata)
  if (is.atomic(newdata) && length(recipe$variables) == 1L) {
    newdata <- stats::setNames(list(newdata), recipe$variables)
  }
  check_that(is.list(newdata), newdata, "newdata", "a data frame")
  check_has_columns(names(newdata), recipe$variables, "newdata")
  frame <- with_context(
    stats::model.frame(stats::delete.response(recipe$terms), newdata, na.action = stats::na.pass),
    "Cannot evaluate the formula in `newdata`"
  )
  values <- as_newdata(frame[recipe$inputs], recipe$columns)
  c(term_sample(list(values = values, columns = recipe$columns), recipe),
    list(exposure = frame_exposure(frame)))
}

formula_response <- function(newdata, recipe) {
  if (is.matrix(newdata)) newdata <- as.data.frame(newdata)
  response <- attr(recipe$terms, "predvars")[[2L]]
  check_has_columns(names(newdata), recipe$response_variables, "newdata")
  with_context(eval(response, newdata, environment(recipe$terms)),
               "Cannot evaluate the response in `newdata`")
}
