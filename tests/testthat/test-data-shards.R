test_that("shards() checks its arguments and prints its sources", {
  expect_refused(shards(character()), "sources")
  expect_refused(shards(cars), "sources")
  expect_refused(shards("a", "readRDS"), "read")
  expect_output(print(shards(c(north = "a.rds", "b.rds"))), "1 \\(north, a.rds\\), 2 \\(b.rds\\)")
  expect_refused(kedmd(shards("a"), weights = 1), "cannot have")
})

test_that("a bad shard stops the fit with its name and the cause", {
  with_second <- function(second) local_shards(list(cars, second, cars), parent.frame())
  refused <- function(source, cause) {
    expect_refused(cme(dist ~ ., source), paste0("Shard 2 .*part-2.rds.*", cause), "shard")
    expect_refused(kedmd(source), "Shard 2 .*part-2.rds", "shard")
  }
  refused(with_second(setNames(cars, c("pace", "dist"))), "lacks the column speed")
  refused(with_second(cbind(cars, extra = 1)), "others lack: extra")
  refused(with_second(transform(cars, speed = as.character(speed))), "numbers as text")
  refused(with_second(transform(cars, speed = letters[speed])), "factor or text")
  refused(with_second(transform(cars, speed = speed / 0)), "infinite")
  refused(with_second(sum), "data frame")
  source <- with_second(cars)
  writeLines("not an RDS file", source$sources[2L])
  refused(source, "unknown input format")
  unlink(source$sources[2L])
  refused(source, "cannot open")
})

test_that("a shard's error is reported at the user's call", {
  error <- expect_error(kedmd(shards("absent.rds")))
  expect_identical(conditionCall(error), quote(kedmd(shards("absent.rds"))))
})

test_that("a variable that a shard lacks is not taken from elsewhere", {
  speed <- cars$speed
  expect_refused(cme(dist ~ speed, local_shards(list(cars, cars["dist"]))), "Shard 2.*speed",
                 "shard")
})

test_that("a shard that changes between passes is an error", {
  reads <- 0
  drifting <- function(i) {
    reads <<- reads + 1
    cars + (reads > 3)
  }
  expect_refused(cme(dist ~ speed, shards(1:2, drifting)), "Shard 2: It has changed", "shard")
  reads <- 0
  renamed <- function(i) {
    transform(drifting(i), speed = cars$speed, dist = if (reads > 3) c("b", "a") else c("a", "b"))
  }
  expect_refused(cme(dist ~ speed, shards(1:2, renamed)), "Shard 2: It has changed", "shard")
})

test_that("empty shards count for nothing, and a reader's warnings get through", {
  expect_close(fitted(cme(dist ~ speed, shards(list(cars[0L, ], cars), identity))),
               fitted(cme(dist ~ speed, cars)), 1e-12)
  expect_refused(cme(dist ~ speed, shards(list(cars[0L, ]), identity)), "0 usable rows")
  expect_warning(read_shard(1, function(source) warning("odd line")), "odd line")
})

test_that("passes show progress, but not in a knitted document", {
  withr::local_options(cli.progress_show_after = 0, cli.dynamic = FALSE)
  fit <- function() {
    kedmd(shards(list(lynx, lynx + 1), identity), delays = 1, differences = 0, lambda = 0.1,
          control = fit_control(progress = TRUE))
  }
  expect_match(paste(capture_messages(fit()), collapse = ""), "Counting rows")
  withr::local_options(knitr.in.progress = TRUE)
  expect_silent(fit())
})
