test_that("new pairings and rotations give the norms of the rearranged sums", {
  withr::local_seed(1)
  a <- normal_matrix(70L, 3L)
  b <- normal_matrix(70L, 2L)
  terms <- function(rows) list(a[rows, , drop = FALSE], b[rows, , drop = FALSE])
  partners <- withr::with_seed(2, sample.int(32L))
  moved <- c(partners, 32L + partners)
  expect_close(withr::with_seed(2, permuted_norms(terms, 1:64, 1L)),
               c(sum(crossprod(a[1:64, ], b[1:64, ])^2), sum(crossprod(a[1:64, ], b[moved, ])^2)),
               1e-10)
  expect_close(permuted_norms(terms, 70:1, 1L)[1L], sum(crossprod(a, b)^2), 1e-10)
  expect_close(rotated_norms(terms(1:70)), vapply(0:69, function(shift) {
    sum(crossprod(a, b[(0:69 + shift) %% 70L + 1L, ])^2)
  }, 0), 1e-9)
})
