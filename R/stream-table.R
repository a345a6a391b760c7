# The layout of cme()'s data in a stream. A part has the samples `x`, of the variables, and `y`, and
# the `response` as the user holds it. The layout has a formula's `recipe` and, for shards, the
# `call` that makes a model frame.

# `data` holds `x`, `y`, any `weights`, `cluster` and `time`, their `count`, the `args` that name x
# and y, and whether to drop incomplete rows.
table_from_slice <- function(data, rows, layout) {
  is_whole <- rows[2L] - rows[1L] + 1 == data$count
  args <- if (is_whole) data$args else sprintf("%s[%.0f:%.0f, ]", data$args, rows[1L], rows[2L])
  table <- lapply(data[names(data) %in% c("x", "y", "weights", "cluster", "time")],
                  select_user_rows,
                  rows[1L]:rows[2L])
  encode_table(table, layout, args, data$drops)
}

table_from_shard <- function(data, layout) {
  data <- shard_table(data)
  if (nrow(data) == 0L) {
    return(list(weights = numeric(), dropped = 0L))
  }
  shard <- shard_frame(data, layout)
  frame <- shard$frame
  table <- list(x = frame[input_positions(attr(frame, "terms"))], y = frame[[1L]],
                weights = stats::model.weights(frame), cluster = frame[["(cluster)"]],
                time = frame[["(time)"]])
  part <- encode_table(table, layout, c("data", names(frame)[1L]), isTRUE(attr(frame, "is_marked")))
  part$dropped <- length(attr(frame, "na.action"))
  c(part, list(notes = shard$notes))
}

encode_table <- function(table, layout, args, drops) {
  n <- NROW(table$y)
  incomplete <- if (drops && anyNA(table, recursive = TRUE)) {
    !do.call(stats::complete.cases, unname(Filter(length, table)))
  }
  if (any(incomplete)) table <- lapply(table, select_user_rows, which(!incomplete))
  weights <- given_weights(table$weights, n - sum(incomplete))
  if (!is.null(table$weights)) table <- lapply(table, select_user_rows, which(weights > 0))
  part <- list(weights = if (is.null(table$weights)) weights else weights[weights > 0],
               dropped = sum(incomplete))
  if (length(part$weights) == 0L) {
    return(part)
  }
  c(part, list(x = part_sample(table$x, layout$columns$x, args[1L]),
               y = part_sample(table$y, layout$columns$y, args[2L]), response = table$y,
               relations = read_relations(table$cluster, table$time, length(part$weights))))
}

# In the stream's columns once those are known, and until then with each factor's `declared` levels.
part_sample <- function(x, columns, arg, ...) {
  sample <- conform_encoded(as_sample(x, arg, is_labels = !is.null(columns), ...), columns, arg)
  if (is.null(columns)) {
    x <- core_data(x)
    raw <- if (is.matrix(x)) vector("list", ncol(x)) else flatten_columns(x, arg)
    sample$declared <- lapply(raw, levels)
  }
  sample
}

# A sample would miss most of a rare, heavy tail of the response, on which its variance may rest.
table_samples <- function(part) {
  list(x = part$x, y = c(part$y, list(depth = max(200L %/% ncol(part$y$values), 1L))))
}

take_table <- function(part, rows, layout) {
  list(x = rows_of(part$x, rows), y = rows_of(part$y, rows),
       response = select_user_rows(part$response, rows),
       relations = relations_at(part$relations, rows))
}

pool_tables <- function(parts) {
  field <- function(name) lapply(parts, `[[`, name)
  y <- pool_samples(field("y"))
  list(x = pool_samples(field("x")), y = y, weights = unlist(field("weights")),
       relations = lapply(c(cluster = "cluster", time = "time"), function(name) {
         unlist(lapply(field("relations"), `[[`, name))
       }),
       response = with_all_levels(bind_user_rows(field("response")), y$columns))
}

table_design <- function(part, layout) {
  list(points = table_inputs(part, layout)$values, from = seq_along(part$weights), to = NULL,
       y = part$y, response = with_all_levels(part$response, part$y$columns))
}

table_inputs <- function(part, layout) {
  if (is.null(layout$recipe)) part$x else term_sample(part$x, layout$recipe)
}

# A function of a factor response must see the same codes in every chunk.
with_all_levels <- function(response, columns) {
  if (!is.factor(response) || all(columns$levels[[1L]] %in% levels(response))) {
    return(response)
  }
  factor(response, columns$levels[[1L]], exclude = NULL)
}

is_large_table <- function(x, y, control) {
  is_table <- function(data) (is.atomic(data) || is.data.frame(data)) && length(dim(data)) <= 2L
  is_table(x) && is_table(y) && NROW(x) == NROW(y) && control$solver != "dense" &&
    NROW(x) > resident_rows(table_width(x) + table_width(y))
}

table_width <- function(x) {
  max(if (is.data.frame(x)) sum(vapply(x, NCOL, 0L)) else NCOL(x), 1L)
}
