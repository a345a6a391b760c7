# A formula on shards: each shard makes its own model frame, from terms that they all share.

formula_stream <- function(call, formula, shards, env, control) {
  check_formula(formula)
  stream <- shard_stream(shards, list(kind = "table", formula = formula,
                                      call = frame_call(call, env)))
  if (all(all.names(formula) %in% c(all.vars(formula), "~", "+", "-", "*", ":")) &&
        is.null(call$subset) && !any(vapply(row_expressions(call), is.call, NA))) {
    # Bare names are the shards' own columns.
    environment(stream$layout$formula) <- baseenv()
  } else {
    stream$layout <- shared_terms(stream, control)
  }
  stream <- survey_stream(stream, control, check_same_variables)
  check_enough_rows(stream$count, 1L, "data")
  recipe <- stream$chunks[[1L]]$notes$recipe
  environment(recipe$terms) <- environment(stream$layout$formula)
  stream$layout[c("formula", "recipe")] <-
    list(recipe$terms, c(recipe, list(columns = stream$layout$columns$x)))
  stream$chunks <- lapply(stream$chunks, function(chunk) chunk[names(chunk) != "notes"])
  stream[names(stream) != "all_chunks"]
}

shard_table <- function(data) {
  data <- formula_data(data)
  check_that(is.data.frame(data), data, "read(source)", "a data frame")
}

used_variables <- function(data, layout) {
  terms <- with_context(stats::terms(layout$formula, data = data), "Cannot evaluate `formula`")
  intersect(c(all.vars(terms), all.vars(layout$call)), names(data))
}

# The shard's model `frame`, and while the stream is surveyed its `notes`.
shard_frame <- function(data, layout) {
  for (name in names(layout[["levels"]])) {
    data[[name]] <- factor(data[[name]], layout$levels[[name]], exclude = NULL)
  }
  for (name in names(layout[["units"]])) {
    if (inherits(data[[name]], "difftime")) units(data[[name]]) <- layout$units[[name]]
  }
  frame <- model_frame(layout$call, layout$formula, data)
  if (!is.null(layout$columns)) {
    return(list(frame = frame))
  }
  recipe <- frame_recipe(frame, data)
  if (has_offset(recipe)) abort("With shards, {.arg formula} cannot have an offset.")
  environment(recipe$terms) <- emptyenv()
  list(frame = frame, notes = list(recipe = recipe, variables = used_variables(data, layout)))
}

check_same_variables <- function(notes, first) {
  check_has_columns(notes$variables, first$variables, "data")
  check_no_extra_columns(setdiff(notes$variables, first$variables))
}

# Looks at a few raw rows of every shard together. Returns the layout with terms that mean the same
# in each, the `levels` and `units` that their columns share, and what workers need to evaluate
# them.
shared_terms <- function(stream, control) {
  layout <- stream$layout
  bare <- layout
  environment(bare$formula) <- baseenv()
  glance <- function(chunks) {
    map_stream(chunks, partial(raw_rows, stream$read, bare), "Reading the formula's variables",
               control)
  }
  probes <- glance(stream$chunks)
  counts <- vapply(probes, function(probe) as.double(probe$count), 0)
  check_enough_rows(sum(counts), 1L, "data")
  chunks <- stream$chunks[counts > 0]
  probes <- probes[counts > 0]
  Map(function(chunk, probe) in_chunk(chunk, check_same_variables(probe, probes[[1L]])), chunks,
      probes)
  pooled <- bind_user_rows(lapply(probes, `[[`, "rows"))
  terms <- learn_terms(layout$formula, pooled)
  check_row_by_row(terms, layout$call, pooled, vapply(probes, function(p) nrow(p$rows), 0L))

  if (!identical(attr(terms, "predvars"), attr(terms, "variables"))) {
    # Terms such as poly() and scale() learn their parameters, and need more rows for that.
    counts <- counts[counts > 0]
    rows <- spread_rows(sum(counts), resident_rows(ncol(pooled)))
    sample <- glance(Map(function(chunk, count, before) {
      c(chunk, list(wanted = rows[rows > before & rows <= before + count] - before))
    }, chunks, counts, cumsum(counts) - counts))
    terms <- learn_terms(layout$formula, bind_user_rows(lapply(sample, `[[`, "rows")))
  }
  environment(terms) <- lean_environment(terms, layout$call, names(pooled), with_global = TRUE)
  # Workers are sent what the functions in a job refer to.
  names <- setdiff(formula_names(terms, layout$call), names(pooled))
  mentions <- as.function(list(as.call(lapply(c("{", names), as.name))), environment(terms))
  c(replace(layout, "formula", list(terms)),
    list(levels = Filter(length, lapply(pooled, levels)),
         units = Filter(is_duration, lapply(pooled, time_unit)), mentions = mentions))
}

raw_rows <- function(chunk, read, layout) {
  in_chunk(chunk, {
    data <- shard_table(read_shard(chunk$source, read))
    variables <- used_variables(data, layout)
    data <- as.data.frame(data)[variables]
    list(count = nrow(data), variables = variables,
         rows = select_user_rows(data, chunk[["wanted"]] %||% probe_rows(data)))
  })
}

# Some from all over, and those that a term may treat apart: each column's extremes, first NA and
# first repeat.
probe_rows <- function(data) {
  odd_rows <- function(column) {
    repeated <- anyDuplicated(column)
    c(match(TRUE, is.na(column)), repeated, match(column[repeated], column),
      if (is.numeric(column)) extreme_rows(column, 1L))
  }
  odd <- lapply(Filter(function(column) is.atomic(column) && is.null(dim(column)), data), odd_rows)
  sort(setdiff(c(spread_rows(nrow(data), 200L), unlist(odd)), 0L))
}

learn_terms <- function(formula, data) {
  attr(model_frame(frame_call(quote(f(na.action = NULL)), baseenv()), formula, data), "terms")
}

# `data` has so many rows, `sizes`, from each shard.
check_row_by_row <- function(terms, call, data, sizes) {
  shards <- split(seq_len(nrow(data)), rep(seq_along(sizes), sizes))
  for (expression in c(as.list(attr(terms, "predvars"))[-1L], row_expressions(call))) {
    evaluate <- function(rows) suppressWarnings(eval(expression, rows, environment(terms)))
    if (!any(all.vars(expression) %in% names(data))) {
      abort("{.code {deparse1(expression)}} must come from the shards' columns.")
    }
    by_row <- with_context(works_by_row(evaluate, data, shards[spread_rows(length(shards), 8L)]),
                           "Cannot evaluate `formula`")
    if (!by_row) {
      abort("{.code {deparse1(expression)}} depends on other rows, so it would differ from",
            "shard to shard. Compute it in {.arg read}.")
    }
  }
}
