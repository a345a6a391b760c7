test_that("sizes around each vector and tile edge are right", {
  withr::local_seed(1)
  sizes <- c(1L, 7L, 16L, 17L, 63L, 64L, 65L, 257L, 272L)
  for (width in c(2L, 40L)) {
    x <- normal_matrix(272L, width)
    full <- plain_gaussian(x, h = 4)
    kernel <- kernel_gaussian(4)
    error <- function(n, m) {
      rows <- x[seq_len(n), , drop = FALSE]
      cols <- x[seq_len(m), , drop = FALSE]
      block <- full[seq_len(n), seq_len(m), drop = FALSE]
      max(abs(gram(rows, if (n != m) cols, kernel) - block),
          abs(gram_product(rows, cols, cols, kernel) - block %*% cols) / m)
    }
    on_each_path(function() expect_lte(max(outer(sizes, sizes, Vectorize(error))), 1e-14))
  }
})

test_that("two tight clusters 1e9 apart are right within each, at any width", {
  withr::local_seed(1)
  for (width in c(1L, 5L, 8L, 300L)) {
    h <- sqrt(width) * runif(width, 0.5, 2)
    for (gap in c(50, 1e9)) {
      x <- normal_matrix(70L, width) + gap * rep(0:1, 35L)
      on_each_path(function() {
        expect_close(gram(x, kernel = kernel_gaussian(h)), plain_gaussian(x, h = h), 1e-13)
        expect_close(gram(x, x, kernel_laplace(h)), exp(-plain_distances(x, h = h)), 1e-13)
      })
    }
  }
})

test_that("a periodic kernel keeps its phase on timestamps", {
  seconds <- c(0, 3600, 50000, 86400)
  kernel <- kernel_periodic(86400, 7200)
  expect_close(gram(seconds + 86400 * 2e4, kernel = kernel), gram(seconds, kernel = kernel), 1e-15)
})

test_that("products run across the chunks in which rows are packed", {
  withr::local_seed(1)
  x <- rnorm(70000L)
  k <- kernel_gaussian(1)
  expect_close(gram_product(x, 1:3, c(1, 2, 3), k), plain_gaussian(x, 1:3) %*% 1:3, 1e-14)
  expect_close(gram_product(1:3, x, x, k), plain_gaussian(1:3, x) %*% x, 1e-9)
})

test_that("the result is a plain matrix", {
  expect_identical(attributes(gram(mtcars)), list(dim = c(32L, 32L)))
})

test_that("two samples need a resolved kernel", {
  expect_refused(gram(1:3, 1:4), "resolve_kernel", "kernel")
  expect_refused(gram_product(1:3, 1:4, 1:4, kernel_linear() + kernel_imq()), "bandwidth", "kernel")
  expect_identical(gram(cars[1:5, ], cars, resolve_kernel(kernel_gaussian(), cars)),
                   gram(cars)[1:5, ])
})

test_that("a matrix past the memory limit is refused, with its size and the alternative", {
  expect_refused(gram(seq_len(2e5)), "320 GB.*gram_product", "memory")
  expect_refused(gram(1:100, max_memory = 1e4), "80 kB", "memory")
  withr::local_options(kembed.max_memory = 1e4)
  expect_refused(gram(1:100), "allows 10 kB", "memory")
})

test_that("misuse and overflow are errors", {
  expect_refused(gram(1:3, kernel_linear()), "`y` is a kernel")
  expect_refused(gram_product(1:3, v = 1:2), "`v` has 2 rows")
  expect_refused(gram_product(1:3, v = letters[1:3]), "`v` must be numeric")
  expect_refused(gram_product(1:3), "`v` is missing")
  expect_refused(gram(c(1, 1e200), kernel = kernel_linear()), "overflow", "numerical")
  expect_refused(gram_product(1e50, 1e50, 1, kernel_polynomial(4)), "overflow", "numerical")
})
