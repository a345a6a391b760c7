# Measures large fits in memory, and shards on workers. From the repository's root:
#
#   Rscript bench/scale.R [PART ...]
#
# The parts are named in the last line.
source("tools/setup.R")
source("bench/seeds.R")
source("bench/probes.R")
install_lacking(c(future = "1.31.0"))
install_kembed()
library(kembed)

surface <- function(n, columns) {
  data <- list2DF(stats::setNames(replicate(columns, runif(n), FALSE), letters[seq_len(columns)]))
  data$y <- sin(6 * data$a) * data[[columns]] + rnorm(n) / 3
  data
}

# Time goes with the square of the rank, so the given fits hold that still.
at_rank <- function(rank) {
  fit_control(tol = 0, max_pivots = rank, progress = FALSE)
}

fit_surface <- function(data, control = at_rank(300L)) {
  cme(y ~ ., data, kernel_x = kernel_gaussian(0.4), lambda = 1e-6, control = control)
}

fit_lorenz <- function(states, control = at_rank(250L)) {
  kedmd(states, kernel = kernel_gaussian(10), lambda = 1e-6, control = control)
}

cases <- list(
  `cme(), given, rank 300` = list(function(n) surface(n, 10L), fit_surface),
  `kedmd(), given, rank 250` = list(sim_lorenz, fit_lorenz),
  `cme(), tuned, 1 input` = list(function(n) surface(n, 1L), function(data) cme(y ~ a, data)),
  `kedmd(), tuned, Lorenz` = list(sim_lorenz, kedmd),
  `kedmd(), tuned, Prinz` = list(function(n) sim_langevin(n, potential = "prinz"), kedmd)
)

measure_case <- function(name, n) {
  set.seed(1L)
  data <- cases[[name]][[1L]](n)
  fit <- NULL
  cost <- time_and_memory(function() fit <<- cases[[name]][[2L]](data),
                          if (grepl("given", name)) min(1e7 / n, 5) else 1L)
  sprintf("  %-26s n = %.0e: rank %4d, %6.2f s, %6.2f us a row, %4.0f MB over %4.0f MB of data\n",
          name, n, fit$solver$rank, cost[["seconds"]], 1e6 * cost[["seconds"]] / n,
          cost[["megabytes"]], utils::object.size(data) / 1e6)
}

# Each in a process of its own, whose peak memory is then that of one fit.
rows <- function() {
  for (name in names(cases)) {
    for (n in 10^(5:7)) {
      process <- parallel::makePSOCKcluster(1L)
      parallel::clusterEvalQ(process, library(kembed))
      parallel::clusterExport(process, ls(globalenv()))
      cat(parallel::clusterCall(process, measure_case, name, n)[[1L]])
      parallel::stopCluster(process)
    }
  }
}

# A triangular solve and a symmetric product take r^2 operations a row each, and a lag 2 r^2 more.
rate <- function() {
  set.seed(1L)
  fits <- list(cme = fit_surface(surface(1e6, 10L), at_rank(1000L)),
               kedmd = fit_lorenz(sim_lorenz(1e6)))
  for (name in names(fits)) {
    design <- fits[[name]]$design
    rank <- fits[[name]]$solver$rank
    nystrom <- kembed:::low_rank_nystrom(design, 0, rank, at_rank(rank))
    rates <- replicate(3L, {
      time <- seconds(function() kembed:::feature_moments(nystrom, design, at_rank(rank)))
      c(1e6 * rank^2 * (2 + 2 * (name == "kedmd")) / time / 1e9, dgemm_rate(3000L))
    })
    cat(sprintf("  %-6s rank %4d: %.0f GFLOP/s, dgemm %.0f: %.0f%%\n", name, rank,
                median(rates[1L, ]), median(rates[2L, ]), 100 * median(rates[1L, ] / rates[2L, ])))
  }
}

save_shards <- function(count, make) {
  shards(vapply(seq_len(count), function(i) {
    file <- tempfile(fileext = ".rds")
    saveRDS(make(), file, compress = FALSE)
    file
  }, ""))
}

workers <- function() {
  set.seed(1L)
  jobs <- list(
    `cme(), 8 shards of 500,000, rank 300` =
      list(save_shards(8L, function() surface(5e5, 10L)), fit_surface),
    `kedmd(), 8 shards of 500,000, rank 250` =
      list(save_shards(8L, function() sim_lorenz(5e5, x0 = rnorm(3L))), fit_lorenz)
  )
  Sys.setenv(OPENBLAS_NUM_THREADS = 1L)
  clusters <- lapply(1:2, parallelly::makeClusterPSOCK)
  on.exit(lapply(clusters, parallel::stopCluster))
  for (name in names(jobs)) {
    job <- jobs[[name]]
    times <- replicate(2L, vapply(clusters, function(cluster) {
      future::plan(future::cluster, workers = cluster)
      seconds(function() job[[2L]](job[[1L]]))
    }, 0))
    future::plan(future::sequential)
    cat(sprintf("  %s: one worker %.1f s, two %.1f s: %.2fx\n", name, min(times[1L, ]),
                min(times[2L, ]), min(times[1L, ]) / min(times[2L, ])))
    traffic(job[[2L]], job[[1L]])
  }
}

# The serialised size of what each pass would send to a worker and get back, for the median shard.
traffic <- function(fit, source) {
  passes <- NULL
  size <- function(value) length(serialize(value, NULL))
  fold_stream <- kembed:::fold_stream
  on.exit(utils::assignInNamespace("fold_stream", fold_stream, "kembed"))
  utils::assignInNamespace("fold_stream", ns = "kembed", function(chunks, job, combine, label,
                                                                  ...) {
    results <- lapply(chunks, function(chunk) kembed:::call_partial(job, chunk))
    passes <<- rbind(passes, data.frame(
      pass = label, shards = length(chunks), sent = size(job) + median(vapply(chunks, size, 0)),
      returned = median(vapply(results, size, 0))
    ))
    Reduce(kembed:::skipping_null(combine), results)
  })
  result <- fit(source)
  cat(sprintf("    %-26s %d shards, each %5.0f kB out, %5.0f kB back\n", passes$pass, passes$shards,
              passes$sent / 1e3, passes$returned / 1e3), sep = "")
  cat(sprintf("    in all %.1f MB a shard, beside its %.0f MB of data; the fit takes %.1f MB\n",
              sum(passes$sent + passes$returned) / 1e6, file.size(source$sources[1L]) / 1e6,
              size(result) / 1e6))
}

prinz <- function() {
  truth <- 1.19899385
  runs <- over_seeds(20L, function() {
    table <- modes(kedmd(sim_langevin(1e6, potential = "prinz")))
    1 / unlist(table[table$index == 2L, c("timescale", "timescale_upr", "timescale_lwr")])
  })
  cat(sprintf("  slowest rate %.4f: mean %.4f, sd %.4f; 95%% intervals cover it in %d of %d runs\n",
              truth, mean(runs[, 1L]), sd(runs[, 1L]),
              sum(runs[, 2L] <= truth & truth <= runs[, 3L]), nrow(runs)))
}

run_parts(list(rows = rows, rate = rate, workers = workers, prinz = prinz))
