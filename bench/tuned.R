# Times a default cme() on simulated data, on two threads. It measures the kembed that is first in
# R_LIBS, installs nothing, and needs ranger. From the repository's root:
#
#   Rscript bench/tuned.R [sizes] [million] [blas] [exact]
#
# `blas` needs Debian's reference BLAS and LAPACK beside OpenBLAS.
source("bench/probes.R")
source("bench/seeds.R")
invisible(kembed::kembed_threads(2L))

# Ten columns, some useless, with noise that varies.
problems <- list(
  smooth = function(n) {
    x <- matrix(stats::runif(10 * n), n)
    mean <- 10 * sinpi(x[, 1L] * x[, 2L]) + 20 * (x[, 3L] - 0.5)^2 + 10 * x[, 4L] + 5 * x[, 5L]
    data.frame(y = mean + (0.5 + 2 * x[, 6L]) * stats::rnorm(n), x)
  },
  `kinks, jump, skew` = function(n) {
    x <- matrix(stats::rnorm(10 * n), n)
    mean <- abs(x[, 1L]) + 2 * (x[, 2L] > 0.5) + pmax(x[, 3L] * x[, 4L], 0)
    data.frame(y = mean + exp(x[, 5L] / 2) * stats::rexp(n), x)
  }
)

elapsed <- function(expression) system.time(expression)[["elapsed"]]

quantiles_of <- function(fit, new) {
  suppressWarnings(stats::predict(fit, new, "quantile", probs = levels),
                   classes = "kembed_warning_extrapolation")
}

# On both sides of the solver's limits, each with the same first rows.
report_sizes <- function() {
  for (name in names(problems)) {
    set.seed(1L)
    all <- problems[[name]](100000L)
    new <- problems[[name]](10000L)
    kembed::cme(y ~ ., all[1:100, ]) # The first call loads the package.
    cat("\n", name, ": seconds, and ratios to ranger's quantile forest\n", sep = "")
    print(round(t(vapply(c(1000L, 1001L, 2000L, 2001L, 10000L, 10001L, 100000L), function(n) {
      ours <- c(elapsed(fit <- kembed::cme(y ~ ., all[seq_len(n), ])),
                elapsed(quantiles <- quantiles_of(fit, new)), pinball(new$y, quantiles))
      forest <- if (n %in% c(1000L, 10000L)) {
        c(elapsed(fit <- ranger::ranger(y ~ ., all[seq_len(n), ], quantreg = TRUE,
                                        num.threads = 2L)),
          elapsed(quantiles <- stats::predict(fit, new, type = "quantiles", quantiles = levels,
                                              num.threads = 2L)$predictions),
          pinball(new$y, quantiles))
      }
      stats::setNames(c(n, ours, ours / c(forest, rep(NA, 3L))[1:3]),
                      c("rows", "fit", "10,000 rows", "loss", rep("ratio", 3L)))
    }, numeric(7L))), 3L))
  }
}

report_million <- function() {
  for (name in names(problems)) {
    set.seed(1L)
    data <- problems[[name]](1e6)
    cost <- time_and_memory(function() kembed::cme(y ~ ., data), 1L)
    cat(name, ": ", toString(paste(round(cost), names(cost))), "\n", sep = "")
  }
}

blas_times <- function() {
  set.seed(1L)
  kembed::cme(y ~ ., problems$smooth(100L))
  cat(unlist(lapply(c(300L, 1000L, 2000L, 6000L, 50000L), function(n) {
    data <- problems[[2L]](n)
    c(elapsed(kembed::cme(y ~ ., data)),
      elapsed(kembed::cme(y ~ ., transform(data, y = stats::rpois(n, data$y)))))
  })), "\n")
}

report_blas <- function() {
  seconds <- vapply(installed_blas(), function(folders) {
    path <- paste0("R_LD_LIBRARY_PATH=", paste(c(folders, R.home("lib")), collapse = ":"))
    code <- "source('bench/tuned.R'); blas_times()"
    scan(text = system2("Rscript", c("-e", shQuote(code)), stdout = TRUE, env = path), quiet = TRUE)
  }, numeric(10L))
  print(data.frame(rows = rep(c(300L, 1000L, 2000L, 6000L, 50000L), each = 2L),
                   response = c("numbers", "counts"), seconds,
                   ratio = round(seconds[, 2L] / seconds[, 1L], 2L)))
}

# Solves (K + ridge I) a = y, preconditioned by a factor of K, and counts the steps.
conjugate_gradients <- function(x, y, kernel, ridge, tolerance = 1e-8) {
  factor <- as.matrix(kembed::gram_factor(x, kernel, kembed::fit_control(max_pivots = 1000L)))
  inner <- chol2inv(chol(crossprod(factor) + diag(ridge, ncol(factor))))
  precondition <- function(r) r - factor %*% (inner %*% crossprod(factor, r))
  residual <- y
  direction <- z <- precondition(residual)
  steps <- 0L
  while (sum(residual^2) > tolerance^2 * sum(y^2)) {
    product <- kembed::gram_product(x, v = direction, kernel = kernel) + ridge * direction
    level <- sum(residual * z)
    residual <- residual - level / sum(direction * product) * product
    z <- precondition(residual)
    direction <- z + sum(residual * z) / level * direction
    steps <- steps + 1L
  }
  steps
}

report_exact <- function() {
  set.seed(1L)
  data <- problems$smooth(10000L)
  kernel <- kembed::kernel_matern(2)
  for (n in c(3000L, 10000L)) {
    x <- as.matrix(data[seq_len(n), -1L])
    y <- data$y[seq_len(n)]
    dense <- elapsed(kembed::cme(x, y, kernel, lambda = 0.01 / n,
                                 control = kembed::fit_control("dense")))
    iterative <- elapsed(steps <- conjugate_gradients(x, y, kernel, 0.01))
    cat(sprintf("%d rows: Cholesky %.2f s; conjugate gradients %.2f s in %d steps\n", n, dense,
                iterative, steps))
  }
}

if (sys.nframe() == 0L) {
  run_parts(list(sizes = report_sizes, million = report_million, blas = report_blas,
                 exact = report_exact))
}
