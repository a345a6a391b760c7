# How well a default kedmd() finds the slowest timescale in measurements. From the repository's
# root:
#
#   OPENBLAS_NUM_THREADS=1 PYTHON=python3 Rscript bench/slow-processes.R [peers | coverage | wide]
#
# The peers need deeptime and kooplearn in that Python. The defaults were developed on the seeds up
# to 140.
source("tools/setup.R")
source("bench/seeds.R")
install_kembed()
library(kembed)
source("bench/slow-systems.R")

unseen_seeds <- function(count, run) {
  over_seeds(count, function() {
    set.seed(1000L + sample.int(1e6L, 1L))
    run()
  })
}

slowest_mode <- function(system) {
  table <- summary(kedmd(system$x, dt = system$dt), k = 1L)$modes
  table[which.min(table$index), ]
}

# Timescales, and then seconds.
python_peers <- function(system) {
  path <- tempfile()
  on.exit(unlink(path))
  writeBin(as.vector(t(system$x)), path)
  lines <- system2(Sys.getenv("PYTHON", "python3"), c("bench/slow-peers.py", path, ncol(system$x)),
                   stdout = TRUE, stderr = FALSE)
  found <- utils::read.table(text = lines)
  c(found[[1L]] * system$dt, found[[2L]])
}

peers <- function() {
  cases <- list(
    `double well, 29 noise columns` = list("double well", others = 29L),
    `double well, 10 fast columns` = list("double well", others = 10L, fastest = 0.8),
    `quadruple well, 29 fast columns` = list("quadruple well", others = 29L, fastest = 0.8),
    `ring, 4 noise columns` = list("ring", others = 4L),
    `ring, 28 fast columns` = list("ring", others = 28L, fastest = 0.8),
    `autoregression, 2 noisy sensors` = list("autoregression", noise = 0.7, sensors = 1L),
    `double well, 5 noisy sensors` = list("double well", noise = 0.5, sensors = 4L)
  )
  cat("Mean absolute error, then seconds: kedmd(), Markov model at lags 1 and 10, kooplearn\n")
  for (name in names(cases)) {
    runs <- unseen_seeds(4L, function() {
      system <- do.call(measured_system, c(cases[[name]], n = 30000L))
      seconds <- system.time(fit <- kedmd(system$x, dt = system$dt))[["elapsed"]]
      theirs <- python_peers(system)
      ours <- -system$dt / log(Mod(eigenvalues(fit, 2L)[2L]))
      c(abs(c(ours, theirs[1:3]) / system$truth - 1), seconds, theirs[4:6])
    })
    cat(sprintf("  %-34s %s; our worst %.2f\n", name, toString(sprintf("%.2f", colMeans(runs))),
                max(runs[, 1L])))
  }
}

coverage <- function() {
  runs <- as.data.frame(unseen_seeds(120L, function() {
    system <- random_system()
    mode <- slowest_mode(system)
    c(reliable = mode$reliable, is_near = abs(mode$timescale / system$truth - 1) < 0.15,
      covers = mode$timescale_lwr <= system$truth && system$truth <= mode$timescale_upr)
  }))
  cat(sprintf("  %d of %d reliable, and %d of those covered; %d within 15%%\n", sum(runs$reliable),
              nrow(runs), sum(runs$covers & runs$reliable), sum(runs$is_near)))
}

wide <- function() {
  set.seed(1L)
  place <- seq(0, 1, length.out = 20000L)
  waves <- list(
    travelling = sin(outer(0.3 * 1:150, 20 * place, `-`)) +
      cos(outer(0.7 * 1:150, 50 * place, `-`)),
    standing = outer(sin(0.3 * 1:150), sin(20 * place)) + outer(cos(0.7 * 1:150), cos(50 * place))
  )
  least <- function(run) min(replicate(5L, system.time(run())[["elapsed"]]))
  for (name in names(waves)) {
    x <- waves[[name]] + rnorm(3e6, sd = 0.2)
    cat(sprintf("  150 x 20,000, %s waves: %.1f times svd()\n", name,
                least(function() kedmd(x)) / least(function() svd(x))))
  }
}

run_parts(list(peers = peers, coverage = coverage, wide = wide))
