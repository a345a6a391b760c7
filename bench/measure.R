# Takes one measurement in a process of its own, so that peak memory is that of one contender.
# bench/run.R calls it as: Rscript bench/measure.R REQUEST.rds RESULT.rds
source("bench/jobs.R")
source("bench/probes.R")

time_contender <- function(job, data, contender, repeats) {
  fun <- if (contender == "kembed") job$ours else job$peers[[contender]]
  run <- if (isTRUE(attr(fun, "prepares"))) fun(data) else function() fun(data)
  time_and_memory(run, repeats)
}

describe_setup <- function() {
  sprintf("%s, dgemm %.0f GFLOP/s; %d threads, %s", extSoftVersion()[["BLAS"]], dgemm_rate(),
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
