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

# Every way in which a sample enters the package, each giving numbers. `x` has at least 20 rows.
entry_points <- list(
  gram = function(x) gram(x),
  gram_product = function(x) gram_product(x, v = cos(seq_len(NROW(x)))),
  gram_factor = function(x) tcrossprod(predict(gram_factor(x, control = solvers$low_rank))),
  kme = function(x) predict(kme(x), x),
  mmd = function(x) mmd(x, utils::head(x, 9L)),
  mmd2 = function(x) mmd2(utils::head(x, 9L), x),
  cme = function(x) predict(cme(x, sin(seq_len(NROW(x)) / 3)), x),
  kedmd = function(x) eigenvalues(kedmd(x, delays = 1, differences = 0, lambda = 1e-3), 3)
)

expect_same_everywhere <- function(x, reference, within = 1e-10) {
  for (entry in entry_points) expect_close(entry(x), entry(reference), within)
}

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
