# Rows by sets. Each word holds 64 rows, lowest bit first.
unpack_sets <- function(sets, rows) {
  bits <- rawToBits(writeBin(sets$words, raw(), endian = "little")) == 1
  dim(bits) <- c(64L, length(sets$words) / ceiling(rows / 64), ceiling(rows / 64))
  matrix(aperm(bits, c(1L, 3L, 2L)),
         64L * ceiling(rows / 64))[seq_len(rows), seq_len(sets$count), drop = FALSE]
}

test_that("relabellings start with the labels, and are uniform permutations of them", {
  withr::local_seed(1)
  groups <- c(2L, 1L, 3L, 3L, 1L)
  members <- unpack_sets(draw_relabellings(groups, 3L, 29999L), 5L)
  labels <- apply(array(members, c(5L, 3L, 30000L)), 3L, function(sets) sets %*% 1:3)
  expect_equal(labels[, 1L], groups)
  counts <- table(colSums(labels * 10^(0:4)))
  expect_length(counts, 30L)
  expect_lt(sum((counts - 1000)^2 / 1000), qchisq(0.999, 29L))
})

test_that("every vector path sums the kernel over each set, at every edge of a tile", {
  withr::local_seed(1)
  for (n in c(4L, 63L, 64L, 65L, 137L)) {
    x <- sort(rnorm(n))
    sets <- draw_relabellings(sample(rep_len(1:2, n)), 2L, 140L)
    members <- unpack_sets(sets, n)
    own <- rnorm(n)
    pairs <- colSums(members * ((exp(-plain_distances(x)) * lower.tri(diag(n))) %*% members))
    program <- compile_kernel(kernel_laplace(1), as_sample(x, "x")$columns)
    on_each_path(function() {
      expect_close(.Call(C_kernel_subset_sums, program, cbind(x), own, sets),
                   pairs + colSums(own * members), 1e-11)
      expect_close(.Call(C_decay_subset_sums, c(0, exp(-diff(x))), sets), pairs, 1e-11)
    })
  }
})

test_that("each resample is the statistic of its relabelling", {
  withr::local_seed(1)
  x <- normal_matrix(90L, 2L)
  members <- withr::with_seed(2, unpack_sets(draw_relabellings(rep(1:2, c(30L, 60L)), 1L, 5L), 90L))
  null <- withr::with_seed(2, mmd_test(x[1:30, ], x[-(1:30), ], kernel_gaussian(1), 5)$null)
  expect_close(null, apply(members[, -1L], 2L,
                           function(own) mmd2(x[own, ], x[!own, ], kernel_gaussian(1))), 1e-13)
})

test_that("a Laplace kernel on a line stays exact past the limit on all pairs", {
  withr::local_seed(1)
  x <- round(rnorm(9000L), 2L)
  y <- rnorm(8000L)
  test <- mmd_test(x, y, kernel_laplace(0.7), 19)
  expect_close(unname(test$statistic), mmd2(x, y, kernel_laplace(0.7)), 1e-12)
  expect_no_match(test$method, "near-linear")
})

test_that("many rows are permuted in blocks, and the result says so", {
  withr::local_seed(1)
  x <- sort(rnorm(50000L))
  y <- rnorm(50000L, sd = 1.05)
  test <- withr::with_options(list(kembed.max_memory = 1e8),
                              mmd_test(x, y, kernel_gaussian(1), 199))
  expect_match(test$method, "near-linear")
  expect_identical(test$p.value, 0.005)
  embedding <- function(v, w) 1 / sqrt(1 + v + w)
  expect_close(unname(test$statistic),
               embedding(1, 1) + embedding(1.05^2, 1.05^2) - 2 * embedding(1, 1.05^2), 2e-4)
  p_values <- replicate(20L,
                        mmd_test(sort(rnorm(8100L)), rnorm(8100L), kernel_gaussian(1), 19)$p.value)
  expect_close(mean(p_values), 0.525, 0.2)
  lopsided <- mmd_test(rnorm(5L) + 9, x, n_resamples = 99)
  expect_match(lopsided$method, "subsample")
  expect_identical(lopsided$p.value, 0.01)
})

test_that("block sums add the columns of the Gram matrix", {
  withr::local_seed(1)
  x <- normal_matrix(70L, 2L)
  y <- normal_matrix(200L, 2L)
  blocks <- rep(c(2L, 1L, 3L, 1L), c(1L, 100L, 90L, 9L))
  program <- compile_kernel(kernel_gaussian(1), as_sample(x, "x")$columns)
  on_each_path(function() {
    expect_close(.Call(C_block_sums, program, x, y, blocks, 3L),
                 plain_gaussian(x, y) %*% diag(3L)[blocks, ], 1e-12)
  })
})

test_that("many small groups are summed one by one", {
  withr::local_seed(1)
  x <- rnorm(1200L)
  group <- rep(1:120, each = 10L)
  test <- mmd_test(x ~ group, kernel = kernel_gaussian(1), n_resamples = 199)
  gram <- plain_gaussian(x)
  same <- outer(group, group, `==`)
  expect_close(unname(test$statistic), 2 * (mean(gram[same & upper.tri(gram)]) - mean(gram[!same])),
               1e-12)
  expect_close(mean(test$null) / sd(test$null), 0, 0.3)
})

test_that("a value that only a small group takes is seen among many rows", {
  withr::local_seed(1)
  expect_identical(mmd_test(rep(1, 3L), numeric(300000L), n_resamples = 99)$p.value, 0.01)
})
