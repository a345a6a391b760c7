#' Test whether two processes share one Markov kernel
#'
#' Tests whether the distribution of the next state given the present one is the same for two
#' series, or for a series and a simulator. Neither needs to be stationary, and they may start
#' anywhere. The states must be Markov: lay out a series that depends on more of its past as
#' [embed()] does. At a `lag` above 1, only pairs that do not overlap in time are used.
#'
#' The level is approximate; two random walks are rejected in about 8% of runs at the 5% level. If
#' the series' states do not overlap, the result is a message and no p-value. `vignette("methods")`
#' describes both forms.
#'
#' @param x,y A trajectory or a list of them, as in [kedmd()]. Give one of `y` and `simulator`.
#' @param simulator Function, or `NULL`. It takes a matrix of states, one a row, and returns a
#'   random successor of each, one `lag` later. States that hold factors or dates come as a vector
#'   or data frame.
#' @param lag Count: the observations between a state and its successor.
#' @param draws Count: the simulated successors of each state.
#' @inheritParams mmd_test
#' @return A list of class `c("kembed_test", "htest")`, with the p-value and `null` of [mmd_test()],
#'   and the numbers of pairs as `sizes`. Its [plot][plot.kembed_test()] shows at which states the
#'   kernels differ.
#' @references Mollenhauer, M. and Koltai, P. *Nonparametric approximation of conditional
#' expectation operators*.
#'
#' Shah, R. D. and Peters, J. (2020). The hardness of conditional independence testing and the
#' generalised covariance measure. *The Annals of Statistics*, 48, 1514-1538.
#' @seealso [operator_distance()]
#' @examples
#' transition_test(faithful$waiting[1:136], faithful$waiting[137:272])
#'
#' set.seed(1)
#' slow <- sim_ou(500, dt = 0.3)
#' transition_test(slow, sim_ou(500, dt = 0.3, theta = 3))
#' transition_test(slow, simulator = function(x) exp(-0.3) * x + rnorm(nrow(x), sd = 0.67))
#' @export
transition_test <- function(x, y = NULL, simulator = NULL, lag = 1, n_resamples = 999, draws = 10) {
  check_given(missing(x), "x")
  names <- c(short_label(substitute(x), "x"), short_label(substitute(y), "y"))
  if (is.null(y) == is.null(simulator)) abort("Give either {.arg y} or {.arg simulator}.")
  lag <- check_count(lag, "lag")
  plan <- list(resamples = check_resamples(n_resamples), dependent = FALSE)
  x <- even_trajectories(x, "x")
  y <- optional(even_trajectories, y, "y")
  first <- as_trajectories(x)
  check_no_identifiers(first, "x")
  plan$labels <- column_labels(first$columns, "state")
  if (is.null(y)) {
    pairs <- disjoint_pairs(first, lag, "x")
    name <- paste0(names[1L], " and the simulator", format_dropped(pairs$dropped))
    return(test_simulator(pairs, simulator, check_count(draws, "draws"), plan, data.name = name,
                          sizes = c(x = nrow(pairs$x$values))))
  }
  if (length(unique(signif(c(time_step(x, numeric()), time_step(y, numeric())), 10L))) > 1L) {
    abort("{.arg x} and {.arg y} have different time steps.")
  }
  pairs <- list(x = disjoint_pairs(first, lag, "x"),
                y = disjoint_pairs(as_trajectories(y, "y", first$columns), lag, "y"))
  side <- function(name) pool_samples(lapply(pairs, `[[`, name))
  sizes <- vapply(pairs, function(part) nrow(part$x$values), 0L)
  share <- max(vapply(pairs, function(part) autocorrelation_time(part$x), 0)) * mean(1 / sizes)
  plan$inflation <- 1 + min(10 * share^2, 0.8)
  test_conditional_groups(
    side("x"), side("y"), rep(1:2, sizes), plan,
    method = "Kernel test of Markov kernels (wild bootstrap)",
    alternative = "the transition distributions differ", sizes = sizes,
    data.name = paste0(names[1L], " and ", names[2L],
                       format_dropped(pairs$x$dropped + pairs$y$dropped))
  )
}

even_trajectories <- function(x, arg) {
  x <- timed_trajectories(x, arg = arg)$x
  if (!is.null(attr(Find(NROW, trajectory_list(x)), "timing")$grid$gaps)) {
    abort("{.arg {arg}} has irregular times, so it has no one Markov kernel.")
  }
  x
}

# The states `x` and successors `y` of the pairs that follow each other without overlapping.
disjoint_pairs <- function(series, lag, arg) {
  runs <- complete_runs(series)
  count <- function(runs) pmax(runs$lengths - 1L, 0L) %/% lag
  starts <- sequence(count(runs), from = runs$first, by = lag)
  check_enough_rows(length(starts), min_conditional_rows %/% 2L, arg, "pair")
  list(x = rows_of(series, starts), y = rows_of(series, starts + lag),
       dropped = sum(count(whole_trajectories(series))) - length(starts))
}

test_simulator <- function(pairs, simulator, draws, plan, ...) {
  check_that(is.function(simulator), simulator, "simulator", "a function")
  x <- pairs$x
  n <- nrow(x$values)
  check_memory(3 * n * ncol(x$values) * (draws + 1), "The simulated successors", "Lower `draws`")
  is_plain <- !any(is_factor_column(x$columns) | nzchar(x$columns$units))
  states <- if (is_plain) one_hot(x) else decode_sample(x)
  successors <- list(pairs$y)
  for (draw in seq_len(draws)) {
    result <- with_context(simulator(states), "`simulator` failed")
    successors[[draw + 1L]] <- conform_sample(result, successors[[draw]]$columns,
                                              "simulator(states)", extend = TRUE)
    rows <- nrow(successors[[draw + 1L]]$values)
    if (rows != n) abort("{.arg simulator} was given {n} states, and returned {rows}.")
  }
  outputs <- pool_samples(successors)
  features <- principal_features(kernel_for_type(outputs$columns), outputs, 32L)
  locate <- input_features(x)
  # For the observed successor and each simulated one, its features less the mean of the others'.
  terms <- function(rows) {
    each <- lapply(0:draws, function(draw) features(rows + draw * n))
    total <- Reduce(`+`, each)
    list(locate(rows), do.call(cbind, lapply(each, function(own) own - (total - own) / draws)))
  }
  products <- block_products(terms, sample.int(n), 64L)
  blocks <- ncol(products)
  dim(products) <- c(nrow(products) / (draws + 1L), (draws + 1L) * blocks)
  # Under the null, any of them could have been the observed one.
  observed <- 1L + (draws + 1L) * (seq_len(blocks) - 1L)
  others <- sample.int(draws + 1L, blocks * plan$resamples, replace = TRUE) - 1L
  choices <- observed + cbind(0L, matrix(others, blocks))
  where <- local_differences(x, plan$labels, locate, rowSums(products[, observed, drop = FALSE]),
                             products / sqrt(draws + 1))
  local_test(chosen_norms(products, choices), where, n, plan,
             method = "Kernel test of a Markov kernel against a simulator",
             alternative = "the transition distributions differ", ...)
}
