# Stacks the results of `count` runs, where run i has seed i. Each core takes some, on one thread.
over_seeds <- function(count, run) {
  results <- parallel::mclapply(seq_len(count), function(seed) {
    set.seed(seed)
    run()
  }, mc.cores = 2L)
  stopifnot("a run failed" = !vapply(results, inherits, NA, "try-error"))
  do.call(rbind, results)
}

# Runs those of these named functions that the command line names, or all.
run_parts <- function(parts) {
  chosen <- commandArgs(trailingOnly = TRUE)
  if (length(chosen) == 0L) chosen <- names(parts)
  stopifnot("unknown part" = chosen %in% names(parts))
  for (name in chosen) {
    cat("\n==", name, "\n")
    parts[[name]]()
  }
}
