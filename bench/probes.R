# Clocks and gauges that the benchmarks share.

seconds <- function(run) {
  start <- Sys.time()
  run()
  as.double(Sys.time()) - as.double(start)
}

# Linux only; NA elsewhere.
process_megabytes <- function(field) {
  if (!file.exists("/proc/self/status")) {
    return(NA_real_)
  }
  line <- grep(paste0("^", field), readLines("/proc/self/status"), value = TRUE)
  as.double(gsub("\\D", "", line)) * 1024 / 1e6
}

# The median time of `run()`, and how far it raises the process's peak resident size.
time_and_memory <- function(run, repeats) {
  gc()
  if (file.exists("/proc/self/clear_refs")) writeLines("5", "/proc/self/clear_refs")
  before <- process_megabytes("VmRSS")
  times <- replicate(repeats, {
    gc()
    seconds(run)
  })
  c(seconds = stats::median(times), megabytes = process_megabytes("VmHWM") - before)
}

# In GFLOP/s.
dgemm_rate <- function(size = 1500L) {
  a <- matrix(stats::rnorm(size^2), size)
  2 * size^3 / min(replicate(3L, seconds(function() a %*% a))) / 1e9
}

levels <- 1:19 / 20

pinball <- function(y, quantiles) {
  errors <- y - quantiles
  mean(errors * (rep(levels, each = length(y)) - (errors < 0)))
}

# Debian keeps each BLAS in a folder of its own.
installed_blas <- function() {
  list(openblas = Sys.glob("/usr/lib/*/openblas-pthread"),
       reference = dirname(Sys.glob(c("/usr/lib/*/blas/*.so.3", "/usr/lib/*/lapack/*.so.3"))))
}
