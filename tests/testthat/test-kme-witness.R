test_that("the witness is the difference of the embeddings, and attains the MMD", {
  x <- c(0, 1, 3, 7)
  y <- c(0.5, 2, 9)
  difference <- witness(x, y, kernel_gaussian(1))
  at <- c(-1, 2.5)
  expect_close(difference(at), rowMeans(plain_gaussian(at, x)) - rowMeans(plain_gaussian(at, y)),
               1e-15)
  expect_close(mean(difference(x)) - mean(predict(difference, y)), mmd(x, y, kernel_gaussian(1))^2,
               1e-15)
  expect_identical(witness(x, kme(y, kernel_gaussian(1)))(c(at, NA)), c(difference(at), NA))
  expect_output(print(difference), "Witness function.*gaussian")
})
