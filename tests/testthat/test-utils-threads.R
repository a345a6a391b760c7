threaded_results <- function() {
  x <- matrix(sin(seq_len(2000L * 8L)^2), 2000L)
  list(gram(x), gram_product(x, v = x), mmd2(x, x + 0.1), resolve_kernel(kernel_imq(), x))
}

test_that("kembed_threads() reads and sets the count", {
  before <- kembed_threads()
  expect_identical(with_threads(1L, kembed_threads()), 1L)
  expect_identical(expect_invisible(kembed_threads(before)), before)
  expect_refused(kembed_threads(0), "`n`")
})

test_that("results do not depend on the thread count, to the bit", {
  expect_identical(with_threads(2L, threaded_results()), with_threads(1L, threaded_results()))
})

test_that("a forked child gives the same result after a threaded call", {
  skip_on_os("windows")
  skip_on_cran()
  with_threads(2L, {
    expected <- threaded_results()
    job <- parallel::mcparallel(list(kembed_threads(), identical(threaded_results(), expected)))
    result <- parallel::mccollect(job, wait = FALSE, timeout = 120)
  })
  if (is.null(result)) tools::pskill(job$pid)
  expect_identical(result[[1L]], list(1L, TRUE))
})

test_that("a call that would take hours can be interrupted, and the package still works", {
  skip_on_os("windows")
  skip_on_cran()
  x <- as.double(seq_len(5e6))
  job <- parallel::mcparallel({
    system(paste("(sleep 1; kill -INT", Sys.getpid(), ")"), wait = FALSE)
    stopped <- tryCatch(mmd2(x, x, kernel_gaussian(1)), interrupt = function(e) "interrupted")
    list(stopped, gram(0, 0, kernel_gaussian(1)))
  })
  result <- parallel::mccollect(job, wait = FALSE, timeout = 120)
  if (is.null(result)) tools::pskill(job$pid, tools::SIGKILL)
  expect_identical(result[[1L]], list("interrupted", matrix(1)))
})

test_that("a child that first loads the package after the fork uses one thread", {
  skip_on_os("windows")
  skip_on_cran()
  code <- "cat(unlist(parallel::mclapply(1:2, function(i) kembed::kembed_threads(), mc.cores = 2)))"
  expect_identical(in_new_process(code), "1 1")
})
