# Checks that each row of docs/theorems.md names a vignette section and a test that exist.
rows <- grep("^\\|.*\\.Rmd", readLines("docs/theorems.md"), value = TRUE)
stopifnot("the table is empty" = length(rows) > 0L)

holds <- function(cell, folder, pattern) {
  parts <- regmatches(cell, regexec("`([^`]+)`: (.*\\S)", cell))[[1L]]
  any(grepl(sprintf(pattern, parts[3L]), readLines(file.path(folder, parts[2L])), fixed = TRUE))
}
is_sound <- vapply(strsplit(rows, " | ", fixed = TRUE), function(cells) {
  holds(cells[3L], "vignettes", "## %s") &&
    holds(sub(" \\|$", "", cells[4L]), "tests/testthat", "test_that(\"%s")
}, NA)
writeLines(c(rows[!is_sound], paste(sum(is_sound), "of", length(rows), "theorem rows are sound")))
quit(status = as.integer(!all(is_sound)))
