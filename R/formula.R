# Evaluates the formula, data, subset, weights, na.action and group of a call as lm() does. `recipe`
# holds what it takes to treat new data in the same way.
read_formula <- function(call, formula, data, env) {
  if (length(formula) != 3L) abort("{.arg formula} needs a response, as in {.code y ~ x}.")
  if (is.matrix(data)) data <- as.data.frame(data)
  call <- call[c(1L, match(c("subset", "weights", "na.action", "group"), names(call), 0L))]
  call[[1L]] <- quote(stats::model.frame)
  call$formula <- formula
  call$data <- quote(.kembed_data)
  frame <- with_context(eval(call, list(.kembed_data = data), env), "Cannot evaluate `formula`")

  terms <- attr(frame, "terms")
  if (!is.null(attr(terms, "offset"))) abort("{.arg formula} cannot have an offset.")
  if (length(attr(terms, "term.labels")) == 0L) abort("{.arg formula} has no inputs.")
  uses <- attr(terms, "factors") > 0L
  inputs <- which(rowSums(uses) > 0L)
  recipe <- list(
    terms = terms,
    variables = row_variables(attr(stats::delete.response(terms), "variables"), terms, data),
    response_variables = row_variables(terms[[2L]], terms, data),
    inputs = names(frame)[inputs],
    uses = unname(uses[inputs, , drop = FALSE])
  )
  x <- as_sample(frame[inputs], "data")
  recipe$columns <- x$columns
  recipe$widths <- vapply(frame[inputs], NCOL, 0L, USE.NAMES = FALSE)
  list(
    x = term_sample(x, recipe),
    response = frame[[1L]],
    response_name = names(frame)[1L],
    weights = stats::model.weights(frame),
    group = frame[["(group)"]],
    dropped = attr(frame, "na.action"),
    recipe = recipe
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
  list(
    values = cbind(main$values, products$values),
    columns = Map(c, main$columns, products$columns)
  )
}

row_products <- function(a, b) {
  structure(row_tensor(a, b),
            dimnames = list(NULL, outer(colnames(a), colnames(b), paste, sep = ":")))
}

# New data as the sample that read_formula() would have made of them.
formula_newdata <- function(newdata, recipe) {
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
  term_sample(list(values = values, columns = recipe$columns), recipe)
}

formula_response <- function(newdata, recipe) {
  if (is.matrix(newdata)) newdata <- as.data.frame(newdata)
  response <- attr(recipe$terms, "predvars")[[2L]]
  check_has_columns(names(newdata), recipe$response_variables, "newdata")
  with_context(eval(response, newdata, environment(recipe$terms)),
               "Cannot evaluate the response in `newdata`")
}

# Under na.exclude, the rows that results must be padded for: those of zero weight too.
row_padding <- function(dropped, weights) {
  if (inherits(dropped, "exclude")) {
    kept <- seq_len(length(dropped) + length(weights))[-dropped]
    structure(sort(c(unname(unclass(dropped)), kept[weights == 0])), class = "exclude")
  }
}
