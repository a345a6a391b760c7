# Slow processes as they are measured: among other columns, rotated, in odd units, and under noise.

# The slowest timescale of dX = -V'(X) dt + sqrt(2) dW, from its generator on a grid.
generator_timescale <- function(potential, limit) {
  grid <- seq(-limit, limit, length.out = 801L)
  rises <- diff(potential(grid))
  generator <- diag(-c(exp(-rises / 2), 0) - c(0, exp(rises / 2)))
  generator[abs(row(generator) - col(generator)) == 1L] <- 1
  -diff(grid[1:2])^2 / eigen(generator, symmetric = TRUE, only.values = TRUE)$values[2L]
}

double_well_timescale <- generator_timescale(function(x) 3 * (x^2 - 1)^2, 2)

double_well <- function(n) {
  as.vector(kembed::sim_langevin(n, dt = 0.05))
}

# Each gives the `slow` columns, their step `dt` and the `truth`.
slow_processes <- list(
  `double well` = function(n) list(slow = double_well(n), dt = 0.05, truth = double_well_timescale),
  `quadruple well` = function(n) {
    list(slow = as.vector(kembed::sim_langevin(n, potential = "prinz")), dt = 0.01,
         truth = 1 / 1.19899385)
  },
  # The radius is a double well, and the angle is drawn afresh at each step.
  ring = function(n) {
    angle <- runif(n, 0, 2 * pi)
    list(slow = (3 + double_well(n)) * cbind(cos(angle), sin(angle)), dt = 0.05,
         truth = double_well_timescale)
  },
  autoregression = function(n) {
    truth <- runif(1L, 8, 40)
    list(slow = as.vector(kembed::sim_ou(n, dt = 1 / truth)), dt = 1, truth = truth)
  }
)

# Beside the process are so many `others`, whose autocorrelations reach `fastest`. All are mixed
# into `sensors` more columns than they fill, which have `noise` in units of the process's spread.
measured_system <- function(process, n, others = 0L, fastest = 0, noise = 0, sensors = 0L) {
  system <- slow_processes[[process]](n)
  fast <- vapply(runif(others, 0, fastest), function(slope) {
    as.vector(stats::filter(rnorm(n, sd = sqrt(1 - slope^2)), slope, "recursive"))
  }, numeric(n))
  x <- cbind(system$slow / sd(system$slow), fast, matrix(0, n, sensors))
  x <- x %*% qr.Q(qr(matrix(rnorm(ncol(x)^2), ncol(x)))) + noise * rnorm(length(x))
  c(system, list(x = x %*% diag(exp(rnorm(ncol(x))), ncol(x))))
}

random_system <- function() {
  process <- sample(names(slow_processes), 1L)
  is_noisy <- process != "ring" && runif(1L) < 0.5
  measured_system(process, round(10^runif(1L, 3.7, 4.6)), sample(c(0:5, 10L, 20L, 28L), 1L),
                  sample(c(0, 0.5, 0.8), 1L), is_noisy * runif(1L, 0.1, 1),
                  is_noisy * sample(0:2, 1L))
}
