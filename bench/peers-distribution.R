# Scores the counts of cme() beside mgcv's negative binomial and its class probabilities beside
# ranger's probability forest, and measures the coverage of its confidence bands. It measures the
# kembed that is first in R_LIBS, and installs nothing: the classes need ranger, mlbench, kernlab,
# MASS and rpart. From the repository's root:
#
#   Rscript bench/peers-distribution.R [counts] [classes] [bands]
#
# The environment variable FIRST_SEED, by default 1, gives other random problems.
source("bench/seeds.R")
source("tests/testthat/helper-problems.R")

seeds <- function(count) as.integer(Sys.getenv("FIRST_SEED", "1")) - 1L + seq_len(count)
elapsed <- function(expression) system.time(expression, gcFirst = FALSE)[["elapsed"]]
verdict <- function(met) if (isTRUE(met)) "met" else "MISSED"

quietly_predict <- function(...) {
  suppressWarnings(stats::predict(...), classes = "kembed_warning_extrapolation")
}

# A failure is printed and scores NA, which misses the target.
or_missing <- function(label, expression) {
  tryCatch(expression, error = function(e) {
    message("kembed failed on ", label, ": ", conditionMessage(e))
    NA_real_
  })
}

# The log mean is a sum of smooth terms, perhaps with normal effects of a factor and an exposure.
# The last numeric column of three or more is useless. Any twelve consecutive seeds give every
# combination of no, 20 or 100 levels, a low or high mean, and exposure or none.
count_problem <- function(seed) {
  set.seed(seed)
  levels <- c(0, 20, 100)[seed %% 3L + 1L]
  typical <- if (seed %% 2L == 0L) log_uniform(0.2, 2) else log_uniform(5, 100)
  exposed <- seed %% 4L >= 2L
  rows <- round(log_uniform(max(300, 10 * levels), 5000))
  n <- rows + 4000L
  columns <- sample(4L, 1L)
  data <- data.frame(x = matrix(stats::runif(n * columns), n))
  terms <- vapply(data[seq_len(columns - (columns > 2L))], function(x) {
    stats::runif(1L, 0.3, 0.9) * sinpi(stats::runif(1L, 0.5, 3) * x + stats::runif(1L, 0, 2))
  }, numeric(n))
  mean <- typical * exp(rowSums(terms))
  if (levels > 0) {
    data$group <- factor(c(seq_len(levels), sample(levels, n - levels, TRUE)))
    mean <- mean * stats::rlnorm(levels, 0, stats::runif(1L, 0.4, 1.3))[data$group]
  }
  inputs <- names(data)
  data$exposure <- if (exposed) stats::rlnorm(n, 0, 0.8) else 1
  size <- log_uniform(1, 20)
  data$mean <- mean * data$exposure
  data$y <- stats::rnbinom(n, size, mu = data$mean)
  offset <- if (exposed) "offset(log(exposure))"
  smooths <- sprintf(ifelse(inputs == "group", "s(%s, bs = 're')", "s(%s)"), inputs)
  list(about = data.frame(seed, rows, columns, levels, exposed, mean = mean(data$y), size),
       ours = stats::reformulate(c(inputs, offset), "y"),
       theirs = stats::reformulate(c(smooths, offset), "y"),
       train = data[seq_len(rows), ], test = data[-seq_len(rows), ])
}

own_probabilities <- function(fit, test) {
  by_size <- split(order(test$y), (seq_len(nrow(test)) - 1L) %/% 200L)
  unlist(lapply(by_size, function(rows) {
    at <- unique(test$y[rows])
    values <- quietly_predict(fit, test[rows, ], "prob", at = at)
    values[cbind(seq_along(rows), match(test$y[rows], at))]
  }))
}

score_counts <- function(seed) {
  problem <- count_problem(seed)
  test <- problem$test
  log_score <- function(size, mean) -mean(stats::dnbinom(test$y, size, mu = mean, log = TRUE))
  mgcv_seconds <- elapsed(peer <- mgcv::gam(problem$theirs, mgcv::nb(), problem$train,
                                            method = "REML"))
  theirs <- log_score(peer$family$getTheta(TRUE), stats::predict(peer, test, type = "response"))
  seconds <- NA_real_
  own <- or_missing(paste("seed", seed), {
    seconds <- elapsed(fit <- kembed::cme(problem$ours, problem$train))
    own_probabilities(fit, test)
  })
  cbind(problem$about, truth = log_score(problem$about$size, test$mean), mgcv = theirs,
        kembed = -mean(log(own)), excess = -mean(log(own)) - theirs, zeros = sum(own == 0),
        seconds, mgcv_seconds)
}

report_counts <- function() {
  loadNamespace("mgcv")
  table <- do.call(rbind, lapply(seeds(12L), score_counts))
  cat("Mean negative log probability of 4,000 new counts\n")
  print(replace(table, -5L, round(table[-5L], 3L)), row.names = FALSE)
  cat(sprintf("Excess over mgcv: mean %.3f, worst %.3f; %d of %d within the target of 0.03: %s\n",
              mean(table$excess), max(table$excess), sum(table$excess <= 0.03, na.rm = TRUE),
              nrow(table), verdict(all(table$excess <= 0.03))))
}

# Complete cases with response `y`, shuffled, and at most 1,500 of them.
class_set <- function(package, name, response, drop = character()) {
  function() {
    holder <- new.env()
    utils::data(list = name, package = package, envir = holder)
    data <- holder[[name]]
    inputs <- data[setdiff(names(data), c(response, drop))]
    names(inputs) <- make.names(names(inputs))
    data <- stats::na.omit(cbind(y = factor(data[[response]], ordered = FALSE), inputs))
    set.seed(1L)
    droplevels(data[utils::head(sample(nrow(data)), 1500L), ])
  }
}

class_sets <- list(
  biopsy = class_set("MASS", "biopsy", "class", "ID"),
  birthwt = class_set("MASS", "birthwt", "low", "bwt"),
  crabs = class_set("MASS", "crabs", "sex", "index"),
  Glass = class_set("mlbench", "Glass", "Type"),
  HouseVotes84 = class_set("mlbench", "HouseVotes84", "Class"),
  Ionosphere = class_set("mlbench", "Ionosphere", "Class", "V2"),
  iris = class_set("datasets", "iris", "Species"),
  kyphosis = class_set("rpart", "kyphosis", "Kyphosis"),
  Pima = class_set("MASS", "Pima.te", "type"),
  Satellite = class_set("mlbench", "Satellite", "classes"),
  Sonar = class_set("mlbench", "Sonar", "Class"),
  spam = class_set("kernlab", "spam", "type"),
  Vehicle = class_set("mlbench", "Vehicle", "Class"),
  Vowel = class_set("mlbench", "Vowel", "Class", "V1")
)

# Each takes training data and returns a function from new data to class probabilities.
classifiers <- list(
  kembed = function(train) {
    fit <- kembed::cme(y ~ ., train)
    function(new) quietly_predict(fit, new, "prob")
  },
  ranger = function(train) {
    fit <- ranger::ranger(y ~ ., train, probability = TRUE, num.threads = 1L, seed = 1L)
    function(new) stats::predict(fit, new, num.threads = 1L)$predictions
  }
)

# Five folds, balanced by class. A forest can give probability zero, so both contenders are floored
# at 0.001, which keeps one row from deciding a ratio. `zeros` counts those before the floor.
log_loss <- function(classifier, data) {
  fold <- (rank(data$y, ties.method = "first") - 1L) %% 5L + 1L
  own <- numeric(nrow(data))
  seconds <- 0
  for (k in 1:5) {
    seconds <- seconds + elapsed(predictor <- classifier(data[fold != k, ]))
    new <- data[fold == k, ]
    probabilities <- predictor(new)
    own[fold == k] <- probabilities[cbind(seq_len(nrow(new)),
                                          match(new$y, colnames(probabilities)))]
  }
  c(loss = -mean(log(pmax(own, 0.001))), unfloored = -mean(log(own)), zeros = sum(own == 0),
    seconds = seconds / 5)
}

report_classes <- function() {
  loadNamespace("ranger")
  table <- do.call(rbind, Map(function(load, name) {
    data <- load()
    theirs <- log_loss(classifiers$ranger, data)
    ours <- replace(theirs, TRUE, or_missing(name, log_loss(classifiers$kembed, data)))
    c(rows = nrow(data), columns = ncol(data) - 1L, classes = nlevels(data$y), ours,
      ranger = theirs[-2L], ratio = ours[["loss"]] / theirs[["loss"]])
  }, class_sets, names(class_sets)))
  cat("Cross-validated log loss and seconds a fit, for kembed and then ranger\n")
  print(round(table, 3L))
  ratio <- exp(mean(log(table[, "ratio"])))
  cat(sprintf("Geometric mean of the ratios %.3f, target at most 1: %s\n", ratio,
              verdict(ratio <= 1)))
}

score_band <- function(seed) {
  set.seed(seed)
  kind <- c("normal", "spread", "normal", "spread", "counts")[seed %% 5L + 1L]
  rows <- round(log_uniform(100, 3000))
  columns <- sample(5L, 1L)
  noise <- log_uniform(0.2, 2)
  scores <- replicate(columns, stats::rnorm(rows + 1000L), simplify = FALSE)
  response <- problem_response(kind, function() problem_signal(scores, rough = FALSE), noise, rows)
  inputs <- lapply(scores, if (seed %% 2L == 0L) stats::pnorm else identity)
  data <- data.frame(y = response$y, stats::setNames(inputs, paste0("x", seq_len(columns))))
  train <- seq_len(rows)
  truth <- response$mean[-train]
  result <- or_missing(paste("seed", seed), {
    fit <- kembed::cme(y ~ ., data[train, ])
    band <- quietly_predict(fit, data[-train, ], interval = "confidence", level = 0.95)
    c(mean(truth >= band[, "lwr"] & truth <= band[, "upr"]),
      sqrt(mean((band[, "upr"] - band[, "lwr"])^2) / mean((band[, "fit"] - truth)^2)) / 3.92)
  })
  data.frame(seed, kind, rows, columns, noise, coverage = result[1L], width = result[2L])
}

# One problem's coverage is noisy, since its errors at nearby inputs move together.
report_bands <- function() {
  table <- do.call(rbind, lapply(seeds(60L), score_band))
  sizes <- cut(table$rows, c(0, 300, 1000, Inf), c("to 300 rows", "to 1,000 rows", "more rows"))
  groups <- c(split(table, table$kind), split(table, sizes),
              split(table, paste("columns:", table$columns)), list(all = table))
  cat("Coverage of the true mean by 95% bands, averaged over new inputs. `width` is the standard",
      "error\nthat they imply over the actual one.\n")
  print(round(t(vapply(Filter(nrow, groups), function(group) {
    c(problems = nrow(group), coverage = mean(group$coverage),
      se = stats::sd(group$coverage) / sqrt(nrow(group)), least = min(group$coverage),
      width = stats::median(group$width))
  }, numeric(5L))), 3L))
  cat("\nLowest coverage\n")
  print(utils::head(table[order(table$coverage), ], 5L), digits = 3L, row.names = FALSE)
  coverage <- mean(table$coverage)
  cat(sprintf("Mean coverage %.3f, target 0.92-0.98: %s\n", coverage,
              verdict(coverage >= 0.92 && coverage <= 0.98)))
}

options(width = 160L)
cat("kembed from", dirname(getNamespaceInfo(loadNamespace("kembed"), "path")), "\n")
run_parts(list(counts = report_counts, classes = report_classes, bands = report_bands))
