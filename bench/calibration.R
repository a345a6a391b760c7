# Compares nominal, reported and held-out scores of cme() on problems drawn at random. It measures
# the kembed that is first in R_LIBS, and installs nothing. From the repository's root:
#
#   Rscript bench/calibration.R [--related] [FIRST_SEED] [COUNT] [MAX_ROWS] [OUT.rds]
#
# The defaults are 1, 300 and 300000. OUT.rds gets a data frame with a row for each problem, and is
# rewritten after each one. random_problem(SEED, MAX_ROWS) draws any of them again. With
# --related the rows are in clusters, replicated or drifting in time, which half of the fits are
# told; new data then come from new clusters or later times.
source("tests/testthat/helper-problems.R")

nominal <- c(`50` = 0.5, `90` = 0.9, `95` = 0.95)
crps_levels <- (1:100 - 0.5) / 100
max_scored_rows <- 10000 # A fit's own scores are averages over at most so many rows.

prefixed <- function(prefix, values) stats::setNames(values, paste0(prefix, "_", names(values)))

# The cdf, probability or density of each row at its own response.
at_response <- function(fit, test, type) {
  rows <- seq_len(nrow(test))
  as.double(unlist(lapply(split(rows, (rows - 1L) %/% 80L), function(block) {
    at <- unique(test$y[block])
    values <- stats::predict(fit, test[block, ], type, at = at)
    values[cbind(seq_along(block), match(test$y[block], at))]
  })))
}

# Each row's chance that its randomised probability integral transform (PIT) is at most `level`.
# That is uniform between P(Y < y) and P(Y <= y), so ties neither raise nor lower a coverage.
pit_below <- function(level, cdf, mass) {
  ifelse(mass > 0, pmin(pmax((level - cdf) / mass + 1, 0), 1), cdf <= level)
}

# The reported mean of `losses`, the held-out one, and their difference in standard errors. The
# reported one has the sampling error of `rows` rows.
compare_score <- function(name, reported, losses, rows, spread = stats::sd(losses)) {
  error <- spread * sqrt(1 / rows + 1 / length(losses))
  difference <- reported - mean(losses)
  prefixed(name, c(reported = reported, held = mean(losses), se = error,
                   z = if (isTRUE(difference == 0)) 0 else difference / error))
}

score_numbers <- function(fit, problem, reported, rows) {
  test <- problem$test
  y <- test$y
  probs <- sort(unique(round(c(crps_levels, 0.5 - nominal / 2, 0.5 + nominal / 2, 0.99), 6L)))
  quantiles <- stats::predict(fit, test, "quantile", probs = probs)
  quantile_at <- function(levels) quantiles[, match(round(levels, 6L), probs)]
  means <- stats::predict(fit, test, "mean", raw = FALSE)
  raw <- stats::predict(fit, test, "mean", raw = TRUE)
  stopifnot("a prediction is not finite" = is.finite(c(quantiles, means, raw)))

  ties <- problem$about$kind %in% c("counts", "zeros", "rounded")
  mass <- if (ties) at_response(fit, test, "prob") else numeric(length(y))
  likelihood <- mass
  smooth <- mass == 0 & !problem$mass
  likelihood[smooth] <- at_response(fit, test[smooth, ], "density")
  cdf <- if (ties) at_response(fit, test, "cdf")
  below <- function(level) if (ties) pit_below(level, cdf, mass) else y <= quantile_at(level)

  plain <- vapply(nominal, function(level) {
    mean(y >= quantile_at(0.5 - level / 2) & y <= quantile_at(0.5 + level / 2))
  }, 0)
  inside <- lapply(nominal, function(level) below(0.5 + level / 2) - below(0.5 - level / 2))
  coverage <- lapply(names(nominal), function(name) {
    compare_score(paste0("pit_", name), reported[[paste0("coverage_", name)]], inside[[name]], rows,
                  sqrt(nominal[[name]] * (1 - nominal[[name]])))
  })
  fifth <- ceiling(5 * rank(means, ties.method = "first") / length(y))
  errors <- y - quantile_at(crps_levels)
  crps <- 2 * rowMeans(errors * (rep(crps_levels, each = length(y)) - (errors < 0)))
  rmse <- function(estimate) sqrt(mean((estimate - problem$mean)^2)) / stats::sd(y)
  c(ties = ties, prefixed("plain", plain), unlist(coverage),
    prefixed("fifth", vapply(split(inside[["90"]], fifth), mean, 0)),
    plain_99 = mean(y <= quantile_at(0.99)), pit_99 = mean(below(0.99)),
    compare_score("crps", reported$crps, crps, rows),
    compare_score("log", reported$log_score, -log(likelihood), rows),
    zeros = sum(is.na(likelihood) | likelihood <= 0), rmse = rmse(means), rmse_raw = rmse(raw),
    to_forest = if (problem$about$relation != "none") beside_forest(problem, means))
}

# The RMSE over that of ranger's forest.
beside_forest <- function(problem, means) {
  train <- problem$train[setdiff(names(problem$train), c("w", "unit"))]
  forest <- ranger::ranger(y ~ ., utils::head(train, 20000L), num.trees = 200L, num.threads = 1L,
                           respect.unordered.factors = "order", seed = 1L, verbose = FALSE)
  y <- problem$test$y
  sqrt(mean((y - means)^2) / mean((y - stats::predict(forest, problem$test)$predictions)^2))
}

score_classes <- function(fit, problem, reported, rows) {
  y <- problem$test$y
  estimate <- stats::predict(fit, problem$test, "prob", raw = FALSE)[, levels(y), drop = FALSE]
  stopifnot("a prediction is not finite" = is.finite(estimate))
  truth <- outer(as.character(y), levels(y), "==")
  own <- rowSums(estimate * truth)
  right <- max.col(estimate, "first") == as.integer(y)
  c(compare_score("accuracy", reported$accuracy, right, rows),
    compare_score("brier", reported$brier, rowSums((truth - estimate)^2), rows),
    compare_score("log", reported$log_score, -log(own), rows),
    zeros = sum(own <= 0), rmse = sqrt(mean((estimate - problem$mean[, levels(y)])^2)))
}

measure_problem <- function(seed, max_rows, related) {
  problem <- random_problem(seed, max_rows, related)
  weights <- problem$train[["w"]]
  efficiency <- if (is.null(weights)) 1 else mean(weights)^2 / mean(weights^2)
  rows <- efficiency * min(problem$about$units, max_scored_rows)
  score <- if (problem$about$kind == "classes") score_classes else score_numbers
  warned <- character()
  note <- function(warning) {
    expected <- inherits(warning, "kembed_warning_extrapolation")
    if (!expected) warned <<- c(warned, conditionMessage(warning))
    invokeRestart("muffleWarning")
  }
  scores <- tryCatch(withCallingHandlers(warning = note, {
    seconds <- system.time(fit <- problem$fit(), gcFirst = FALSE)[["elapsed"]]
    as.list(c(seconds = seconds, score(fit, problem, kembed::score_predictions(fit), rows)))
  }), error = function(e) list(error = conditionMessage(e)))
  c(as.list(problem$about), description = problem$description, scores, warning = warned[1L])
}

# A field that a problem lacks is NA.
stack_results <- function(results) {
  fields <- unique(c(unlist(lapply(results, names)), "error"))
  data.frame(sapply(fields, simplify = FALSE, function(field) {
    unlist(lapply(results, function(result) if (is.null(result[[field]])) NA else result[[field]]))
  }))
}

# Ties may over-cover, so only the lower end binds on their plain intervals.
on_target <- function(table) table$plain_90 >= 0.85 & (table$plain_90 <= 0.96 | table$ties == 1)
in_band <- function(coverage) coverage >= 0.85 & coverage <= 0.96
fifths <- function(table) as.matrix(table[paste0("fifth_", 1:5)])
agreement <- function(name, z) prefixed(name, c(z = stats::median(z), ok = mean(abs(z) <= 2)))

print_groups <- function(title, table, summarise, by_kind = TRUE) {
  sizes <- cut(table$units, c(0, 99, 199, 255, 999, 2000, 10000, Inf),
               c("30-99", "100-199", "200-255", "256-999", "1,000-2,000", "to 10,000", "larger"))
  traits <- list(`noise < 0.05` = table$noise < 0.05, `pure noise` = table$noise == Inf,
                 `columns > 15` = table$columns > 15, weights = table$weights != "none",
                 shards = table$shards > 0, `lambda given` = table$given, all = TRUE)
  groups <- c(split(table, sizes), if (by_kind) split(table, table$kind),
              split(table, paste0(table$relation, ifelse(table$declared, ", told", ""))),
              lapply(traits, function(has) table[has, ]))
  cat("\n", title, "\n", sep = "")
  print(round(do.call(rbind, lapply(Filter(nrow, groups), function(group) {
    c(problems = nrow(group), summarise(group))
  })), 3L))
}

print_worst <- function(title, table, badness, fields) {
  worst <- table[utils::head(order(badness, decreasing = TRUE, na.last = NA), 5L), ]
  if (nrow(worst) > 0L) {
    cat("\n", title, "\n", sep = "")
    shown <- c("seed", "rows", "columns", "kind", "noise", "rough", "weights", "shards", "given",
               if (any(table$relation != "none")) c("relation", "units", "declared"))
    print(worst[c(shown, fields)], digits = 3L, row.names = FALSE)
  }
}

report_numbers <- function(table) {
  print_groups("Held-out coverage; 50, 90 and 95 are means, by the PIT", table, function(group) {
    c(`50` = mean(group$pit_50_held), `90` = mean(group$pit_90_held),
      `95` = mean(group$pit_95_held), reported_90 = mean(group$pit_90_reported),
      plain_90 = mean(group$plain_90), least = min(group$plain_90),
      on_target = mean(on_target(group)), pit_in_band = mean(in_band(group$pit_90_held)),
      fifths_in_band = mean(in_band(fifths(group))), least_fifth = min(fifths(group)),
      under_99 = mean(group$pit_99), least_99 = min(group$pit_99))
  })
  title <- paste("Reported less held-out scores: z is the median in standard errors, ok the share",
                 "within two.\nRMSE is from the true mean, in standard deviations of the response")
  print_groups(title, table, function(group) {
    c(agreement("cover", group$pit_90_z), agreement("crps", group$crps_z),
      crps_ratio = stats::median(group$crps_reported / group$crps_held),
      with_zeros = sum(group$zeros > 0), rmse = stats::median(group$rmse),
      rmse_to_raw = exp(mean(log(group$rmse / group$rmse_raw), na.rm = TRUE)),
      to_forest = if (!is.null(group$to_forest)) exp(mean(log(group$to_forest))),
      seconds = mean(group$seconds))
  })
  large <- table[table$units >= 200L, ]
  print_worst("Lowest coverage from 200 rows", large, -large$plain_90,
              c("plain_90", "pit_90_held", "pit_90_reported"))
  print_worst("Highest coverage from 200 rows", large, large$pit_90_held,
              c("plain_90", "pit_90_held", "pit_90_reported"))
  print_worst("Lowest fifth from 200 rows", large, -apply(fifths(large), 1L, min),
              paste0("fifth_", 1:5))
  print_worst("Lowest share under the 0.99 quantile from 200 rows", large, -large$pit_99,
              c("plain_99", "pit_99"))
  print_worst("Reported CRPS furthest from the held-out one", table, abs(table$crps_z),
              c("crps_reported", "crps_held", "crps_z"))
  print_worst("Mean worst beside the raw one", table, table$rmse / table$rmse_raw,
              c("rmse", "rmse_raw"))
}

report_classes <- function(table) {
  print_groups("Classes: reported less held-out scores", table, by_kind = FALSE, function(group) {
    c(agreement("accuracy", group$accuracy_z), agreement("brier", group$brier_z),
      agreement("log", group$log_z), with_zeros = sum(group$zeros > 0),
      rmse = stats::median(group$rmse), seconds = mean(group$seconds))
  })
  print_worst("Reported Brier score furthest from the held-out one", table, abs(table$brier_z),
              c("brier_reported", "brier_held", "brier_z", "accuracy_reported", "accuracy_held"))
}

# Agreement within two standard errors is expected of 95% of problems, and 90% passes.
report_targets <- function(table, numbers, classes) {
  target <- function(what, value, from, to = Inf) {
    cat(sprintf("  %-66s %7.4g  %s\n", what, value,
                if (isTRUE(value >= from && value <= to)) "met" else "MISSED"))
  }
  agrees <- function(what, z) {
    target(paste("reported", what, "within two standard errors, at least 0.9"), mean(abs(z) <= 2),
           0.9)
  }
  cat("\nTargets over", nrow(table), "problems\n")
  target("errors, none", sum(!is.na(table$error)), 0, 0)
  target("responses with density or probability zero, none", sum(numbers$zeros, classes$zeros), 0,
         0)
  if (nrow(numbers) > 0L) {
    agrees("90% coverage", numbers$pit_90_z)
    agrees("CRPS", numbers$crps_z)
  }
  if (nrow(classes) > 0L) {
    agrees("accuracy", classes$accuracy_z)
    agrees("Brier score", classes$brier_z)
  }
  large <- numbers[numbers$units >= 200L, ]
  if (nrow(large) > 0L) {
    cat("and over the", nrow(large), "with a numeric response and 200 or more rows, or units\n")
    target("share with 90% coverage in 0.85-0.96, at least 0.97", mean(on_target(large)), 0.97)
    target("least 90% coverage, at least 0.80", min(large$plain_90), 0.8)
    by_fifth <- colMeans(fifths(large))
    target("mean coverage of the worst fifth, 0.88-0.92", by_fifth[which.max(abs(by_fifth - 0.9))],
           0.88, 0.92)
    target("share of fifths that cover 0.80 or more, at least 0.97", mean(fifths(large) >= 0.8),
           0.97)
    target("mean share under the 0.99 quantile, 0.985-0.995", mean(large$pit_99), 0.985, 0.995)
    target("share with 0.97 or more under it, at least 0.97", mean(large$pit_99 >= 0.97), 0.97)
  }
}

report_calibration <- function(table) {
  scored <- table[is.na(table$error), ]
  numbers <- scored[scored$kind != "classes", ]
  classes <- scored[scored$kind == "classes", ]
  if (nrow(numbers) > 0L) report_numbers(numbers)
  if (nrow(classes) > 0L) report_classes(classes)
  if (nrow(scored) > 0L) {
    print_worst("Most responses with density or probability zero", scored,
                replace(scored$zeros, scored$zeros == 0, NA), "zeros")
    print_worst("Slowest fits", scored, scored$seconds, "seconds")
  }
  for (field in c("warning", "error")) {
    raised <- table[!is.na(table[[field]]), ]
    cat(sprintf("\n%s: %s\n  %s\n", field, raised$description, raised[[field]]), sep = "")
  }
  report_targets(table, numbers, classes)
}

arguments <- commandArgs(trailingOnly = TRUE)
related <- "--related" %in% arguments
arguments <- arguments[arguments != "--related"]
settings <- c(first = 1, count = 300, max_rows = 300000)
given <- utils::head(seq_along(arguments), 3L)
settings[given] <- as.double(arguments[given])
stopifnot("FIRST_SEED, COUNT and MAX_ROWS must be numbers" = !anyNA(settings),
          "COUNT must be positive" = settings[["count"]] >= 1)
options(width = 160L)
cat("kembed from", dirname(getNamespaceInfo(loadNamespace("kembed"), "path")), "\n")
results <- list()
for (seed in as.integer(settings[["first"]]) - 1L + seq_len(settings[["count"]])) {
  results <- c(results, list(measure_problem(seed, settings[["max_rows"]], related)))
  if (length(arguments) > 3L) saveRDS(stack_results(results), arguments[4L])
  if (length(results) %% 25L == 0L) message(length(results), " problems done")
}
report_calibration(stack_results(results))
