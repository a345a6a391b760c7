test_that("an embedding carries the raw weights and the output kernel", {
  for (center in c(TRUE, FALSE)) {
    fit <- cme(dist ~ speed, cars, kernel_y = kernel_energy(), lambda = 1e-3, center = center)
    laws <- embedding(fit, c(8, 20))
    w <- predict(fit, c(8, 20), "weights")
    expect_close(expected_value(laws[[2L]], sqrt), expected_value(fit, sqrt, 20), 1e-10)
    gap <- w[1L, ] - w[2L, ]
    expect_close(mmd(laws[[1L]], laws[[2L]])^2,
                 drop(gap %*% outer(cars$dist, cars$dist, pmin) %*% gap), 1e-9)
  }
  expect_s3_class(embedding(fit, 8), "kembed_kme")
  expect_refused(mmd2(laws[[1L]], cars$dist), "signed weights")
  expect_refused(embedding(fit, c(8, NA)), "missing value")
})
