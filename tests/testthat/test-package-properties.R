# Each property is tried on many random problems, and each problem has a seed of its own.

for_seeds <- function(count, check) {
  for (seed in seq_len(count)) withr::with_seed(seed, check())
}

pick <- function(choices) choices[[sample.int(length(choices), 1L)]]

# Sizes at and around the edges of vectors, panels, tiles and strips.
edge_sizes <- c(3:5, 7:9, 15:17, 31:33, 63:65, 95:97, 127:129)

random_table <- function(n, columns = sample.int(8L, 1L)) {
  draw <- function(j) pick(list(rnorm, rexp, runif, function(n) round(3 * rnorm(n))))(n)
  list2DF(stats::setNames(lapply(seq_len(columns), draw), letters[seq_len(columns)]))
}

random_kernel <- function(depth = 2L) {
  if (depth > 0L && runif(1L) < 0.4) {
    return(pick(list(`+`, `*`))(runif(1L) * random_kernel(depth - 1L), random_kernel(depth - 1L)))
  }
  width <- exp(rnorm(1L, 0.5, 0.5))
  pick(list(
    kernel_gaussian(width), kernel_laplace(width), kernel_laplace(width, "manhattan"),
    kernel_matern(width), kernel_matern(width, 2.5), kernel_imq(width), kernel_periodic(3, width),
    kernel_linear(), kernel_polynomial(2), kernel_delta(), kernel_energy()
  ))
}

random_response <- function(x) sin(2 * x$a) + x[[ncol(x)]] / 2 + rnorm(nrow(x)) / 3

random_settings <- function() {
  list(lambda = 10^runif(1L, -4, -1), center = runif(1L) < 0.5,
       regularizer = pick(c("tikhonov", "iterated", "cutoff")))
}

test_that("Gram matrices are symmetric and positive semidefinite", {
  for_seeds(60L, function() {
    entries <- gram(random_table(pick(edge_sizes)), kernel = random_kernel())
    expect_identical(entries, t(entries))
    expect_gte(min(eigen(entries, TRUE, TRUE)$values), -1e-12 * sum(diag(entries)))
  })
})

test_that("every vector path and thread count agrees, at every entry point and edge", {
  for_seeds(16L, function() {
    x <- random_table(pick(edge_sizes[edge_sizes > 14L]))
    kernel <- random_kernel(1L)
    at_each(kernel_points[names(kernel_points) != "cme(kernel_y)"], function(entry) {
      expected <- entry(x, kernel)
      on_each_path(function() {
        expect_close(entry(x, kernel), expected, 1e-7 * max(abs(expected), 1))
      })
    })
  })
  withr::local_seed(1)
  x <- random_table(12001L, 7L)
  y <- random_response(x)
  control <- fit_control(max_pivots = 330)
  results <- function() {
    fit <- cme(x, y, kernel_matern(3), lambda = 1e-4, control = control)
    list(predict(fit, x, "quantile"), eigenvalues(one_step(x, control = control), 3),
         evidence(mmd_test(x[1:700, ], x[701:1501, ])), evidence(hsic_test(x[1:600, ], y[1:600])))
  }
  expect_identical(with_threads(2L, results()), with_threads(1L, results()))
})

test_that("default fits do not depend on the order, units or origins of columns", {
  for_seeds(8L, function() {
    x <- random_table(pick(c(40L, 150L, 400L)), sample(2:4, 1L))
    y <- random_response(x)
    moved <- list2DF(lapply(x,
                            function(column) 10^runif(1L, -4, 4) * (column + rnorm(1L, sd = 50))))
    moved <- moved[sample(names(x))]
    answers <- function(x) {
      fit <- cme(x, y)
      c(predict(fit), predict(fit, type = "quantile"), Mod(eigenvalues(kedmd(x), 3)))
    }
    expect_close(answers(moved), answers(x), 1e-6)
  })
})

test_that("row order changes nothing on the dense solver", {
  for_seeds(8L, function() {
    x <- random_table(pick(c(30L, 200L, 700L)), sample(3L, 1L))
    y <- random_response(x)
    answers <- function(rows) {
      fit <- cme(x[rows, , drop = FALSE], y[rows])
      c(predict(fit, x), predict(fit, x, "quantile"))
    }
    expect_close(answers(sample(nrow(x))), answers(seq_len(nrow(x))), 1e-6)
  })
})

test_that("row order moves the held-out loss by under 1% where rows are sampled or the rank capped",
          {
  for_seeds(2L, function() {
    x <- random_table(17000L, 3L)
    y <- random_response(x)
    held_out <- 12001:17000
    levels <- 1:9 / 10
    loss <- function(rows) {
      fit <- cme(x[rows, ], y[rows], control = fit_control(max_pivots = 120))
      quantiles <- suppressWarnings(predict(fit, x[held_out, ], "quantile", levels))
      mean(pinball_losses(y[held_out], quantiles, levels))
    }
    expect_close(loss(order(x$a[1:12000])) / loss(1:12000), 1, 0.01)
  })
})

test_that("at given parameters, whole weights are repeated rows", {
  for_seeds(25L, function() {
    x <- random_table(pick(edge_sizes[edge_sizes > 6L]), sample(3L, 1L))
    y <- list2DF(lapply(x, function(column) rev(column) + rnorm(nrow(x))))
    counts <- rpois(nrow(x), 1.5) + (seq_len(nrow(x)) < 4L)
    settings <- random_settings()
    kernel <- random_kernel(0L)
    answers <- function(rows, weights) {
      pairs <- list(x[rows, , drop = FALSE], y[rows, , drop = FALSE], weights = weights)
      fit <- do.call(cme, c(pairs, settings, list(kernel_x = kernel)))
      dynamics <- do.call(kedmd, c(pairs, settings, list(kernel = kernel)))
      used <- x[counts > 0, , drop = FALSE]
      c(predict(fit, used), Mod(eigenvalues(dynamics, 2)),
        predict(kme(pairs[[1L]], kernel, weights), x))
    }
    expected <- answers(rep(seq_len(nrow(x)), counts), NULL)
    expect_close(answers(seq_len(nrow(x)), counts), expected, 1e-7 * max(abs(expected)))
  })
})

test_that("the dense and the low-rank solver agree", {
  for_seeds(25L, function() {
    x <- random_table(pick(edge_sizes), sample(3L, 1L))
    y <- random_response(x)
    settings <- random_settings()
    kernel <- random_kernel(1L)
    answers <- lapply(solvers, function(control) {
      fit <- do.call(cme, c(list(x, y, kernel, control = control), settings))
      dynamics <- do.call(kedmd, c(list(x, kernel = kernel, control = control), settings))
      # A centred fit's first eigenvalue is 1 whatever the solver does.
      c(fitted(fit), Mod(eigenvalues(dynamics, 3)), expected_value(dynamics, sin, n.ahead = 3))
    })
    expect_close(answers$low_rank, answers$dense, 1e-6)
  })
})
