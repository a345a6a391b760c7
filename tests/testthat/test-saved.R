test_that("fits of format 1 open whole, and answer as they did", {
  fixture <- readRDS(test_path("fixtures", "format-1.rds"))
  saved <- fixture$saved
  answers <- eval(saved_answers)
  # The interval, the levels and the distribution function come from today's distribution.
  rebuilt <- c(1L, 2L, 6L)
  expect_equal(answers[-rebuilt], fixture$answers[-rebuilt], tolerance = 1e-7)
  expect_equal(answers[[1L]][, "fit"], fixture$answers[[1L]][, "fit"], tolerance = 1e-7)
  expect_close(answers[[6L]], cbind(1, 2) / 3, 0.03)
  again <- cme(dist ~ poly(speed, 2), cars[seq(1, 50, by = 2), ], kernel_x = kernels(saved$tuned)$x)
  expect_close(answers[[2L]], residuals(again, "pit"), 1e-6)
  expect_close(predict(saved$tuned, c(9, 20), interval = "prediction"),
               predict(again, c(9, 20), interval = "prediction"), 1e-6)
  for (object in saved) {
    expect_output(print(object))
    if (!inherits(object, "kembed_kernel")) drawn_text(plot(object))
  }
  classes <- sub("^(print|plot)\\.", "",
                 ls(asNamespace("kembed"), pattern = "^(print|plot)\\.kembed"))
  expect_identical(setdiff(classes, unlist(lapply(saved, class))), "kembed_shards")
})
