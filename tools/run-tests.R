# Runs the tests on the kembed that is installed. An argument selects test files by name.
Sys.setenv(NOT_CRAN = "true")
pattern <- commandArgs(trailingOnly = TRUE)
results <- as.data.frame(testthat::test_dir(
  "tests/testthat", filter = if (length(pattern) > 0L) pattern[1L], reporter = "check",
  package = "kembed", load_package = "installed", stop_on_failure = FALSE
))
failed <- results$failed > 0L | results$error | results$warning > 0L
cat(sprintf("tests: %d passed, %d failed, %d skipped\n", sum(!failed & !results$skipped),
            sum(failed), sum(results$skipped)))
quit(status = as.integer(any(failed)))
