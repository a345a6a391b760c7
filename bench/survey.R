# Times every function that users call, beside its yardsticks. From the repository's root:
#
#   Rscript bench/survey.R [--ours] [PATTERN]
#
# PATTERN selects among the calls of bench/calls.R, and --ours leaves out the yardsticks. Threads
# and BLAS are those of the process: set OMP_NUM_THREADS, OPENBLAS_NUM_THREADS or R_LD_LIBRARY_PATH.
#
#   ms, MB          the best of up to eight runs; the peak growth of R's heap, garbage included
#   Plain R         its time over ours: the same R code, with the C core's work over rows done by
#                   vectorised R and BLAS (bench/plain-*.R)
#   Peer            its time over ours: ranger's quantile forest, or a simulator in plain R
#   Over the limit  our time over that of the job's BLAS and LAPACK calls, plus its other arithmetic
#                   at dgemm's rate or its results at that of memory
#   If missed       the largest shares of the call's time: entries into the C core, BLAS called from
#                   R, and the rest of R with its garbage collection
source("tools/setup.R")
install_lacking(c(ranger = "0.0"))
install_kembed(c("Imports", "Suggests"))
library(kembed)
for (file in c("probes.R", "calls.R", "yardsticks.R")) source(file.path("bench", file))

arguments <- commandArgs(trailingOnly = TRUE)
alone <- "--ours" %in% arguments
pattern <- c(setdiff(arguments, "--ours"), "")[1L]
grDevices::pdf(NULL)

inputs <- new.env()
supply <- function(call) {
  for (name in setdiff(all.vars(call), names(inputs))) {
    if (name %in% names(fitted_inputs)) {
      supply(fitted_inputs[[name]])
      inputs[[name]] <- eval(fitted_inputs[[name]], inputs)
    } else if (grepl("^[xzdfp]_[0-9]", name)) {
      set.seed(sum(utf8ToInt(name) * seq_len(nchar(name))))
      inputs[[name]] <- make_input(name)
    }
  }
}

# `package` stands between the call and kembed.
runner <- function(call, package = globalenv()) {
  env <- list2env(as.list(inputs), parent = package)
  function() {
    sink(nullfile())
    on.exit(sink())
    suppressWarnings(eval(call, env))
  }
}

# The best time of a few runs, or of one if it is slow; and how far the first raises R's heap, which
# holds the C core's memory too.
cost <- function(run) {
  before <- sum(gc(reset = TRUE)[, 2L])
  first <- seconds(run)
  peak <- sum(gc()[, 6L])
  again <- replicate(min(floor(0.8 / first), 7L), seconds(run))
  c(seconds = min(first, unlist(again)), megabytes = peak - before)
}

if (!alone) {
  loadNamespace("ranger")
  bytes <- numeric(2e7)
  rates <- list(flops = 1e9 * dgemm_rate(), bytes = 1.6e8 / cost(function() bytes + 1)[["seconds"]])
  meter <- new.env()
  versions <- list(plain = plain_package(), metered = metered_package(meter, rates))
  cat(sprintf("dgemm %.0f GFLOP/s, fresh memory %.1f GB/s\n", rates$flops / 1e9, rates$bytes / 1e9))
}
cat(extSoftVersion()[["BLAS"]], "on", kembed_threads(), "threads\n")
cat("| Call | ms | MB |",
    if (!alone) "Plain R | Peer | Over the limit | If missed, where the time goes |", "\n")

yardsticks <- function(call, peer, ours, versions, meter) {
  plain <- cost(runner(call, versions$plain))[["seconds"]] / ours
  peer <- if (!is.null(peer)) cost(runner(peer))[["seconds"]] / ours
  metered <- metered_cost(runner(call, versions$metered), meter, if (ours < 1) 3L else 1L)
  # The simulators' plain versions stand as their peers.
  if (startsWith(deparse(call[[1L]])[1L], "sim_")) plain <- NULL
  excess <- ours / metered$limit
  shares <- utils::head(metered$shares[metered$shares > 0.1], 3L)
  show <- function(ratio) if (isTRUE(is.finite(ratio))) format(signif(ratio, 2L)) else ""
  paste(show(plain), "|", show(peer), "|", show(excess), "|",
        if (min(plain, peer) < 2 && excess > 1.25) {
          toString(sprintf("%s %.0f%%", names(shares), 100 * shares))
        }, "|")
}

for (row in calls) {
  has_peer <- identical(row[[1L]], quote(`%or%`))
  call <- if (has_peer) row[[2L]] else row
  label <- gsub("1e+0", "1e", gsub("\\s+", " ", deparse1(call)), fixed = TRUE)
  if (!grepl(pattern, label)) next
  supply(if (alone) call else row)
  ours <- cost(runner(call))
  beside <- if (!alone) "| | | |"
  if (!alone && ours[["seconds"]] >= 0.01) {
    beside <- yardsticks(call, if (has_peer) row[[3L]], ours[["seconds"]], versions, meter)
  }
  cat(sprintf("| `%s` | %s | %.0f |", label, format(signif(1000 * ours[["seconds"]], 2L)),
              ours[["megabytes"]]), beside, "\n")
}
