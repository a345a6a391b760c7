# A job has `data()`, `ours(data)`, `peers` written in R, `python` peers from peers.py, and a
# `target`: the least acceptable ratio of the fastest peer's time to ours. A peer may instead return
# the function to time, so that its set-up is not counted. `slow` names the BLAS or peers that take
# minutes, which run only with --slow.

normal_matrix <- function(rows, cols) {
  matrix(stats::rnorm(rows * cols), rows, cols)
}

# The quickest way in plain R: one matrix product and one exp().
plain_gram <- function(x, y, bandwidth) {
  x <- x / bandwidth
  y <- y / bandwidth
  exp(tcrossprod(cbind(x, -rowSums(x^2) / 2, 1), cbind(y, 1, -rowSums(y^2) / 2)))
}

# With many columns the symmetric product, at half of the multiplications, wins.
plain_symmetric_gram <- function(x, bandwidth) {
  x <- x / bandwidth
  half_norms <- rowSums(x^2) / 2
  exp(tcrossprod(x) - half_norms - rep(half_norms, each = nrow(x)))
}

# Blocks on and below the diagonal only.
plain_mmd2 <- function(x, y, bandwidth) {
  blocks <- function(z) {
    lapply(split(seq_len(nrow(z)), (seq_len(nrow(z)) - 1L) %/% 500L), function(rows) z[rows, ])
  }
  total <- function(a, b) sum(plain_gram(a, b, bandwidth))
  within <- function(z) {
    parts <- blocks(z)
    sums <- 0
    for (i in seq_along(parts)) {
      for (j in seq_len(i)) sums <- sums + (2 - (i == j)) * total(parts[[i]], parts[[j]])
    }
    (sums - nrow(z)) / (nrow(z) * (nrow(z) - 1))
  }
  between <- 0
  y_blocks <- blocks(y)
  for (a in blocks(x)) for (b in y_blocks) between <- between + total(a, b)
  within(x) + within(y) - 2 * between / (nrow(x) * nrow(y))
}

# Standardised Lorenz-63 in steps of 0.01.
lorenz <- function(n) {
  matrix(scale(kembed::sim_lorenz(n)), n)
}

gram_job <- function(cols, target) {
  list(
    title = sprintf("gram(), n = 8,000, %d columns", cols),
    data = function() normal_matrix(8000L, cols),
    ours = function(x) kembed::gram(x, kernel = kembed::kernel_gaussian(sqrt(cols))),
    peers = list(`plain R` = function(x) {
      if (cols < 500L) plain_gram(x, x, sqrt(cols)) else plain_symmetric_gram(x, sqrt(cols))
    }),
    python = c(`scikit-learn` = "sklearn_gram"),
    target = target
  )
}

cme_job <- function(solver) {
  inputs <- function(data) data[, 1:10]
  list(
    title = sprintf("cme(), %s, n = 8,000, 10 columns", solver),
    data = function() {
      x <- normal_matrix(8000L, 10L)
      cbind(x, sin(x[, 1L]) + stats::rnorm(8000L))
    },
    ours = function(data) {
      kembed::cme(inputs(data), data[, 11L], kembed::kernel_gaussian(sqrt(10)), lambda = 1e-4,
                  control = kembed::fit_control(solver))
    },
    peers = list(`chol() alone` = structure(function(data) {
      ridged <- plain_gram(inputs(data), inputs(data), sqrt(10)) + diag(0.8, 8000L)
      function() chol(ridged)
    }, prepares = TRUE)),
    python = if (solver == "dense") c(`scikit-learn` = "sklearn_ridge"),
    target = 1 / 1.25,
    slow = "reference"
  )
}

lorenz_fit <- function(states) {
  kembed::kedmd(states, kernel = kembed::kernel_gaussian(sqrt(1.5)), lambda = 1e-6)
}

# Against the dense dual form in plain R, with the leading eigenvalues by subspace iteration: a full
# eigendecomposition of 5,000 rows takes minutes.
lorenz_error <- function(states) {
  n <- nrow(states) - 1L
  gram <- plain_gram(states, states, sqrt(1.5))
  upper <- chol(gram[-(n + 1L), -(n + 1L)] + diag(n * 1e-6, n))
  solve_ridged <- function(b) backsolve(upper, backsolve(upper, b, transpose = TRUE))
  ones <- solve_ridged(rep(1, n))
  forward <- gram[-1L, -(n + 1L)]
  transition <- function(v) {
    intercept <- crossprod(ones, v) / sum(ones)
    forward %*% (solve_ridged(v) - ones %*% intercept) + rep(intercept, each = n)
  }
  subspace <- normal_matrix(n, 400L)
  for (i in 1:3) subspace <- qr.Q(qr(transition(subspace), LAPACK = TRUE))
  dense <- eigen(crossprod(subspace, transition(subspace)), only.values = TRUE)$values
  sprintf("ten leading eigenvalues within %.1e of dense",
          max(Mod(kembed::eigenvalues(lorenz_fit(states), 10) - dense[1:10])))
}

# A peer from a package that may not be installed.
if_installed <- function(package, peers) {
  if (nzchar(system.file(package = package))) peers
}

permutation_job <- function(n) {
  list(
    title = sprintf("mmd_test(), %s + %1$s, 10 columns, 999 permutations",
                    format(n, big.mark = ",")),
    data = function() list(x = normal_matrix(n, 10L), y = normal_matrix(n, 10L)),
    ours = function(data) kembed::mmd_test(data$x, data$y, kembed::kernel_gaussian(3)),
    peers = c(
      list(`plain R` = function(data) {
        pooled <- rbind(data$x, data$y)
        signs <- replicate(999L, sample(rep(c(-1, 1), n)))
        colSums(signs * (plain_gram(pooled, pooled, 3) %*% signs))
      }, `K %*% signs alone` = structure(function(data) {
        pooled <- rbind(data$x, data$y)
        gram <- plain_gram(pooled, pooled, 3)
        signs <- matrix(sign(stats::rnorm(1998L * n)), 2L * n)
        function() gram %*% signs
      }, prepares = TRUE)),
      if (n <= 1000L) slow_permutation_peers(n, 999L)
    ),
    target = 3,
    slow = if (n > 1000L) "reference"
  )
}

slow_permutation_peers <- function(n, resamples) {
  c(if_installed("energy", list(energy = function(data) {
    energy::eqdist.etest(rbind(data$x, data$y), c(n, n), R = resamples)
  })), if_installed("eummd", list(eummd = function(data) {
    eummd::mmd(data$x, data$y, beta = 1 / 18, kernel = "Gaussian", numperm = resamples)
  })))
}

jobs <- list(
  gram_3 = gram_job(3L, 5),
  gram_50 = gram_job(50L, 2.5),
  gram_1000 = gram_job(1000L, 1),
  mmd2 = list(
    title = "mmd2(), 10,000 + 10,000, 10 columns",
    data = function() list(x = normal_matrix(10000L, 10L), y = normal_matrix(10000L, 10L) + 0.1),
    ours = function(data) kembed::mmd2(data$x, data$y, kembed::kernel_gaussian(3)),
    peers = list(`blocked plain R` = function(data) plain_mmd2(data$x, data$y, 3)),
    check = function(data) {
      ours <- kembed::mmd2(data$x, data$y, kembed::kernel_gaussian(3))
      sprintf("within %.1e of plain R", abs(ours - plain_mmd2(data$x, data$y, 3)))
    },
    target = 10
  ),
  cme_dense = cme_job("dense"),
  cme_auto = cme_job("auto"),
  kedmd = list(
    title = "kedmd(), Lorenz-63, n = 5,000",
    data = function() lorenz(5000L),
    ours = lorenz_fit,
    python = c(`kooplearn, rank 25` = "kooplearn_exact", deeptime = "deeptime_edmd"),
    check = lorenz_error,
    target = 5,
    slow = "deeptime"
  ),
  mmd_test_1000 = permutation_job(1000L),
  mmd_test_5000 = permutation_job(5000L),
  # At 999 permutations these two take many minutes.
  mmd_test_peers = utils::modifyList(permutation_job(5000L)[c("data", "ours")], list(
    title = "mmd_test(), 5,000 + 5,000: 999 permutations against the peers' 19",
    peers = slow_permutation_peers(5000L, 19L), target = 100 * 19 / 999
  )),
  mmd_test_line = list(
    title = "mmd_test(), Laplace kernel on a line, 100,000 + 100,000, 199 permutations",
    data = function() list(x = stats::rnorm(1e5), y = stats::rnorm(1e5)),
    ours = function(data) kembed::mmd_test(data$x, data$y, kembed::kernel_laplace(1), 199L),
    peers = if_installed("eummd", list(eummd = function(data) {
      eummd::eummd(data$x, data$y, beta = 1, numperm = 199L)
    })),
    target = 2
  ),
  mmd_test_million = list(
    title = "default mmd_test(), 1,000,000 + 1,000,000, 5 columns",
    data = function() list(x = normal_matrix(1e6, 5L), y = normal_matrix(1e6, 5L)),
    ours = function(data) kembed::mmd_test(data$x, data$y),
    peers = list(`gram(), 8,000 x 50` = structure(function(data) {
      x <- normal_matrix(8000L, 50L)
      function() kembed::gram(x, kernel = kembed::kernel_gaussian(7))
    }, prepares = TRUE)),
    target = 1 / 20
  ),
  hsic_test = list(
    title = "hsic_test(), n = 1,000, 999 permutations",
    data = function() list(x = normal_matrix(1000L, 3L), y = normal_matrix(1000L, 3L)),
    ours = function(data) kembed::hsic_test(data$x, data$y),
    peers = if_installed("dHSIC",
                         list(dHSIC = function(data) dHSIC::dhsic.test(data$x, data$y, B = 999L))),
    target = 50
  ),
  # The last 2,000 states are held out.
  kedmd_large = list(
    title = "kedmd(), Lorenz-63, n = 200,000",
    data = function() lorenz(202000L),
    ours = structure(function(states) {
      training <- states[1:200000, ]
      function() lorenz_fit(training)
    }, prepares = TRUE),
    python = c(`Nystrom, rank 25` = "kooplearn_nystrom",
               `Nystrom, rank 300` = "kooplearn_nystrom_full"),
    check = function(states) {
      regression <- kembed::as_cme(lorenz_fit(states[1:200000, ]))
      sprintf("our held-out risk %.1e",
              kembed::risk(regression, states[200001:201999, ], states[200002:202000, ]))
    },
    target = 2
  )
)

# Whole calls on 100 rows at given parameters, so an upper bound on the overhead.
small_calls <- function() {
  x <- normal_matrix(100L, 3L)
  y <- x[, 1L] + stats::rnorm(100L)
  frame <- data.frame(x, y)
  kernel <- kembed::kernel_gaussian(1)
  fit <- kembed::cme(y ~ ., frame, kernel_x = kernel, lambda = 1e-3)
  gram <- plain_gram(x, x, 1)
  transition <- solve(gram[-100L, -100L] + diag(0.099, 99L), gram[-100L, -1L])
  list(
    `gram()` = function() kembed::gram(x, kernel = kernel),
    `gram_product()` = function() kembed::gram_product(x, v = y, kernel = kernel),
    `gram_factor()` = function() kembed::gram_factor(x, kernel),
    `kme()` = function() kembed::kme(x, kernel),
    `mmd2()` = function() kembed::mmd2(frame, frame, kernel),
    `cme(x, y)` = function() kembed::cme(x, y, kernel, lambda = 1e-3),
    `cme(formula)` = function() kembed::cme(y ~ ., frame, kernel_x = kernel, lambda = 1e-3),
    `predict()` = function() stats::predict(fit, frame),
    `kedmd(), 1 column` = function() kembed::kedmd(y, kernel = kernel, lambda = 1e-3),
    `kedmd(), 3 columns` = function() kembed::kedmd(x, kernel = kernel, lambda = 1e-3),
    `  its two eigenproblems` = function() list(eigen(gram, TRUE), eigen(transition, FALSE))
  )
}
