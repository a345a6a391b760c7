test_that("two workers give the sums of this process, each on one thread", {
  withr::local_seed(1)
  data <- noisy_table(24000L)
  source <- local_shards(cut_rows(data, rep(6000, 4L)))
  paths <- local_shards(lapply(rep(6000L, 3L), ar_series, slope = 0.9))
  log <- withr::local_tempdir()
  source$read <- local(function(file) {
    file.create(file.path(log, paste(Sys.getpid(), kembed::kembed_threads())))
    readRDS(file)
  }, list2env(list(log = log), parent = baseenv()))
  answers <- function(table, series) {
    fit <- cme(y ~ x + g, table, kernel_x = kernel_gaussian(1), lambda = 1e-4)
    c(predict(fit, data[1:5, ]), expected_value(fit, abs, data[1:5, ]),
      eigenvalues(kedmd(series, kernel = kernel_gaussian(1), lambda = 1e-4), 4))
  }
  here <- answers(source, paths)
  unlink(dir(log, full.names = TRUE))
  local_workers()
  seed <- .Random.seed
  there <- answers(source, paths)
  expect_identical(.Random.seed, seed)
  expect_close(there, here, 1e-12)
  expect_close(there, answers(data, lapply(paths$sources, readRDS)), 1e-8)
  expect_match(dir(log), " 1$")
  expect_length(setdiff(dir(log), paste(Sys.getpid(), 1)), 2L)
})

test_that("workers get the global objects that a reader and a formula use", {
  local_workers()
  withr::defer(rm(list = c("kembed_shift", "kembed_read", "kembed_bend"), envir = globalenv()))
  fit <- local(envir = globalenv(), {
    kembed_shift <- 3
    kembed_read <- function(i) datasets::cars + i * kembed_shift
    kembed_bend <- function(x) sqrt(x + kembed_shift)
    kembed::cme(dist ~ sapply(speed, kembed_bend), kembed::shards(1:2, function(i) kembed_read(i)))
  })
  expect_close(fitted(fit), fitted(cme(dist ~ sqrt(speed + 3), rbind(cars + 3, cars + 6))), 1e-10)
})

test_that("a worker's error names its shard, and its death leaves no fit", {
  local_workers()
  expect_refused(cme(dist ~ speed, shards(c("gone.rds", "too.rds"))), "Shard 1 \\(gone.rds\\)",
                 "shard")
  fatal <- local(function(i) if (i == 2L) tools::pskill(Sys.getpid(), 9L) else datasets::cars,
                 baseenv())
  expect_refused(cme(dist ~ speed, shards(1:3, fatal)), "worker failed on shard .*2", "worker")
})
