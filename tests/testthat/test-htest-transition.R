test_that("slow chains from far starts hold the level", {
  withr::local_seed(1)
  p_values <- replicate(120L, suppressMessages(
    transition_test(sim_ou(200L, -2.5, dt = 0.05), sim_ou(200L, 2.5, dt = 0.05),
                    n_resamples = 99)$p.value
  ))
  expect_close(sum(p_values <= 0.1, na.rm = TRUE), 12L, 10L)
})

test_that("one stationary distribution under two kernels is told apart", {
  withr::local_seed(1)
  expect_identical(transition_test(ar_series(500L, 0.2), ar_series(500L, 0.8),
                                   n_resamples = 99)$p.value, 0.01)
  sticky <- sim_chain(300L)
  expect_identical(transition_test(sticky, sample(as.character(sticky)), n_resamples = 99)$p.value,
                   0.01)
})

test_that("pairs do not overlap, and stay within trajectories and between gaps", {
  pairs <- disjoint_pairs(as_trajectories(list(c(1:8, NA, 10:12), 21:25, 30)), 2L, "x")
  expect_equal(as.vector(pairs$x$values), c(1, 3, 5, 10, 21, 23))
  expect_equal(pairs$y$values, pairs$x$values + 2)
  withr::local_seed(1)
  test <- transition_test(replace(sim_ou(101L), 50L, NA), list(sim_ou(51L), sim_ou(51L)), lag = 5)
  expect_identical(test$sizes, c(x = 19L, y = 20L))
  expect_match(test$data.name, "1 dropped")
})

test_that("a right simulator passes, and a wrong one fails", {
  withr::local_seed(1)
  p_value <- function(slope) {
    transition_test(ar_series(150L, 0.6), simulator = function(x) {
      slope * x + rnorm(nrow(x), sd = 0.8)
    }, n_resamples = 99)$p.value
  }
  expect_close(sum(replicate(120L, p_value(0.6)) <= 0.1), 12L, 10L)
  expect_identical(p_value(0), 0.01)
  forget <- function(states) sample(levels(states), length(states), replace = TRUE)
  expect_identical(transition_test(sim_chain(200L), simulator = forget, n_resamples = 99)$p.value,
                   0.01)
  expect_identical(transition_test(0.5^(0:20), simulator = function(x) x / 2)$p.value, 1)
})

test_that("bad input is refused by name", {
  expect_refused(transition_test(1:20), "either `y` or `simulator`")
  expect_refused(transition_test(nottem, lynx), "different time steps")
  expect_refused(transition_test(1:20, 1:3), "`y` has 2 usable pairs")
  expect_refused(transition_test(1:20, simulator = function(x) x[-1L]),
                 "given 19 states, and returned 18")
  expect_refused(transition_test(1:20, simulator = function(x) stop("no")),
                 "`simulator` failed: no")
})

test_that("resamples are those of cme_test() on the pairs, inflated for autocorrelation", {
  widening <- function(x, y) {
    pairs <- function(z, group) data.frame(from = z[-length(z)], to = z[-1L], group)
    both <- rbind(pairs(x, 1L), pairs(y, 2L))
    ratios <- withr::with_seed(2, transition_test(x, y, n_resamples = 19))$null /
      withr::with_seed(2, cme_test(to ~ from, both, group, 19, dependent = FALSE))$null
    median(ratios)
  }
  withr::local_seed(1)
  # Independent rows now and then seem to have a memory.
  expect_close(median(replicate(5L, widening(rnorm(300L), rnorm(300L)))), 1, 0.01)
  slow <- ar_series(3001L, 0.95)
  # mmd_test() shows the estimated memory, to a few per cent: its blocks are four times as long.
  blocks <- mmd_test(ts(slow[-3001L]), ts(slow[-3001L]), kernel_linear(), 1)
  share <- blocks$parameter[["block length"]] / 4 * mean(1 / c(3000, 100))
  expect_close((widening(slow, rnorm(101L)) - 1) / (10 * share^2), 1, 0.15)
  expect_close(widening(ar_series(3001L, 0.99), rnorm(41L)), 1.8, 1e-6)
})
