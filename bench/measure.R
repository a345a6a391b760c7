# Takes one measurement in a process of its own, so that peak memory is that of one contender.
# bench/run.R calls it as: Rscript bench/measure.R REQUEST.rds RESULT.rds
source("bench/jobs.R")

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

time_contender <- function(job, data, contender, repeats) {
  fun <- if (contender == "kembed") job$ours else job$peers[[contender]]
  run <- if (isTRUE(attr(fun, "prepares"))) fun(data) else function() fun(data)
  gc()
  if (file.exists("/proc/self/clear_refs")) writeLines("5", "/proc/self/clear_refs")
  before <- process_megabytes("VmRSS")
  times <- replicate(repeats, {
    gc()
    seconds(run)
  })
  c(seconds = stats::median(times), megabytes = process_megabytes("VmHWM") - before)
}

describe_setup <- function() {
  a <- normal_matrix(1500L, 1500L)
  rate <- 2 * 1500^3 / min(replicate(2L, seconds(function() a %*% a))) / 1e9
  sprintf("%s, dgemm %.0f GFLOP/s; %d threads, %s", extSoftVersion()[["BLAS"]], rate,
          kembed::kembed_threads(), kembed:::vector_path())
}

files <- commandArgs(trailingOnly = TRUE)
request <- readRDS(files[1L])
invisible(loadNamespace("kembed"))
set.seed(1L)
saveRDS(file = files[2L], switch(request$task,
  setup = describe_setup(),
  time = time_contender(jobs[[request$job]], request$data, request$contender, request$repeats),
  check = jobs[[request$job]]$check(request$data),
  small = vapply(small_calls(), function(run) stats::median(replicate(300L, seconds(run))), 0)
))
