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
