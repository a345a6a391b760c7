normal_matrix <- function(rows, cols) {
  matrix(stats::rnorm(rows * cols), rows, cols)
}

ar_series <- function(n, slope) {
  as.vector(stats::filter(stats::rnorm(n, sd = sqrt(1 - slope^2)), slope, "recursive",
                          init = stats::rnorm(1L)))
}

# Unlike expect_equal(), which compares means, this bounds every entry.
expect_close <- function(object, expected, within) {
  testthat::expect_identical(dim(object), dim(expected))
  testthat::expect_identical(length(object), length(expected))
  testthat::expect_lte(max(Mod(object - expected)), within)
}

expect_refused <- function(code, message, kind = "input") {
  error <- testthat::expect_error(code, message, class = paste0("kembed_error_", kind))
  testthat::expect_s3_class(error, "kembed_error")
}

on_each_path <- function(check) {
  old <- vector_path()
  on.exit(vector_path(old))
  for (path in vector_paths()) {
    vector_path(path)
    check()
  }
}

with_threads <- function(count, code) {
  old <- kembed_threads(count)
  on.exit(kembed_threads(old))
  code
}

solvers <- list(
  dense = fit_control("dense"),
  low_rank = fit_control("low_rank", tol = 1e-13)
)

# Returns what the device was asked to draw, as text.
drawn_text <- function(code) {
  file <- withr::local_tempfile(fileext = ".pdf")
  grDevices::pdf(file, compress = FALSE, useKerning = FALSE)
  layout <- c("mar", "mfrow", "las", "xpd", "cex")
  before <- graphics::par(layout)
  tryCatch(testthat::expect_silent(code), finally = {
    testthat::expect_identical(graphics::par(layout), before)
    grDevices::dev.off()
  })
  lines <- grep("\\) Tj$", readLines(file, warn = FALSE), value = TRUE, useBytes = TRUE)
  trimws(sub("^[^(]*\\((.*)\\) Tj$", "\\1", lines))
}

# What the code prints in a fresh R.
in_new_process <- function(code) {
  withr::local_envvar(R_LIBS = paste(.libPaths(), collapse = .Platform$path.sep), R_TESTS = NA)
  system2(file.path(R.home("bin"), "Rscript"), c("-e", shQuote(code)), stdout = TRUE)
}
