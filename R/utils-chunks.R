# Long enough that the r x r sums of a chunk cost nothing beside its rows.
chunk_rows <- 65536L

# Folds `compute(rows)` over the chunks of rows 1 to n.
fold_chunks <- function(n, compute, combine, label, control, size = chunk_rows) {
  fold_steps(ceiling(n / size), function(i) compute(((i - 1) * size + 1):min(i * size, n)), combine,
             label, control)
}

fold_steps <- function(count, compute, combine, label, control) {
  show <- count > 1L && shows_progress(control)
  if (show) cli::cli_progress_bar(label, total = count)
  result <- NULL
  for (i in seq_len(count)) {
    result <- if (i == 1L) compute(i) else combine(result, compute(i))
    if (show) cli::cli_progress_update()
  }
  result
}

# A document that is knitted from the console is still no place for a progress bar.
shows_progress <- function(control) {
  control$progress && !isTRUE(getOption("knitr.in.progress"))
}

# Short enough that a batch of rows by pivots stays small.
batch_rows <- 4096L

row_batches <- function(n) {
  lapply(seq.int(1L, n, by = batch_rows), function(first) first:min(first - 1 + batch_rows, n))
}

# Stacks the matrices that `compute(rows)` gives for the batches of rows 1 to n.
by_batches <- function(n, compute) {
  if (n <= batch_rows) compute(seq_len(n)) else do.call(rbind, lapply(row_batches(n), compute))
}

# Adds up, element by element, the lists that `compute(rows)` gives for those batches.
sum_batches <- function(n, compute) {
  Reduce(function(total, rows) add_lists(compute(rows), total), row_batches(n), 0)
}

add_lists <- function(a, b) {
  Map(`+`, a, b)
}

# Cuts `n` rows into this many consecutive blocks, and gives each of `rows` its block's number.
equal_blocks <- function(n, count, rows = seq_len(n)) {
  as.integer(pmax(ceiling(rows * (min(count, n) / n) - 1e-9), 1))
}
