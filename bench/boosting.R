# Scores and times a default cme() beside CatBoost and LightGBM. It measures the kembed that is
# first in R_LIBS, installs nothing, and needs the `large_packages` of bench/data-sets.R. From the
# repository's root:
#
#   Rscript bench/boosting.R --python=PATH [--uci=FOLDER] [--keep=FOLDER] [PATTERN]
#
# That Python needs catboost, lightgbm and pandas. CatBoost is slow and its time is not compared, so
# its quantiles can be kept in a folder for the next run. PATTERN selects sets by name.
source("bench/data-sets.R")
source("bench/probes.R")

threads <- 2L
arguments <- commandArgs(trailingOnly = TRUE)

option <- function(name, default = NULL) {
  prefix <- paste0("--", name, "=")
  c(substring(arguments[startsWith(arguments, prefix)], nchar(prefix) + 1L), default)[1L]
}

# Without standard splits, a random fifth is tested. Training rows are shuffled, since CatBoost
# stops on the last of them. A row with a level that they lack is scored for no one.
splits_of <- function(data) {
  set.seed(1L)
  tests <- attr(data, "tests")
  if (is.null(tests)) tests <- list(sample(nrow(data), nrow(data) %/% 5L))
  data[] <- lapply(data, function(column) if (is.numeric(column)) column else factor(column))
  lapply(tests, function(rows) {
    train <- droplevels(data[sample(setdiff(seq_len(nrow(data)), rows)), ])
    is_seen <- Map(function(new, old) is.numeric(new) | new %in% old, data[rows, ], train)
    list(train = train, test = data[rows[Reduce(`&`, is_seen)], ])
  })
}

by_kembed <- function(split) {
  seconds <- system.time(fit <- kembed::cme(y ~ ., split$train))[["elapsed"]]
  quantiles <- suppressWarnings(stats::predict(fit, split$test, "quantile", probs = levels),
                                classes = "kembed_warning_extrapolation")
  list(quantiles = quantiles, seconds = seconds)
}

by_peer <- function(peer, split, out = tempfile()) {
  seconds <- NA_real_
  if (!file.exists(out)) {
    paths <- vapply(split, function(data) {
      data[] <- lapply(data, function(column) {
        if (is.factor(column)) paste0("is ", column) else column
      })
      path <- tempfile()
      utils::write.csv(data, path, row.names = FALSE)
      path
    }, "")
    seconds <- as.double(system2(option("python", "python3"), stdout = TRUE,
                                 shQuote(c("bench/boosting.py", peer, threads, paths, out))))
  }
  list(quantiles = as.matrix(utils::read.csv(out, header = FALSE)), seconds = seconds)
}

compare_on <- function(load, name) {
  splits <- splits_of(load())
  means <- rowMeans(vapply(seq_along(splits), function(k) {
    split <- splits[[k]]
    kept <- file.path(option("keep", tempdir()), paste0(name, k, ".csv"))
    fits <- list(kembed = by_kembed(split), lightgbm = by_peer("lightgbm", split),
                 catboost = by_peer("catboost", split, kept))
    y <- split$test$y
    ours <- fits$kembed$quantiles
    c(vapply(fits, function(fit) pinball(y, fit$quantiles), 0), dim(split$train) - 0:1,
      mean(y >= ours[, 1L] & y <= ours[, 19L]), fits$kembed$seconds, fits$lightgbm$seconds)
  }, numeric(8L)))
  stats::setNames(c(means[4:5], means[3L], means[1:2] / means[3L], means[6:8]),
                  c("rows", "columns", "CatBoost's loss", "kembed", "LightGBM", "coverage",
                    "seconds", "LightGBM's"))
}

# Their ratios say little, and would carry a mean.
nearly_noise_free <- c("energy", "yacht")

summarise <- function(table) {
  time <- sum(table[, "seconds"]) / sum(table[, "LightGBM's"])
  table <- table[!rownames(table) %in% nearly_noise_free, , drop = FALSE]
  ratios <- table[, "kembed"]
  c(sets = nrow(table), `geometric mean` = exp(mean(log(ratios))), median = stats::median(ratios),
    worst = max(ratios), `LightGBM's mean` = exp(mean(log(table[, "LightGBM"]))),
    `time over LightGBM's` = time)
}

report_boosting <- function() {
  invisible(kembed::kembed_threads(threads))
  kembed::cme(dist ~ speed, datasets::cars) # The first call loads the package.
  groups <- c(if (!is.null(option("uci"))) list(UCI = lapply(uci_names, uci_set, option("uci"))),
              large_sets)
  pattern <- c(arguments[!startsWith(arguments, "--")], "")[1L]
  groups <- Filter(length, lapply(groups, function(sets) sets[grepl(pattern, names(sets))]))
  cat("Pinball loss over CatBoost's, coverage of kembed's 90% intervals, and seconds to fit\n")
  tables <- Map(function(sets, group) {
    table <- do.call(rbind, Map(compare_on, sets, names(sets)))
    cat("\n", group, "\n", sep = "")
    print(round(table, 3L))
    table
  }, groups, names(groups))
  cat("\n")
  print(round(t(sapply(c(tables, list(all = do.call(rbind, tables))), summarise)), 3L))
}

options(width = 120L)
if (sys.nframe() == 0L) report_boosting()
