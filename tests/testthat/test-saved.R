test_that("fits give the same answers after saveRDS(), in a new process", {
  skip_on_cran()
  saved <- withr::with_preserve_seed(eval(saved_objects))
  files <- withr::local_tempfile(pattern = c("saved", "answers"))
  saveRDS(list(saved = saved, ask = saved_answers), files[1L])
  in_new_process(sprintf("library(kembed); x <- readRDS(%s); saveRDS(eval(x$ask, x), %s)",
                         deparse(files[1L]), deparse(files[2L])))
  expect_identical(readRDS(files[2L]), eval(saved_answers))
})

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
