# Saves each of `parts` in a file that lasts as long as the calling test.
local_shards <- function(parts, env = parent.frame()) {
  folder <- withr::local_tempdir(.local_envir = env)
  files <- file.path(folder, paste0("part-", seq_along(parts), ".rds"))
  for (i in seq_along(parts)) saveRDS(parts[[i]], files[i], compress = FALSE)
  shards(files)
}

cut_rows <- function(data, sizes) {
  unname(split(data, rep(seq_along(sizes), sizes)))
}

noisy_table <- function(n) {
  x <- stats::runif(n, -2, 2)
  g <- sample(c("u", "v", "w"), n, replace = TRUE)
  data.frame(x = x, g = g, y = sin(2 * x) + (g == "v") + (0.2 + 0.1 * x^2) * stats::rnorm(n))
}

local_workers <- function(env = parent.frame()) {
  testthat::skip_if_not_installed("future")
  old <- future::plan(future::multisession, workers = I(2L))
  withr::defer(future::plan(old), env)
}
