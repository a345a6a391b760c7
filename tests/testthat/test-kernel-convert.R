test_that("kernlab's kernels give kernlab's matrices", {
  skip_if_not_installed("kernlab")
  x <- scale(trees)[, ]
  theirs <- list(kernlab::rbfdot(0.3), kernlab::laplacedot(0.7), kernlab::vanilladot(),
                 kernlab::polydot(3, 0.5, 2), kernlab::anovadot(0.5, 2))
  for (kernel in theirs) {
    pairwise <- outer(1:31, 1:31, Vectorize(function(i, j) kernel(x[i, ], x[j, ])))
    expect_close(gram(x, kernel = as_kernel(kernel)), pairwise, 1e-7)
  }
  expect_identical(as_kernel(kernlab::rbfdot(0.5)), kernel_gaussian(1))
})

test_that("a function is a custom kernel, and anything else is refused", {
  expect_identical(gram(1:3, kernel = tcrossprod), tcrossprod(1:3))
  expect_refused(gram(1:3, kernel = kernel_gaussian), "such as kernel_gaussian\\(\\)")
  expect_refused(as_kernel("gaussian"), "`x` must be a kernel")
})

test_that("a kernel that a user has written for kernlab takes two vectors", {
  skip_if_not_installed("kernlab")
  own <- structure(function(a, b) exp(-sum((a - b)^2) / 2), class = "kernel")
  expect_close(gram(trees, kernel = own), gram(trees, kernel = kernel_gaussian(1)), 1e-12)
})
