test_that("paths start at x0, keep time, and obey the seed", {
  simulators <- list(function() sim_ou(5L, 0.3, dt = 0.5),
                     function() sim_langevin(5L, 0.3, dt = 0.5),
                     function() sim_lorenz(5L, c(0.3, 1, 1), dt = 0.5))
  for (simulator in simulators) {
    expect_identical(tsp(simulator()), c(0, 2, 2))
    expect_identical(simulator()[1L], 0.3)
  }
  for (simulator in list(sim_ou, sim_langevin, sim_logistic, sim_lorenz, sim_chain)) {
    draw <- function(seed) withr::with_seed(seed, simulator(50L))
    expect_identical(draw(1), draw(1))
    expect_false(identical(draw(1), draw(2)))
    expect_identical(NROW(simulator(1L)), 1L)
  }
})

test_that("the Ornstein-Uhlenbeck process has its variance and autocorrelation", {
  withr::local_seed(1)
  x <- sim_ou(50000L, dt = 0.5, theta = c(1, 3), sigma = 2)
  expect_close(unname(apply(x, 2L, var)), 2 / c(1, 3), 0.08)
  expect_close(unname(diag(cor(x[-1L, ], x[-50000L, ]))), exp(-c(0.5, 1.5)), 0.02)
})

test_that("each potential's force is the slope of its formula", {
  potentials <- list(
    double_well = function(x) 3 * (x^2 - 1)^2,
    prinz = function(x) {
      4 * (x^8 + sum(c(0.8, 0.2, 0.5) * exp(-c(80, 80, 40) * (x - c(0, 0.5, -0.5))^2)))
    },
    triple_well = function(p) {
      sum(c(3, -3, -5, -5) * exp(-(p[1L] - c(0, 0, 1, -1))^2 - (p[2L] - c(1, 5, 0, 0) / 3)^2)) +
        0.2 * sum((p - c(0, 1 / 3))^4)
    }
  )
  for (name in names(potentials)) {
    start <- c(0.4, 0.9)[seq_along(well_bottoms[[name]])]
    slope <- function(x) {
      apply(diag(1e-6, length(x)), 1L,
            function(h) potentials[[name]](x + h) - potentials[[name]](x - h)) / 2e-6
    }
    run <- function(...) {
      withr::with_seed(1, as.vector(sim_langevin(30L, start, substeps = 10, ...)))
    }
    expect_close(run(potential = name), run(gradient = slope), 1e-6)
  }
})

test_that("a diffusion has its Boltzmann distribution", {
  withr::local_seed(1)
  x <- sim_langevin(40000L, dt = 0.05)
  moment <- function(power) integrate(function(x) x^power * exp(-3 * (x^2 - 1)^2), -3, 3)$value
  expect_close(mean(x^2), moment(2) / moment(0), 0.012)
})

test_that("the logistic map has its noise, and Lorenz-63 its equations", {
  withr::local_seed(1)
  x <- as.vector(sim_logistic(50000L))
  noise <- (x[-1L] - 4 * x[-50000L] * (1 - x[-50000L]) + 0.5) %% 1 - 0.5
  expect_close(mean(cos(2 * pi * noise)), 20 / 22, 0.003)
  expect_close(as.vector(sim_logistic(3L, 0.1, Inf)), c(0.1, 0.36, 0.9216), 1e-15)

  path <- sim_lorenz(3L, c(1, 2, 20), dt = 1e-4)
  slope <- with(as.list(path[2L, ]), c(10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z))
  expect_close(unname(path[3L, ] - path[1L, ]) / 2e-4, slope, 1e-4)
  expect_close(sim_lorenz(2L, c(1, 2, 20), dt = 0.5)[2L, ],
               sim_lorenz(501L, c(1, 2, 20), dt = 0.001)[501L, ], 1e-3)
})

test_that("a chain has its transitions and its states' names", {
  withr::local_seed(1)
  transition <- rbind(a = c(0.5, 0.5, 0), b = c(0.1, 0.6, 0.3), c = c(1, 0, 0))
  chain <- sim_chain(30000L, transition, "c")
  expect_identical(chain[1:2], factor(c("c", "a"), c("a", "b", "c")))
  expect_close(as.vector(prop.table(table(chain[-30000L], chain[-1L]), 1L)), as.vector(transition),
               0.02)
})

test_that("bad systems are refused by name", {
  expect_refused(sim_ou(0), "`n`")
  expect_refused(sim_ou(5, theta = -1), "`theta`")
  expect_refused(sim_ou(2e9), "path needs", "memory")
  expect_refused(sim_langevin(5, 1, potential = "triple_well"), "`x0` must be 2 finite numbers")
  expect_refused(sim_langevin(5, gradient = identity), "needs `x0`")
  expect_refused(sim_langevin(5, 1, gradient = function(x) c(x, x)), "must return 1 number")
  expect_refused(sim_langevin(5, 1e3), "overflowed", "numerical")
  expect_refused(sim_logistic(5, 2), "`x0`")
  expect_refused(sim_chain(5, diag(2) / 2), "`transition`")
  expect_refused(sim_chain(5, x0 = "z"), "`x0`")
})
