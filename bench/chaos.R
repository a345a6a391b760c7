# How long forecasts of chaotic series stay valid, beside nonlinear vector autoregressions (NVAR;
# Gauthier et al. 2021) whose delays, stride and ridge are tuned for that. From the repository's
# root:
#
#   OPENBLAS_NUM_THREADS=1 Rscript bench/chaos.R
source("tools/setup.R")
install_kembed()
library(kembed)

training_rows <- 4000L

# With delay 17, by Heun's method in tenths of the unit step.
mackey_glass <- function(n) {
  rate <- function(now, then) 0.2 * then / (1 + then^10) - 0.1 * now
  x <- c(1.2 + 0.1 * runif(171L), numeric(10L * (n + 1000L)))
  for (i in seq(171L, length(x) - 1L)) {
    first <- rate(x[i], x[i - 170L])
    x[i + 1L] <- x[i] + (first + rate(x[i] + first / 10, x[i - 169L])) / 20
  }
  utils::tail(x[seq(1L, length(x), by = 10L)], n)
}

# The `rate` is the largest Lyapunov exponent for each step.
systems <- list(
  `Lorenz x` = list(rate = 0.906 * 0.03, run = function(n) sim_lorenz(n, dt = 0.03)[, 1L]),
  Lorenz = list(rate = 0.906 * 0.03, run = function(n) sim_lorenz(n, dt = 0.03)),
  `Mackey-Glass` = list(rate = 0.0059 * 2, run = function(n) mackey_glass(2L * n)[2L * seq_len(n)])
)

delayed <- function(x, rows, backs) {
  do.call(cbind, lapply(backs, function(back) x[rows - back, , drop = FALSE]))
}

# A function that gives all monomials of so many columns up to this degree.
monomials <- function(count, degree) {
  terms <- as.matrix(expand.grid(rep(list(seq_len(count + 1L)), degree)))
  terms <- terms[!apply(terms, 1L, is.unsorted), , drop = FALSE]
  function(x) Reduce(`*`, lapply(asplit(terms, 2L), function(own) cbind(1, x)[, own, drop = FALSE]))
}

# For each of the `ridges`, an array of origins by columns by steps.
nvar_forecasts <- function(x, fitted_rows, setting, ridges, origins, steps) {
  backs <- setting$stride * (seq_len(setting$delays) - 1L)
  features <- monomials(ncol(x) * setting$delays, setting$degree)
  rows <- seq(max(backs) + 1L, fitted_rows - 1L)
  design <- features(delayed(x, rows, backs))
  square <- crossprod(design) / length(rows)
  cross <- crossprod(design, x[rows + 1L, ] - x[rows, ]) / length(rows)
  read <- as.vector(outer(seq_len(ncol(x)), ncol(x) * backs, `+`))
  lapply(ridges, function(ridge) {
    slopes <- solve(square + diag(ridge, nrow(square)), cross, tol = 0)
    history <- delayed(x, origins, 0:max(backs))
    forecasts <- array(0, c(length(origins), ncol(x), steps))
    for (step in seq_len(steps)) {
      upcoming <- history[, seq_len(ncol(x))] + features(history[, read]) %*% slopes
      forecasts[, , step] <- upcoming <- pmin(pmax(upcoming, -10), 10)
      history <- cbind(upcoming, history)[, seq_len(ncol(history))]
    }
    forecasts
  })
}

# The steps before the error first passes 0.4 standard deviations.
valid_steps <- function(forecasts, truth, origins) {
  steps <- dim(forecasts)[3L]
  vapply(seq_along(origins), function(i) {
    errors <- matrix(forecasts[i, , ], ncol(truth)) - t(truth[origins[i] + seq_len(steps), ])
    c(which(colMeans(errors^2) > 0.16), steps + 1)[1L] - 1
  }, 0)
}

# It is tuned on the last quarter of the training rows, and then fitted to all.
tuned_nvar <- function(x, degree, origins, steps) {
  grid <- expand.grid(delays = c(2, 4, 6, 8, 12, 16), stride = c(1, 2, 4, 8), degree = degree)
  grid <- grid[grid$delays * ncol(x) <= c(24, 8)[degree - 1L], ]
  ridges <- 10^c(-10, -7, -5, -3)
  held <- round(seq(0.75 * training_rows, training_rows - steps, length.out = 20L))
  scores <- vapply(seq_len(nrow(grid)), function(i) {
    forecasts <- nvar_forecasts(x, 0.75 * training_rows, grid[i, ], ridges, held, steps)
    vapply(forecasts, function(own) mean(valid_steps(own, x, held)), 0)
  }, ridges)
  best <- arrayInd(which.max(scores), dim(scores))
  nvar_forecasts(x, training_rows, grid[best[2L], ], ridges[best[1L]], origins, steps)[[1L]]
}

compare <- function(name, noise) {
  set.seed(2L)
  system <- systems[[name]]
  steps <- round(4 / system$rate)
  truth <- scale(matrix(system$run(4L * training_rows + steps), 4L * training_rows + steps))
  x <- truth[, , drop = FALSE] + noise * rnorm(length(truth))
  origins <- round(seq(training_rows + 300L, 4L * training_rows, length.out = 40L))
  ours <- suppressWarnings(classes = "kembed_warning_extrapolation", predict(
    kedmd(x[seq_len(training_rows), ]), lapply(origins, function(end) x[end - 299:0, ]), steps
  ))
  ours <- aperm(array(unlist(ours), c(steps, ncol(x), length(origins))), 3:1)
  times <- vapply(c(list(ours), lapply(2:3, tuned_nvar, x = x, origins, steps)), function(own) {
    system$rate * median(valid_steps(own, truth, origins))
  }, 0)
  sprintf("%-13s %g%% noise: median Lyapunov times %.2f; NVAR of degree 2 %.2f, of degree 3 %.2f",
          name, 100 * noise, times[1L], times[2L], times[3L])
}

cases <- expand.grid(name = names(systems), noise = c(0.02, 0.05), stringsAsFactors = FALSE)
writeLines(parallel::mcmapply(compare, cases$name, cases$noise, mc.cores = 2L))
