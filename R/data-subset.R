# Parts of a sample, and of data as the user holds them.

columns_at <- function(columns, positions) {
  lapply(columns, `[`, positions)
}

select_columns <- function(sample, positions) {
  if (identical(positions, seq_len(ncol(sample$values)))) {
    return(sample)
  }
  list(values = sample$values[, positions, drop = FALSE],
       columns = columns_at(sample$columns, positions))
}

bind_samples <- function(a, b) {
  list(values = cbind(a$values, b$values), columns = Map(c, a$columns, b$columns))
}

# Levels that no longer occur go too, as if the other rows had never been there.
select_rows <- function(sample, rows) {
  if (length(rows) == nrow(sample$values)) {
    return(sample)
  }
  sample$values <- sample$values[rows, , drop = FALSE]
  for (j in which(is_factor_column(sample$columns))) {
    used <- sort(unique(sample$values[, j]))
    sample$values[, j] <- match(sample$values[, j], used)
    sample$columns$levels[[j]] <- sample$columns$levels[[j]][used]
  }
  sample
}

# Unlike select_rows(), this keeps every level, and takes the rows in any order.
rows_of <- function(sample, rows) {
  list(values = sample$values[rows, , drop = FALSE], columns = sample$columns)
}

# The same rows of data as the user gave them.
select_user_rows <- function(x, rows) {
  if (length(rows) == NROW(x)) {
    return(x)
  }
  if (identical(class(x), "data.frame")) {
    # Its own method spends most of its time on row names.
    return(structure(lapply(x, select_user_rows, rows), class = "data.frame",
                     row.names = .set_row_names(length(rows))))
  }
  if (length(dim(x)) == 2L) x[rows, , drop = FALSE] else x[rows]
}

bind_user_rows <- function(parts) {
  bind <- function(frames) do.call(rbind, c(frames, make.row.names = FALSE))
  if (is.data.frame(parts[[1L]])) {
    return(bind(parts))
  }
  bind(lapply(parts, function(part) {
    structure(list(value = part), class = "data.frame", row.names = .set_row_names(NROW(part)))
  }))$value
}

# Does `f` give some rows, such as these `groups`, the values that they have among all of `data`?
works_by_row <- function(f, data, groups = NULL) {
  n <- NROW(data)
  plain <- function(values) as.vector(as.matrix(values))
  whole <- f(data)
  all(vapply(c(groups, if (n > 1L) list(seq_len(n %/% 2L), seq(2L, n, by = 3L))), function(rows) {
    alone <- tryCatch(f(select_user_rows(data, rows)), error = function(too_few) NULL)
    is.null(alone) ||
      isTRUE(all.equal(plain(alone), plain(select_user_rows(whole, rows)), tolerance = 1e-12))
  }, NA))
}
