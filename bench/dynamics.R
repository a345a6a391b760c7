# Measures what a default kedmd() gets right, and what its tuning costs. From the repository's root:
#
#   Rscript bench/dynamics.R [PART ...]
#
# The parts are named in the last line.
source("tools/setup.R")
source("bench/seeds.R")
source("bench/series.R")
install_lacking(c(astsa = "0.0"))
install_kembed()
library(kembed)

seconds <- function(code) {
  system.time(code)[["elapsed"]]
}

periods <- function() {
  for (name in series_groups$classic) {
    time <- seconds(fit <- kedmd(load_series(name)))
    mode <- modes(fit, 1L)
    cat(sprintf(
      "  %-24s %3d delays, %d differences: period %.3f (%.3f to %.3f), %s; %.1f s\n", name,
      fit$delays, fit$differences, mode$period, mode$period_lwr, mode$period_upr,
      if (mode$reliable) "reliable" else "NOT reliable", time
    ))
  }
}

noise <- function() {
  cases <- list(
    `ts, n = 100` = function() kedmd(ts(rnorm(100L))),
    `ts, n = 500` = function() kedmd(ts(rnorm(500L))),
    `monthly ts of t(3), n = 300` = function() kedmd(ts(rt(300L, 3), frequency = 12)),
    `3 columns, n = 300` = function() kedmd(matrix(rnorm(900L), 300L)),
    `4 delays, n = 200` = function() kedmd(rnorm(200L), delays = 4),
    `24 delays, n = 300` = function() kedmd(rnorm(300L), delays = 24),
    `12 delays, lambda = 1e-6, n = 200` = function() kedmd(rnorm(200L), delays = 12, lambda = 1e-6)
  )
  for (name in names(cases)) {
    found <- over_seeds(200L, function() any(modes(cases[[name]]())$reliable))
    cat(sprintf("  %-36s a reliable mode in %.1f%% of runs\n", name, 100 * mean(found)))
  }
}

logistic_eigenvalue <- complex(real = -0.19333806, imaginary = 0.190943)
prinz_rates <- c(1.19899385, 7.88850209, 15.36139282)

spectra <- function() {
  show <- function(title, truth, estimates) {
    cat(sprintf("  %-32s truth %8.4f, mean %8.4f, sd %.4f\n", title, truth, colMeans(estimates),
                apply(estimates, 2L, sd)), sep = "")
  }
  show(paste("OU, n = 10,000, eigenvalue", 2:4), exp(-0.2 * 1:3),
       over_seeds(20L, function() Re(eigenvalues(kedmd(sim_ou(10000L, dt = 0.2)), 4L)[-1L])))
  grid <- seq(-2, 2, by = 0.05)
  hermite <- cbind(grid, grid^2 - 1, grid^3 - 3 * grid)
  show(paste("  correlation with He", 1:3), 1, over_seeds(20L, function() {
    abs(diag(cor(Re(eigenfunctions(kedmd(sim_ou(10000L, dt = 0.2)), grid, 4L))[, -1L], hermite)))
  }))
  parts <- function(value) c(Re(value), Im(value))
  show(paste("logistic, n = 100,000,", c("Re", "Im")), parts(logistic_eigenvalue),
       over_seeds(20L, function() parts(eigenvalues(kedmd(sim_logistic(100000L)), 2L)[2L])))
  prinz <- over_seeds(20L, function() {
    fit <- kedmd(sim_langevin(100000L, potential = "prinz"))
    c(-log(Mod(eigenvalues(fit, 4L)[-1L])) / fit$dt, metastable_sets(fit, 4L)$centers)
  })
  show(paste("Prinz, n = 100,000, rate", 1:3), prinz_rates, prinz[, 1:3])
  show(paste("  well", 1:4, "(bottom, set's mean)"), c(-0.739, -0.224, 0.269, 0.673), prinz[, 4:7])
}

coverage <- function() {
  cases <- list(
    `OU, n = 400, dt = 0.2` = list(exp(-0.2), function() sim_ou(400L, dt = 0.2)),
    `OU, n = 2,000, dt = 0.05` = list(exp(-0.05), function() sim_ou(2000L, dt = 0.05)),
    `OU, n = 1,000, dt = 1` = list(exp(-1), function() sim_ou(1000L, dt = 1)),
    `OU in 2 columns, n = 1,000` = list(exp(-0.1), function() sim_ou(1000L, theta = c(1, 4))),
    `OU, 100 runs of 10` = list(exp(-0.3),
                                function() lapply(1:100, function(i) sim_ou(10L, dt = 0.3))),
    `chain, n = 1,000` = list(0.85, function() sim_chain(1000L, rbind(c(0.95, 0.05), c(0.1, 0.9)))),
    `logistic, n = 5,000` = list(logistic_eigenvalue, function() sim_logistic(5000L)),
    `logistic, n = 100,000` = list(logistic_eigenvalue,
                                   function() as.vector(sim_logistic(100000L))),
    `Prinz, n = 10,000` = list(exp(-0.01 * prinz_rates[1L]),
                               function() sim_langevin(10000L, potential = "prinz"))
  )
  for (name in names(cases)) {
    truth <- cases[[name]][[1L]]
    covered <- over_seeds(200L, function() {
      table <- modes(kedmd(cases[[name]][[2L]]()))
      mode <- table[which.min(table$index), ]
      vapply(list(Re, Im), function(part) {
        part(mode$eigenvalue_lwr) <= part(truth) && part(truth) <= part(mode$eigenvalue_upr)
      }, NA)
    })
    cat(sprintf("  %-30s covered in %s of runs\n", name, paste0(
      sprintf("%.1f%%", 100 * colMeans(covered))[seq_len(1L + is.complex(truth))],
      collapse = " and "
    )))
  }
}

markov <- function() {
  cases <- list(
    `OU, n = 1,000` = function() kedmd(sim_ou(1000L, dt = 0.3), delays = 1),
    `OU, n = 5,000, lag 5` = function() kedmd(sim_ou(5000L), lag = 5, delays = 1),
    `chain, n = 2,000` = function() kedmd(sim_chain(2000L)),
    `Prinz, n = 20,000` = function() kedmd(sim_langevin(20000L, potential = "prinz"), delays = 1),
    `OU under noise, n = 1,000: not Markov` = function() {
      kedmd(as.vector(sim_ou(1000L)) + rnorm(1000L, sd = 0.5), delays = 1)
    }
  )
  for (name in names(cases)) {
    rejected <- over_seeds(200L, function() ck_test(cases[[name]]())$p.value <= 0.05)
    cat(sprintf("  %-40s ck_test() rejects in %.1f%% of runs\n", name, 100 * mean(rejected)))
  }
}

pooled_errors <- function(errors) {
  c(sqrt(colMeans(errors[c("kedmd", "ar", "snaive")]^2)), coverage = mean(errors$coverage))
}

forecasts <- function(groups = names(series_groups)) {
  for (group in groups) {
    scores <- do.call(rbind, parallel::mclapply(series_groups[[group]], function(name) {
      series <- load_series(name)
      pooled <- pooled_errors(backtest(kedmd(series), series_horizon(series), level = 0.9))
      c(pooled[["kedmd"]] / pooled[c("ar", "snaive")], pooled["coverage"])
    }, mc.cores = 2L))
    scores <- rbind(scores, c(exp(colMeans(log(scores[, 1:2]))), mean(scores[, 3L])))
    cat(sprintf("  %-28s RMSE over ar() %.2f, over snaive %.2f; 90%% intervals cover %.0f%%\n",
                c(series_groups[[group]], toupper(group)), scores[, 1L], scores[, 2L],
                100 * scores[, 3L]), sep = "")
  }
  ratios <- over_seeds(10L, function() {
    pooled <- pooled_errors(backtest(kedmd(sim_lorenz(5000L)), 50L))
    pooled[["kedmd"]] / pooled[["ar"]]
  })
  cat(sprintf("  Lorenz-63, n = 5,000, 50 steps: RMSE over ar() %s\n",
              toString(signif(ratios, 2L))))
}

costs <- function() {
  set.seed(1L)
  least <- function(run) min(replicate(5L, seconds(run())))
  systems <- list(
    OU = sim_ou, Prinz = function(n) sim_langevin(n, potential = "prinz"), Lorenz = sim_lorenz,
    `triple well` = function(n) sim_langevin(n, potential = "triple_well")
  )
  for (name in names(systems)) {
    for (n in c(50000L, 200000L)) {
      x <- systems[[name]](n)
      tuned <- function() kedmd(x, delays = 1, differences = 0)
      fit <- tuned()
      given <- function() {
        kedmd(x, delays = 1, differences = 0, kernel = kernels(fit)$x, lambda = fit$lambda)
      }
      fixed <- given()
      times <- c(least(tuned), least(given), least(function() timescales(fixed, 1:10)))
      cat(sprintf("  %-12s n = %6d, rank %3d: tuned %.3f s, given %.3f s (%.1fx); ten lags %.1fx\n",
                  name, n, fixed$solver$rank, times[1L], times[2L], times[1L] / times[2L],
                  times[3L] / times[2L]))
    }
  }
}

run_parts(list(periods = periods, noise = noise, spectra = spectra, coverage = coverage,
               markov = markov, forecasts = forecasts, costs = costs))
