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
  term_sample(list(values = values, columns = recipe$columns), recipe)
}

formula_response <- function(newdata, recipe) {
  if (is.matrix(newdata)) newdata <- as.data.frame(newdata)
  response <- attr(recipe$terms, "predvars")[[2L]]
  check_has_columns(names(newdata), recipe$response_variables, "newdata")
  with_context(eval(response, newdata, environment(recipe$terms)),
               "Cannot evaluate the response in `newdata`")
}
