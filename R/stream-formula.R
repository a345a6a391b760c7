# A formula on shards: each shard makes its own model frame, from terms that they all share.

formula_stream <- function(call, formula, shards, env, control) {
  check_two_sided(formula)
  environment(formula) <- lean_environment(formula, call, small_only = TRUE)
  layout <- list(kind = "table", formula = formula, call = frame_call(call, env))
  # Workers are sent what the functions in a job refer to, so this names those that the formula
  # calls.
  expressions <- c(formula, layout$call$subset, layout$call$weights)
  called <- setdiff(unlist(lapply(expressions, all.names)), unlist(lapply(expressions, all.vars)))
  layout$calls <- as.function(list(as.call(lapply(c("{", called), as.name))), environment(formula))
  stream <- survey_stream(shard_stream(shards, layout), control, check_same_variables)
  check_enough_rows(stream$count, 1L, "data")
  notes <- stream$pieces[[1L]]$notes
  stream$layout$formula <- notes$recipe$terms
  environment(stream$layout$formula) <- environment(formula)
  if (!identical(attr(notes$recipe$terms, "predvars"), attr(notes$recipe$terms, "variables"))) {
    stream <- survey_stream(with_learnt_terms(stream, control), control)
  }
  stream$layout$recipe <- replace(notes$recipe, c("terms", "columns"),
                                  list(stream$layout$formula, stream$layout$columns$x))
  stream$pieces <- lapply(stream$pieces, function(piece) piece[names(piece) != "notes"])
  stream[names(stream) != "all_pieces"]
}

# The shard's model `frame`, and while the stream is surveyed its `notes`.
shard_frame <- function(data, layout) {
  if (is.matrix(data)) data <- as.data.frame(data)
  check_that(is.data.frame(data), data, "read(source)", "a data frame")
  evaluate <- function(rows) model_frame(layout$call, layout$formula, select_user_rows(data, rows))
  frame <- evaluate(seq_len(nrow(data)))
  if (!is.null(layout$columns)) {
    return(list(frame = frame))
  }
  terms <- attr(frame, "terms")
  used <- intersect(c(all.vars(terms), all.vars(layout$call)), names(data))
  check_row_by_row(terms, layout$call, data[used])
  recipe <- frame_recipe(frame, data)
  check_has_columns(names(data), c(recipe$variables, recipe$response_variables), "data")
  environment(recipe$terms) <- emptyenv()
  list(frame = frame, notes = list(recipe = recipe, variables = used, rows = nrow(data)))
}

check_same_variables <- function(notes, first) {
  check_has_columns(notes$variables, first$variables, "data")
  extra <- setdiff(notes$variables, first$variables)
  if (length(extra) > 0L) abort("It has a column that others lack: {first_few(extra)}.")
}

check_row_by_row <- function(terms, call, data) {
  expressions <- c(as.list(attr(terms, "predvars"))[-1L], call$subset, call$weights)
  for (expression in Filter(is.call, expressions)) {
    evaluate <- function(rows) suppressWarnings(eval(expression, rows, environment(terms)))
    if (!works_by_row(evaluate, select_user_rows(data, spread_rows(nrow(data), 1000L)))) {
      abort("{.code {deparse1(expression)}} depends on other rows, so it would differ from",
            "shard to shard. Compute it in {.arg read}.")
    }
  }
}

# Does `f` give some rows the values that they have among all of `data`?
works_by_row <- function(f, data) {
  n <- NROW(data)
  plain <- function(values) as.vector(as.matrix(values))
  all(vapply(if (n > 1L) list(seq_len(n %/% 2L), seq(n, 1L, by = -3L)), function(rows) {
    alone <- tryCatch(f(select_user_rows(data, rows)), error = function(too_few) NULL)
    is.null(alone) ||
      isTRUE(all.equal(plain(alone), plain(select_user_rows(f(data), rows)), tolerance = 1e-12))
  }, NA))
}

# Terms such as poly() and scale() learn their parameters once, from rows of every shard.
with_learnt_terms <- function(stream, control) {
  counts <- vapply(stream$pieces, function(piece) as.double(piece$notes$rows), 0)
  rows <- spread_rows(sum(counts), resident_rows(stream$width))
  pieces <- Map(function(piece, count, before) {
    c(piece, list(wanted = rows[rows > before & rows <= before + count] - before))
  }, stream$pieces, counts, cumsum(counts) - counts)
  sample <- map_pieces(pieces, rule(raw_rows, stream$read), "Learning the formula's terms", control)
  terms <- stream$layout$formula
  attr(terms, "predvars") <- NULL
  frame <- model_frame(frame_call(quote(f(na.action = stats::na.pass)), baseenv()), terms,
                       bind_user_rows(sample))
  stream$layout$formula <- attr(frame, "terms")
  stream
}

raw_rows <- function(piece, read) {
  in_piece(piece, {
    data <- as.data.frame(read_shard(piece$source, read))
    select_user_rows(data[piece$notes$variables], piece$wanted)
  })
}
