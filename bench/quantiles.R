# Scores the quantiles of cme() beside its peers on real data. All have their default arguments,
# except that drf grows ranger's 500 trees and not its own 3,000. From the repository's root:
#
#   Rscript bench/quantiles.R
source("tools/setup.R")
source("bench/data-sets.R")
source("bench/probes.R")
needed <- c(data_packages, "ranger", "drf", "mgcv")
install_lacking(stats::setNames(rep("0.0", length(needed)), needed))
install_kembed()
invisible(kembed::kembed_threads(2L))

# Each takes training data and returns a function from new data to quantiles.
contenders <- list(
  kembed = function(train) {
    fit <- kembed::cme(y ~ ., train)
    function(new) {
      suppressWarnings(stats::predict(fit, new, "quantile", probs = levels),
                       classes = "kembed_warning_extrapolation")
    }
  },
  ranger = function(train) {
    fit <- ranger::ranger(y ~ ., train, quantreg = TRUE, num.threads = 2L, verbose = FALSE)
    function(new) {
      stats::predict(fit, new, type = "quantiles", quantiles = levels, num.threads = 2L)$predictions
    }
  },
  drf = function(train) {
    encode <- function(data) stats::model.matrix(y ~ . - 1, data)
    fit <- drf::drf(encode(train), train$y, num.trees = 500L, num.threads = 2L)
    function(new) {
      stats::predict(fit, encode(new), functional = "quantile", quantiles = levels)[, 1L, ]
    }
  },
  gaulss = function(train) {
    terms <- vapply(names(train)[-1L], function(name) {
      smooth <- is.numeric(train[[name]]) && length(unique(train[[name]])) >= 10L
      if (smooth) sprintf("s(%s)", name) else name
    }, "")
    fit <- mgcv::gam(list(stats::reformulate(terms, "y"), stats::reformulate(terms)), data = train,
                     family = mgcv::gaulss())
    function(new) {
      parts <- stats::predict(fit, new, type = "response")
      parts[, 1L] + outer(1 / parts[, 2L], stats::qnorm(levels))
    }
  }
)

# Row i is in fold (i - 1) %% 5 + 1. A row with a level that its training folds lack is scored for
# no one. A peer that fails, or needs more than a minute for a fold, gets NA.
cross_validate <- function(data) {
  fold <- (seq_len(nrow(data)) - 1L) %% 5L + 1L
  is_seen <- function(column) stats::ave(fold, column, FUN = function(f) length(unique(f))) > 1L
  scored <- Reduce(`&`, lapply(Filter(Negate(is.numeric), data), is_seen), TRUE)
  held_out <- function(contender) {
    quantiles <- matrix(NA_real_, nrow(data), length(levels))
    for (k in 1:5) {
      setTimeLimit(elapsed = 60, transient = TRUE)
      rows <- fold == k & scored
      quantiles[rows, ] <- contender(data[fold != k, ])(data[rows, ])
    }
    quantiles[scored, ]
  }
  on.exit(setTimeLimit())
  y <- data$y[scored]
  ours <- held_out(contenders$kembed)
  peers <- vapply(contenders[-1L], function(contender) {
    tryCatch(pinball(y, suppressWarnings(held_out(contender))), error = function(e) {
      message("A peer failed on ", nrow(data), " rows: ", conditionMessage(e))
      NA_real_
    })
  }, 0)
  coverage <- mean(y >= ours[, 1L] & y <= ours[, 19L])
  c(rows = nrow(data), `ranger loss` = peers[["ranger"]],
    c(kembed = pinball(y, ours), peers[-1L]) / peers[["ranger"]],
    coverage = coverage, allowed = max(3 * sqrt(0.09 / length(y)), 0.02))
}

report_accuracy <- function() {
  geometric_means <- function(table) exp(colMeans(log(table[, 3:5]), na.rm = TRUE))
  cat("Pinball loss relative to ranger's, and the coverage of kembed's 90% intervals\n")
  tables <- lapply(names(data_sets), function(group) {
    set.seed(1L)
    table <- t(vapply(data_sets[[group]], function(load) cross_validate(load()), numeric(7L)))
    cat("\n", group, "\n", sep = "")
    print(round(table, 3L))
    print(round(geometric_means(table), 3L))
    table
  })
  all <- do.call(rbind, tables)
  cat("\nAll sets, geometric means over those that each could fit:\n")
  print(round(geometric_means(all), 3L))
  cat(sprintf("Worst ratio %.3f. Coverage outside its allowance: %s\n", max(all[, "kembed"]),
              toString(rownames(all)[abs(all[, "coverage"] - 0.9) > all[, "allowed"]])))
  geyser <- kembed::cme(duration ~ waiting, MASS::geyser)
  modes <- stats::predict(geyser, 80, "cdf", at = c(2.5, 3.5 - 1e-9))
  cat(sprintf("geyser: P(2.5 < duration < 3.5 | waiting = 80) = %.3f\n", diff(drop(modes))))
}

report_accuracy()
