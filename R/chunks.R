# Long enough that the r x r sums of a chunk cost nothing beside its rows.
chunk_rows <- 65536L

# Folds `compute(rows)` over the chunks of rows 1 to n.
fold_chunks <- function(n, compute, combine, task, control) {
  starts <- seq.int(1L, n, by = chunk_rows)
  show <- control$progress && length(starts) > 1L
  if (show) cli::cli_progress_bar(task, total = length(starts))
  result <- NULL
  for (start in starts) {
    part <- compute(start:min(start - 1 + chunk_rows, n))
    result <- if (start == 1L) part else combine(result, part)
    if (show) cli::cli_progress_update()
  }
  result
}

# Short enough that a batch of rows by pivots stays small.
batch_rows <- 4096L

row_batches <- function(n) {
  lapply(seq.int(1L, n, by = batch_rows), function(first) first:min(first - 1 + batch_rows, n))
}

# Stacks the matrices that `compute(rows)` gives for the batches of rows 1 to n.
by_batches <- function(n, compute) {
  if (n <= batch_rows) {
    return(compute(seq_len(n)))
  }
  do.call(rbind, lapply(row_batches(n), compute))
}

# Adds up, element by element, the lists that `compute(rows)` gives for those batches.
sum_batches <- function(n, compute) {
  Reduce(function(total, rows) Map(`+`, compute(rows), total), row_batches(n), 0)
}
