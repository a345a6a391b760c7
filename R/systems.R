#' Example dynamical systems
#'
#' Simulators of systems whose transition operators are well understood. They draw from R's
#' generator, so [set.seed()] makes them repeatable.
#'
#' `sim_ou()` draws the Ornstein-Uhlenbeck process \eqn{dX = -\theta X dt + \sigma dW} exactly. At
#' a lag \eqn{\tau} its eigenvalues are \eqn{\exp(-j \theta \tau)}, and its eigenfunctions are
#' Hermite polynomials.
#'
#' `sim_langevin()` integrates \eqn{dX = -\nabla V(X) dt + \sigma dW} by Heun's method, with
#' * `"double_well"`: \eqn{V = 3 (x^2 - 1)^2};
#' * `"prinz"`: \eqn{V = 4 (x^8 + 0.8 e^{-80 x^2} + 0.2 e^{-80 (x - 0.5)^2} +
#'   0.5 e^{-40 (x + 0.5)^2})}, which has four wells, and at the default `sigma` the relaxation
#'   rates 1.199, 7.889 and 15.36;
#' * `"triple_well"`: \eqn{V = 3 e^{-x^2 - (y - 1/3)^2} - 3 e^{-x^2 - (y - 5/3)^2} -
#'   5 e^{-(x - 1)^2 - y^2} - 5 e^{-(x + 1)^2 - y^2} + 0.2 x^4 + 0.2 (y - 1/3)^4}, which has two
#'   deep wells and a shallow one.
#'
#' `sim_logistic()` iterates \eqn{x' = (4 x (1 - x) + e) \bmod 1}, where the noise has a density
#' proportional to \eqn{\cos(\pi e)^{power}} on \eqn{[-1/2, 1/2]}. At the default `power` its
#' leading eigenvalues are 1 and \eqn{-0.1933 \pm 0.1909 i}.
#'
#' `sim_lorenz()` integrates the Lorenz-63 equations by Runge-Kutta steps of at most 0.01.
#' `sim_chain()` draws a finite Markov chain.
#'
#' @param n Count: the number of observations, the first of which is `x0`.
#' @param x0 Numeric, or for a chain a state's name or position: where to start. `NULL` starts at
#'   random, from the stationary distribution or after a burn-in. For `sim_ou()` and a `gradient`,
#'   its length sets the number of columns.
#' @param dt Positive number: the time between observations.
#' @param theta Positive numeric: the rate of return to zero, one for all columns or one for each.
#' @param sigma Non-negative number: the size of the noise, or in `sim_lorenz()` the Prandtl number.
#' @param potential String: one of the potentials below.
#' @param gradient Function, or `NULL`: it takes a point and returns \eqn{\nabla V} there, in place
#'   of `potential`. It needs `x0`.
#' @param substeps Count, or `NULL`: the integrator's steps between observations. `NULL` keeps a
#'   step within 0.00025 for `"prinz"` and 0.002 otherwise.
#' @param power Non-negative number: the larger, the smaller the noise. `Inf` gives none.
#' @param rho,beta Positive numbers: the other two parameters of the Lorenz equations.
#' @param transition Square numeric matrix whose rows sum to 1, or `NULL` for three sticky states.
#'   Its row names name the states.
#' @return A `ts` that starts at time 0, with one column for each coordinate; from `sim_chain()`, a
#'   factor.
#' @references Lorenz, E. N. (1963). Deterministic nonperiodic flow. *Journal of the Atmospheric
#' Sciences*, 20, 130-141.
#'
#' Prinz, J.-H. and others (2011). Markov models of molecular kinetics: generation and validation.
#' *The Journal of Chemical Physics*, 134, 174105.
#' @examples
#' set.seed(1)
#' plot(sim_langevin(5000, potential = "prinz"))
#' eigenvalues(kedmd(sim_ou(5000, dt = 0.5)), 3) # near exp(-0.5 * 0:2)
#' table(sim_chain(1000))
#' @name systems
NULL

#' @rdname systems
#' @export
sim_ou <- function(n, x0 = NULL, dt = 0.1, theta = 1, sigma = sqrt(2)) {
  dt <- check_positive(dt, "dt")
  count <- max(length(x0), length(theta))
  check_that(is.numeric(theta) && length(theta) %in% c(1L, count) && length(theta) > 0L &&
               all(is.finite(theta) & theta > 0), theta, "theta",
             "one positive number, or one for each column")
  theta <- rep_len(theta, count)
  spread <- check_non_negative(sigma, "sigma") / sqrt(2 * theta)
  n <- check_path_length(n, count)
  x0 <- optional(check_start, x0, count) %||% stats::rnorm(count, sd = spread)
  columns <- vapply(seq_len(count), function(j) {
    noise <- stats::rnorm(n - 1L, sd = spread[j] * sqrt(-expm1(-2 * theta[j] * dt)))
    as.vector(stats::filter(c(x0[j], noise), exp(-theta[j] * dt), "recursive"))
  }, numeric(n))
  as_path(matrix(columns, n), dt)
}

#' @rdname systems
#' @export
sim_langevin <- function(n, x0 = NULL, dt = 0.01,
                         potential = c("double_well", "prinz", "triple_well"), gradient = NULL,
                         sigma = sqrt(2), substeps = NULL) {
  if (!is.null(gradient) && (!missing(potential) || is.null(x0))) {
    abort("{.arg gradient} needs {.arg x0}, and takes the place of {.arg potential}.")
  }
  potential <- check_choice(potential, "potential", names(well_bottoms))
  bottom <- if (is.null(gradient)) well_bottoms[[potential]] else x0
  n <- check_path_length(n, length(bottom))
  longest_step <- if (potential == "prinz") 2.5e-4 else 2e-3
  system <- list(potential = optional(checked_gradient, gradient) %||% potential,
                 sigma = check_non_negative(sigma, "sigma"))
  run <- function(start, n, dt, substeps = NULL) {
    time <- time_grid(dt, longest_step, substeps)
    check_finite_path(.Call(C_diffusion, c(system, time), start, n, draw_seed()))
  }
  x0 <- optional(check_start, x0, length(bottom)) %||% run(bottom, 2L, 20)[2L, ]
  as_path(run(x0, n, dt, substeps), dt)
}

well_bottoms <- list(double_well = -1, prinz = -0.75, triple_well = c(-1, 0))

checked_gradient <- function(gradient) {
  check_that(is.function(gradient), gradient, "gradient", "a function")
  function(x) {
    slope <- gradient(x)
    if (!is.numeric(slope) || length(slope) != length(x)) {
      abort("{.arg gradient} must return {length(x)} number{?s}, not {describe(slope)}.")
    }
    as.double(slope)
  }
}

#' @rdname systems
#' @export
sim_logistic <- function(n, x0 = NULL, power = 20) {
  n <- check_path_length(n, 1L)
  if (!identical(power, Inf)) power <- check_non_negative(power, "power")
  run <- function(start, n) {
    # The sine of pi times the noise has a symmetric beta distribution.
    sines <- 2 * stats::rbeta(n - 1L, (power + 1) / 2, (power + 1) / 2) - 1
    .Call(C_logistic, start, asin(sines) / pi)
  }
  check_that(is.null(x0) || (is_number(x0) && x0 >= 0 && x0 <= 1), x0, "x0", "a number from 0 to 1")
  as_path(run(x0 %||% run(stats::runif(1L), 100L)[100L], n), 1)
}

#' @rdname systems
#' @export
sim_lorenz <- function(n, x0 = NULL, dt = 0.01, sigma = 10, rho = 28, beta = 8 / 3) {
  n <- check_path_length(n, 3L)
  system <- list(sigma = check_non_negative(sigma, "sigma"), rho = check_positive(rho, "rho"),
                 beta = check_positive(beta, "beta"))
  run <- function(start, n, dt) {
    check_finite_path(.Call(C_lorenz, c(system, time_grid(dt, 0.01)), start, n))
  }
  x0 <- optional(check_start, x0, 3L) %||% run(stats::rnorm(3L, sd = 5), 2L, 50)[2L, ]
  as_path(run(x0, n, dt), dt)
}

#' @rdname systems
#' @export
sim_chain <- function(n, transition = NULL, x0 = NULL) {
  n <- check_path_length(n, 1L)
  transition <- transition %||% (diag(0.85, 3L) + 0.05)
  is_square <- is_numeric_table(transition) && nrow(transition) == ncol(transition)
  check_that(is_square && length(transition) > 0L && all(transition >= 0) &&
               all(abs(rowSums(transition) - 1) < 1e-6), transition, "transition",
             "a square matrix of probabilities whose rows sum to 1")
  transition <- transition / rowSums(transition)
  count <- nrow(transition)
  states <- rownames(transition) %||% colnames(transition) %||% as.character(seq_len(count))
  if (is.null(x0)) {
    # Discounting slightly gives the long-run shares of any chain, be it periodic or reducible.
    shares <- solve(diag(1 + 1e-9, count) - t(transition), rep(1, count))
    x0 <- sample.int(count, 1L, prob = pmax(shares, 0))
  }
  start <- pick_columns(as.vector(x0), states, "x0", 1L)
  cuts <- crossprod(upper.tri(transition), t(transition))[-1L, , drop = FALSE]
  factor(.Call(C_chain, cuts, start, stats::runif(n - 1L)), seq_len(count), states)
}

check_path_length <- function(n, columns) {
  check_given(missing(n), "n")
  check_memory(2 * check_count(n, "n") * columns, "The path", "Lower `n`")
  as.integer(n)
}

check_start <- function(x0, count) {
  check_that(is.numeric(x0) && count > 0L && length(x0) == count && all(is.finite(x0)), x0, "x0",
             cli::pluralize("{count} finite number{?s}"))
  as.double(x0)
}

time_grid <- function(dt, longest_step, substeps = NULL) {
  dt <- check_positive(dt, "dt")
  list(dt = dt,
       substeps = check_count(substeps %||% max(ceiling(dt / longest_step - 1e-9), 1), "substeps"))
}

check_finite_path <- function(path) {
  if (is.null(path)) {
    abort("The path overflowed. Start nearer the origin, or integrate in shorter steps.",
          kind = "numerical")
  }
  path
}

as_path <- function(values, dt) {
  count <- NCOL(values)
  names <- if (count <= 3L) c("x", "y", "z")[seq_len(count)] else paste0("x", seq_len(count))
  stats::ts(if (count == 1L) as.vector(values) else values, start = 0, deltat = dt, names = names)
}
