local_on <- function(x, weights = as_weights(NULL, nrow(x)), noise = 0.2) {
  sample <- as_sample(x, "x")
  kernel <- kernel_matern(rep(0.5, ncol(x)))
  kernel$local <- list(stretch = 1, noise = noise)
  new_local(kernel, sample, new_rows(weights), seq_len(nrow(x)))
}

# Kriging from the 31 nearest points, the furthest of which fade out.
plain_kriging <- function(points, means, counts, at, noise = 0.2) {
  squares <- colSums((t(points) - at)^2) / 0.25
  near <- order(squares)[1:31]
  near <- near[counts[near] > 0 & squares[near] < squares[near[31L]]]
  edge <- sort(squares)[31L]
  fade <- 1 / ((edge / squares[near])^8 - 1)
  own <- noise / counts[near]
  k <- exp(-sqrt(squares[near]))
  weights <- solve(exp(-as.matrix(dist(points[near, ])) / 0.5) +
                     diag(own + (own + 1 - exp(-sqrt(edge))) * fade), k)
  c(sum(weights * means[near]), 1 - sum(weights * k))
}

test_that("new and held-out rows get the kriging of their nearest points, on every path", {
  withr::local_seed(1)
  for (columns in c(2L, 7L)) {
    distinct <- data.frame(matrix(runif(600L * (columns - 1L)), 600L), f = gl(3L, 200L))
    encode <- function(data) cbind(as.matrix(data[-columns]), diag(3L)[data$f, ])
    point <- c(1:600, 1:50)
    x <- distinct[point, ]
    y <- rnorm(650L)
    local <- local_on(x)
    sums <- point_sums(local, 1 / 650, cbind(y))
    plain <- function(at, kept = rep(1, 650L)) {
      counts <- drop(rowsum(kept, point))
      plain_kriging(encode(distinct), drop(rowsum(kept * y, point)) / counts, counts, at)
    }
    new <- transform(x[1:20 * 30L, ], X1 = runif(20L))
    if (columns == 2L) new <- setNames(new[c(3L, 2L)], names(x))
    held <- c(1:5, 300:305, 640L)
    on_each_path(function() {
      near <- local_neighbours(local, as_sample(new, "x")$values)
      expect_close(rbind(drop(krige(near, sums)), near$variances),
                   unname(apply(encode(new), 1L, plain)), 1e-8)
      near <- local_neighbours(local, as_sample(x, "x")$values[held, ], rep(1 / 650, 12L))
      expect_close(rbind(drop(krige(near, sums, y[held])), near$variances),
                   sapply(held, function(i) plain(encode(x)[i, ], 1 * (1:650 != i))), 1e-8)
    })
  }
})

test_that("kriging has no seams where the neighbours change", {
  withr::local_seed(1)
  local <- local_on(matrix(runif(4000L), 2000L))
  sums <- point_sums(local, 1 / 2000, cbind(rnorm(2000L)))
  largest_step <- function(count) {
    near <- local_neighbours(local, cbind(seq(0.4, 0.6, length.out = count), 0.5))
    max(abs(diff(krige(near, sums))))
  }
  # A jump would not shrink with the grid.
  expect_lt(largest_step(20000L), largest_step(2000L) / 8)
})
