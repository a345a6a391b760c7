# Interrupts each long function several times, and measures how soon it returns and how much the
# process then grows. On Unix, from the repository's root:
#
#   Rscript bench/interrupts.R
source("tools/setup.R")
install_kembed()
library(kembed)

set.seed(1L)
x <- matrix(rnorm(2e6), ncol = 10L)
y <- x[, 1L] + rnorm(nrow(x))
long <- sim_lorenz(4e6)
rough <- kernel_laplace(3)
fit <- cme(x[1:6000, ], y[1:6000], rough, lambda = 1e-3)
dynamics <- kedmd(x, kernel = rough, lambda = 1e-3, control = fit_control(max_pivots = 600))
frame <- data.frame(x, y, half = seq_along(y) %% 2L)
many <- rbind(x, x, x, x, x)

jobs <- alist(
  gram(matrix(x, 20000L)[, rep(1:100, 20L)]), gram_product(x, v = y), gram_factor(x), mmd(x, x + 1),
  predict(kme(x)), witness(x, x + 1)(x), cme(x, y), cme(many, rep(y, 5L), rough, lambda = 1e-4),
  cme(y ~ ., shards(rep(list(frame), 5L), identity)), predict(fit, many, "quantile"),
  risk(cme(x, x, rough, lambda = 1e-3, control = fit_control(max_pivots = 50))), kedmd(x),
  kedmd(long, kernel = rough), modes(dynamics), timescales(dynamics, 1:12),
  predict(dynamics, n.ahead = 1e5), backtest(dynamics),
  mmd_test(x[1:8000, ], x[-(1:192000), ], NULL, 1e5),
  mmd_test(many, many + 1, rough, 1e6), hsic_test(x[1:3000, ], y[1:3000], n_resamples = 1e5),
  hsic_test(x[, 1:2], y, x[, -(1:2)]), cme_test(y ~ ., frame, half), transition_test(x, x + 0.1),
  sim_langevin(1e7, substeps = 1000), sim_lorenz(1e7, dt = 10)
)

# The seconds from the signal to the return, or NA if the job had finished.
latency <- function(job, after) {
  start <- Sys.time()
  system(sprintf("(sleep %g; kill -INT %d)", after, Sys.getpid()), wait = FALSE)
  finished <- FALSE
  tryCatch({
    suppressWarnings(eval(job))
    finished <- TRUE
    Sys.sleep(after + 1)
  }, interrupt = function(signal) NULL)
  if (finished) NA else as.double(Sys.time()) - as.double(start) - after
}

heap_megabytes <- function() {
  sum(gc()[, 2L])
}

for (job in jobs) {
  first <- latency(job, 0.4)
  before <- heap_megabytes()
  waits <- c(first, vapply(c(1, 2), latency, 0, job = job))
  cat(sprintf("%-62.62s at most %.2f s, %4.1f MB kept\n", deparse1(job), max(waits, na.rm = TRUE),
              heap_megabytes() - before))
}
