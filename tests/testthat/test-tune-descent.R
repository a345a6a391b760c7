# The risk of one block, and its slopes in the log ridge and in the log bandwidth.
block_risk <- function(x, targets, weights, center, lasts = integer()) {
  term <- list(targets = targets, ridge = rep(1, length(x)), weights = weights, center = center,
               lasts = lasts, group = 1L, share = 0.5, floor = 0)
  program <- compile_kernel(kernel_gaussian(1), as_sample(x, "x")$columns)
  score <- .Call(C_block_risks, program, list(list(x = x, terms = list(term, term))), 0.3,
                 block_scratch(length(x), 1L), FALSE)
  exp(drop(score$value)) * c(1, score$ridges, -score$kernel)
}

test_that("the gradient is that of the objective, in every part of every space", {
  withr::local_seed(1)
  data <- data.frame(a = rnorm(90L), f = sample(c("u", "v", "w"), 90L, TRUE), b = rexp(90L),
                     c = sample(6L, 90L, TRUE), normal_matrix(90L, 3L))
  y <- as_sample(sin(data$a + data$b) + rnorm(90L, sd = 0.3), "y")
  weights <- as_weights(runif(90L), 90L)
  check <- function(columns, settings, make_space) {
    x <- as_sample(data[columns], "x")
    problem <- cme_problem(list(x = x, y = y, weights = weights), settings)
    objective <- block_objective(x, list(1:70, 71:90), problem$targets(), problem$rows(), settings)
    space <- make_space(x)
    sds <- c(list(ridge = c(1, 1)), space$sds)
    owner <- factor(rep(names(sds), lengths(sds)), names(sds))
    at <- rnorm(length(owner), sd = 0.3)
    at[owner == "map"][3:4] <- 0 # The factor's loadings.
    point <- function(parameters) descent_point(space, objective, split(parameters, owner))
    slopes <- vapply(seq_along(at), function(j) {
      value <- function(step) point(replace(at, j, at[j] + step))$value
      (value(1e-5) - value(-1e-5)) / 2e-5
    }, 0)
    on_each_path(function() expect_close(unname(point(at)$gradient), slopes, 1e-5))
  }
  requested <- list(
    kernel_matern(nu = 2.5), kernel_laplace(), kernel_laplace(distance = "manhattan"),
    kernel_periodic(3, columns = "a") * kernel_imq(columns = 3:2) + 0.5 * kernel_linear("b") +
      kernel_custom(tcrossprod, "a") * kernel_gaussian(columns = "b")
  )
  for (settings in list(cme_settings(), cme_settings(lambda = 0.01, center = FALSE))) {
    for (kernel in requested) {
      check(1:3, settings, function(x) {
        bandwidth_space(resolve_on(kernel, x), free_leaves(kernel), x, 90)
      })
    }
  }
  # From six numbers on, distances are taken by norms.
  for (columns in list(1:3, 1:7)) {
    check(columns, cme_settings(), function(x) {
      space <- geometry_space(kernel_matern(), x, 90)
      space$sds$map <- rep(1, 2L * length(columns))
      space
    })
  }
})

test_that("risks and slopes are those of the plain formula at every block size and path", {
  withr::local_seed(1)
  plain_risk <- function(x, targets, bandwidth, ridge) {
    precision <- solve(exp(-as.matrix(dist(x / bandwidth))^2 / 2) + diag(ridge, length(x)))
    sum((precision %*% targets / diag(precision))^2)
  }
  slope <- function(f) (f(exp(1e-5)) - f(exp(-1e-5))) / 2e-5
  for (n in c(8L, 13L, 16L, 17L, 33L, 64L, 65L, 130L)) {
    x <- rnorm(n)
    targets <- matrix(rnorm(40L * n), n)
    expected <- c(plain_risk(x, targets, 1, 0.3),
                  slope(function(by) plain_risk(x, targets, 1, 0.3 * by)),
                  slope(function(by) plain_risk(x, targets, by, 0.3)))
    on_each_path(function() {
      expect_close(block_risk(x, targets, rep(1, n), FALSE) / expected[1L], expected / expected[1L],
                   1e-8)
    })
  }
})

test_that("the risk is that of refitting without each row or cluster, and has those slopes", {
  withr::local_seed(1)
  for (sizes in list(rep(1L, 40L), c(1L, 3L, 8L), c(70L, 1L, 17L, 42L))) {
    cluster <- rep(seq_along(sizes), sizes)
    n <- length(cluster)
    x <- rnorm(n)
    targets <- normal_matrix(n, 3L)
    weights <- runif(n)
    plain_risk <- function(bandwidth, ridge) {
      k <- plain_gaussian(x / bandwidth)
      sum(vapply(split(seq_len(n), cluster), function(out) {
        own <- plain_weights(k[-out, -out], k[-out, out], ridge / (n - length(out)), TRUE)
        sum(weights[out] * (targets[out, ] - own %*% targets[-out, ])^2)
      }, 0))
    }
    slope <- function(f) (f(exp(1e-5)) - f(exp(-1e-5))) / 2e-5
    expected <- c(plain_risk(1, 0.3), slope(function(by) plain_risk(1, 0.3 * by)),
                  slope(function(by) plain_risk(by, 0.3)))
    on_each_path(function() {
      found <- block_risk(x, targets, weights, TRUE, cumsum(sizes)[max(sizes) > 1L])
      expect_close(found[1L] / expected[1L], 1, 1e-12)
      expect_close(found / expected[1L], expected / expected[1L], 1e-7)
    })
  }
})
