# Measures the level and the power of the kernel tests at 5%. From the repository's root:
#
#   OPENBLAS_NUM_THREADS=1 Rscript bench/tests.R [PART ...]
#
# The parts are named in the last line.
source("tools/setup.R")
source("bench/seeds.R")
install_lacking(c(energy = "0.0"))
install_kembed()
library(kembed)

runs <- 1000L

# Each case gives a test. One without a p-value does not count.
rejections <- function(cases, count = runs) {
  for (name in names(cases)) {
    p <- over_seeds(count, function() suppressMessages(cases[[name]]())$p.value)
    cat(sprintf("  %-52s %.3f%s\n", name, mean(p <= 0.05, na.rm = TRUE),
                if (anyNA(p)) sprintf(" (no overlap in %d runs)", sum(is.na(p))) else ""))
  }
}

normal <- function(n, columns = 1L) matrix(rnorm(n * columns), n)

# Groups 0 and 1 have inputs with means `-shift` and `shift`, and these standard deviations.
regression <- function(shift = 0.5, spreads = c(1, 1), sizes = c(200L, 200L), inputs = 1L,
                       prepare = identity,
                       response = function(x, group) curve(x) + 0.5 * rnorm(length(group))) {
  function() {
    group <- rep(0:1, sizes)
    x <- prepare(spreads[group + 1L] * normal(sum(sizes), inputs) + outer(2 * group - 1,
                                                                          rep_len(shift, inputs)))
    data <- data.frame(group)
    data$x <- x
    data$y <- response(x, group)
    cme_test(y ~ x, data, group, n_resamples = 199L)
  }
}

curve <- function(x) sin(2 * x[, 1L]) + rowSums(x) / sqrt(ncol(x)) / 2

with_noise <- function(noise, mean = curve) {
  function(x, group) mean(x) + noise(x[, 1L], group)
}

conditional <- function() {
  plain <- function(x, group) 0.5 * rnorm(length(x))
  rejections(list(
    `equal marginals` = regression(0),
    shifted = regression(),
    `shifted to -1, +1` = regression(1),
    `sd of x 0.5 against 1.5` = regression(0, c(0.5, 1.5)),
    `noise sd 0.1 + 0.5 |x|` = regression(response = with_noise(function(x, group) {
      (0.1 + 0.5 * abs(x)) * rnorm(400L)
    })),
    `noise sd 0.05` = regression(response = with_noise(function(x, group) rnorm(400L) / 20)),
    `sizes 60 and 340` = regression(sizes = c(60L, 340L)),
    `mean sin(6x)` = regression(response = with_noise(plain, function(x) sin(6 * x[, 1L]))),
    `shifted to -1, +1, mean with jumps` = regression(1, response = with_noise(plain, function(x) {
      floor(x[, 1L])
    })),
    `5 inputs, each 0.5 apart` = regression(0.25, inputs = 5L),
    `10 inputs, each 0.5 apart` = regression(0.25, inputs = 10L),
    `10 inputs, one 1 apart` = regression(c(0.5, numeric(9L)), inputs = 10L),
    `10 inputs, each 0.5 apart, strong linear mean` = regression(0.25, inputs = 10L,
                                                                 response = function(x, group) {
      rowSums(x) + rnorm(400L)
    }),
    `discrete: a 3% outcome, sizes 370 and 30` = regression(0, sizes = c(370L, 30L),
                                                            response = function(x, group) {
      rbinom(400L, 1L, 0.03)
    }),
    `3 outputs` = regression(response = with_noise(function(x, group) {
      normal(400L, 3L) / 2 + rnorm(400L) / 2
    })),
    `Cauchy noise` = regression(response = with_noise(function(x, group) rcauchy(400L) / 2)),
    `discrete: whole inputs, Poisson output` = regression(prepare = round,
                                                          response = function(x, group) {
      rpois(400L, exp(curve(x) / 2))
    }),
    `discrete: binary output` = regression(response = function(x, group) {
      rbinom(400L, 1L, plogis(curve(x)))
    }),
    `5,000 + 5,000 rows` = regression(sizes = c(5000L, 5000L))
  ))
  shifted_mean <- with_noise(function(x, group) plain(x) + 0.15 * group)
  rejections(list(
    `POWER: mean + 0.15, equal marginals` = regression(0, response = shifted_mean),
    `POWER: mean + 0.15, shifted` = regression(response = shifted_mean),
    `POWER: noise sd 0.5 against 0.75` = regression(response = with_noise(function(x, group) {
      plain(x) * (1 + group / 2)
    }))
  ))
}

autoregression <- function(slope, n = 201L, sd = 1,
                           start = rnorm(1L, sd = sd / sqrt(1 - slope^2))) {
  stats::filter(c(start, rnorm(n - 1L, sd = sd)), slope, "recursive")
}

markov <- function() {
  pair <- function(slope, other = slope, sd = 1, lag = 1L, n = 201L) {
    function() {
      transition_test(autoregression(slope, n), autoregression(other, n, sd), lag = lag,
                      n_resamples = 199L)
    }
  }
  apart <- function(slope) {
    function() {
      transition_test(autoregression(slope, start = -8), autoregression(slope, start = 8),
                      n_resamples = 199L)
    }
  }
  simulated <- function(slope, true_slope = slope, sd = 1) {
    function() {
      transition_test(autoregression(true_slope, sd = sd),
                      simulator = function(x) slope * x + rnorm(nrow(x)), n_resamples = 199L)
    }
  }
  rejections(list(
    `AR(1), a = 0.5` = pair(0.5), `a = 0.9` = pair(0.9), `a = 0.95` = pair(0.95),
    `a = 0.99` = pair(0.99),
    `random walks` = function() {
      transition_test(cumsum(rnorm(200L)), cumsum(rnorm(200L)), n_resamples = 199L)
    },
    `discrete: simulator, a 0.5% event` = function() {
      draw <- function(x) rbinom(NROW(x), 1L, 0.005)
      transition_test(draw(1:200), simulator = draw, n_resamples = 199L)
    },
    `a = 0.8 from -8 and +8` = apart(0.8), `a = 0.95 from -8 and +8` = apart(0.95),
    `a = 0.9 at lag 5, n = 1,000` = pair(0.9, lag = 5L, n = 1001L),
    `double well, n = 1,000` = function() {
      transition_test(sim_langevin(1000L, dt = 0.05), sim_langevin(1000L, dt = 0.05),
                      n_resamples = 199L)
    },
    `discrete: chain of 3 states` = function() {
      transition_test(sim_chain(200L), sim_chain(200L), n_resamples = 199L)
    },
    `simulator, a = 0.5` = simulated(0.5), `simulator, a = 0.95` = simulated(0.95),
    `POWER: a = 0.5 against 0.75` = pair(0.5, 0.75),
    `POWER: noise sd 1 against 1.4` = pair(0.5, sd = 1.4),
    `POWER: simulator, a = 0.7 against 0.5` = simulated(0.5, 0.7),
    `POWER: simulator, noise sd x 1.3` = simulated(0.5, sd = 1.3)
  ))
}

samples <- function() {
  two <- function(draw, sizes = c(100L, 100L)) {
    function() mmd_test(lapply(sizes, draw), n_resamples = 199L)
  }
  series <- function(slope, n) two(function(n) autoregression(slope, n), rep_len(n, 2L))
  rejections(list(
    normal = two(rnorm), `Cauchy, 10 columns` = two(function(n) matrix(rcauchy(10L * n), n)),
    `three groups of 5, 50 and 100` = two(rnorm, c(5L, 50L, 100L)),
    `discrete: Bernoulli(0.02)` = two(function(n) rbinom(n, 1L, 0.02)),
    `discrete: Poisson(2)` = two(function(n) rpois(n, 2)),
    `ts of white noise, n = 200` = series(0, 200L), `ts, a = 0.5, n = 50` = series(0.5, 50L),
    `ts, a = 0.5, n = 200` = series(0.5, 200L),
    `ts, a = 0.8, n = 100 and 400` = series(0.8, c(100L, 400L)),
    `ts, a = 0.9, n = 200` = series(0.9, 200L), `ts, a = 0.9, n = 1,000` = series(0.9, 1000L),
    `ts, a = -0.7, n = 300` = series(-0.7, 300L),
    `ts, 3 columns, n = 300` = two(function(n) sim_ou(n, dt = 0.2, theta = 1:3), c(300L, 300L)),
    `ts, a cycle under noise, n = 400` = two(function(n) {
      stats::arima.sim(list(ar = c(1.5, -0.8)), n) + rnorm(n)
    }, c(400L, 400L)),
    `ts, 0.8 at lag 12, n = 1,200` = two(function(n) {
      stats::arima.sim(list(ar = c(numeric(11L), 0.8)), n)
    }, c(1200L, 1200L)),
    `ts, a = 0.98 under noise, n = 500` = two(function(n) {
      autoregression(0.98, n, 0.2) + 2 * rnorm(n)
    }, c(500L, 500L)),
    `discrete: ts of Bernoulli(0.02), n = 300 and 30` = two(function(n) ts(rbinom(n, 1L, 0.02)),
                                                            c(300L, 30L)),
    `ts, changing spread, n = 500` = two(function(n) exp(autoregression(0.9, n, 0.3)) * rnorm(n),
                                         c(500L, 500L)),
    `near-linear, 9,000 + 9,000` = two(rnorm, c(9000L, 9000L))
  ))
}

independence <- function() {
  test <- function(...) hsic_test(..., n_resamples = 199L)
  confounded <- function(inputs) {
    function() {
      z <- normal(300L, inputs)
      test(curve(z) + rnorm(300L) / 2, abs(z[, 1L]) + rnorm(300L) / 2, z)
    }
  }
  rejections(list(
    normal = function() test(rnorm(100L), normal(100L, 3L)),
    `discrete: Bernoulli(0.1)` = function() test(rbinom(100L, 1L, 0.1), rbinom(100L, 1L, 0.1)),
    `ts, a = 0.9, n = 300` = function() test(autoregression(0.9, 300L), autoregression(0.9, 300L)),
    `near-linear, Cauchy, n = 4,000` = function() test(rcauchy(4000L), rcauchy(4000L)),
    `near-linear, ts, a = 0.9, n = 4,000` = function() {
      test(autoregression(0.9, 4000L), autoregression(0.9, 4000L))
    },
    `discrete: near-linear, Bernoulli(0.01)` = function() {
      test(rbinom(3001L, 1L, 0.01), rbinom(3001L, 1L, 0.01))
    },
    `discrete: Bernoulli(0.03) given 1 column` = function() {
      test(rbinom(500L, 1L, 0.03), rbinom(500L, 1L, 0.03), rnorm(500L))
    },
    `given 10 columns, strong linear means` = function() {
      z <- normal(200L, 10L)
      test(rowSums(z) + rnorm(200L), rowSums(z) + rnorm(200L), z)
    },
    `given 1 column` = confounded(1L), `given 5 columns` = confounded(5L),
    `given 1 column, ts, a = 0.7` = function() {
      z <- autoregression(0.7, 400L)
      test(sin(z) + autoregression(0.7, 400L), z + autoregression(0.7, 400L), z)
    }
  ))
}

power <- function() {
  signs <- function(n, columns = 1L) matrix(sample(c(-1, 1), n * columns, replace = TRUE), n)
  blobs <- function(n, slant) {
    noise <- normal(n, 2L)
    10 * matrix(sample(3L, 2L * n, replace = TRUE),
                n) + cbind(noise[, 1L], slant * noise[, 1L] + sqrt(1 - slant^2) * noise[, 2L])
  }
  against_normal <- function(columns, other) {
    function() list(normal(100L, columns), other(normal(100L, columns)))
  }
  cases <- list(
    `shift, 1 column` = against_normal(1L, function(x) x + 0.35),
    `shift, 10 columns` = against_normal(10L, function(x) x + 0.16),
    `shift, 50 columns` = against_normal(50L, function(x) x + 0.1),
    `shift of t(3), 3 columns` = function() {
      list(matrix(rt(300L, 3), 100L), matrix(rt(300L, 3), 100L) + 0.3)
    },
    `scale, 1 column` = against_normal(1L, function(x) 1.4 * x),
    `scale, 10 columns` = against_normal(10L, function(x) 1.17 * x),
    `two modes, 1 column` = against_normal(1L, function(x) 0.9 * signs(100L) + 0.44 * x),
    `a fifth moved by 1.2, 3 columns` = against_normal(3L,
                                                       function(x) x + 1.2 * (runif(100L) < 0.2)),
    `ripples, 1 column` = function() {
      list(normal(200L), round(2 * normal(200L)) / 2 + normal(200L) / 12)
    },
    `slanted blobs, 2 columns` = function() list(blobs(300L, 0), blobs(300L, 0.8))
  )
  for (name in names(cases)) {
    rates <- colMeans(0.05 >= over_seeds(runs, function() {
      data <- cases[[name]]()
      c(mmd_test(data, n_resamples = 199L)$p.value,
        mmd_test(data, kernel = kernel_gaussian(), n_resamples = 199L)$p.value,
        energy::eqdist.etest(do.call(rbind, data), vapply(data, nrow, 0L), R = 199L)$p.value)
    }))
    cat(sprintf("  %-36s default %.3f, median bandwidth %.3f, energy %.3f\n", name, rates[1L],
                rates[2L], rates[3L]))
  }
}

run_parts(list(conditional = conditional, markov = markov, samples = samples,
               independence = independence, power = power))
