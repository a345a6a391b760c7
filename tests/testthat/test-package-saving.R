test_that("fits give the same answers after saveRDS(), in a new process", {
  skip_on_cran()
  saved <- withr::with_preserve_seed(eval(saved_objects))
  files <- withr::local_tempfile(pattern = c("saved", "answers"))
  saveRDS(list(saved = saved, ask = saved_answers), files[1L])
  in_new_process(sprintf("library(kembed); x <- readRDS(%s); saveRDS(eval(x$ask, x), %s)",
                         deparse(files[1L]), deparse(files[2L])))
  expect_identical(readRDS(files[2L]), eval(saved_answers))
})
