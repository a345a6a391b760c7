test_that("fits of format 1 open whole, and answer as they did", {
  fixture <- readRDS(test_path("fixtures", "format-1.rds"))
  saved <- fixture$saved
  expect_equal(eval(saved_answers), fixture$answers, tolerance = 1e-7)
  for (object in saved) {
    expect_output(print(object))
    if (!inherits(object, "kembed_kernel")) drawn_text(plot(object))
  }
  classes <- sub("^(print|plot)\\.", "",
                 ls(asNamespace("kembed"), pattern = "^(print|plot)\\.kembed"))
  expect_identical(setdiff(classes, unlist(lapply(saved, class))), "kembed_shards")
})
