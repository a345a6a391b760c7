# Scores cme() on real data that are clustered, in time or incomplete, beside ranger's quantile
# forest and nlme's mixed model. It measures the kembed that is first in R_LIBS, installs nothing,
# and needs ranger, mlmRev, plm and bayesm, and for `missing` the packages of bench/data-sets.R.
# From the repository's root:
#
#   Rscript bench/related.R [clusters] [times] [missing]
source("bench/data-sets.R")
source("bench/probes.R")

# Each has the response `y` and the `unit` that rows share; a panel also has its `time`.
with_roles <- function(package, name, response, inputs, unit, time = NULL, prepare = identity) {
  function() {
    holder <- new.env()
    utils::data(list = name, package = package, envir = holder)
    data <- as.data.frame(prepare(holder[[name]]))
    data <- cbind(y = eval(response, data), data[inputs],
                  unit = factor(data[[unit]], ordered = FALSE),
                  stats::setNames(data[time], rep("time", length(time))))
    droplevels(stats::na.omit(data))
  }
}

panels <- list(
  Cigar = with_roles("plm", "Cigar", quote(log(sales)), c("price", "pop", "cpi", "ndi", "pimin"),
                     "state", "year"),
  Produc = with_roles("plm", "Produc", quote(log(gsp / emp)), c("pcap", "pc", "emp", "unemp"),
                      "state", "year"),
  Wages = with_roles("plm", "Wages", quote(lwage), c("exp", "wks", "bluecol", "sex", "union", "ed"),
                     "id", "year", function(d) cbind(d, id = rep(1:595, each = 7L), year = 1:7)),
  orangeJuice = with_roles("bayesm", "orangeJuice", quote(logmove),
                           c("price1", "price4", "price5", "deal", "feat"), "store", "week",
                           function(d) d$yx[d$yx$brand == 1 & d$yx$store < 60, ])
)

clustered <- c(panels, list(
  MathAchieve = with_roles("nlme", "MathAchieve", quote(MathAch),
                           c("Minority", "Sex", "SES", "MEANSES"), "School"),
  bdf = with_roles("nlme", "bdf", quote(langPOST), c("IQ.verb", "sex", "ses", "schoolSES",
                                                     "avg.IQ.ver.cen", "grpSiz.cen"), "schoolNR"),
  Exam = with_roles("mlmRev", "Exam", quote(normexam), c("standLRT", "sex", "schavg", "schgend"),
                    "school")
))

# Each gives a column of means for the `new` rows, and then their quantiles.
by_kembed <- function(fit, new) {
  suppressWarnings(classes = "kembed_warning_extrapolation",
                   cbind(stats::predict(fit, new),
                         stats::predict(fit, new, "quantile", probs = levels)))
}

by_ranger <- function(formula, train, new) {
  fit <- ranger::ranger(formula, train, quantreg = TRUE, respect.unordered.factors = "order",
                        seed = 1L, num.threads = 1L, verbose = FALSE)
  cbind(stats::predict(fit, new)$predictions,
        stats::predict(fit, new, type = "quantiles", quantiles = levels)$predictions)
}

# A random intercept for each unit, which is `known` or new.
by_nlme <- function(formula, train, new, known) {
  fit <- do.call(nlme::lme, list(formula, train, ~ 1 | unit, control = list(opt = "optim")))
  means <- as.vector(stats::predict(fit, new, level = as.integer(known)))
  spread <- sqrt(fit$sigma^2 + if (known) 0 else nlme::getVarCov(fit)[1L])
  cbind(means, outer(means, spread * stats::qnorm(levels), `+`))
}

scores <- function(predictions, y) {
  errors <- y - predictions[, -1L]
  c(rmse = sqrt(mean((y - predictions[, 1L])^2)),
    pinball = pinball(y, predictions[, -1L]),
    coverage = mean(errors[, 1L] >= 0 & errors[, length(levels)] <= 0))
}

# `contenders(train, new)` gives a named list of predictions. Fold 0 is never held out.
cross_validate <- function(data, fold, contenders) {
  held <- split(seq_along(fold), fold)
  held <- held[names(held) != "0"]
  by_fold <- lapply(held, function(rows) contenders(data[-rows, ], data[rows, ]))
  vapply(stats::setNames(nm = names(by_fold[[1L]])), function(name) {
    scores(do.call(rbind, lapply(by_fold, `[[`, name)), data$y[unlist(held)])
  }, numeric(3L))
}

report <- function(title, sets, measure) {
  tables <- simplify2array(lapply(sets, function(load) measure(load())))
  for (score in rownames(tables)) {
    table <- t(tables[score, , ])
    if (score != "coverage") table <- table / table[, "ranger"]
    cat("\n", title, ": ", score, if (score != "coverage") " over ranger's", "\n", sep = "")
    print(round(rbind(table, `geometric mean` = exp(colMeans(log(table)))), 3L))
  }
}

inputs_but <- function(data, left_out) {
  stats::reformulate(setdiff(names(data), c("y", left_out)), "y")
}

on_new_clusters <- function(data) {
  formula <- inputs_but(data, "unit")
  cross_validate(data, as.integer(data$unit) %% 5L + 1L, function(train, new) {
    list(told = by_kembed(kembed::cme(formula, train, cluster = "unit"), new),
         untold = by_kembed(kembed::cme(formula, train), new),
         ranger = by_ranger(formula, train, new), nlme = by_nlme(formula, train, new, FALSE))
  })
}

# The last sixth of the times, for units that are known.
at_later_times <- function(data) {
  formula <- inputs_but(data, NULL)
  is_late <- data$time > min(data$time) + 5 / 6 * diff(range(data$time))
  cross_validate(data, as.integer(is_late), function(train, new) {
    list(told = by_kembed(kembed::cme(formula, train, time = "time"), new),
         untold = by_kembed(kembed::cme(formula, train), new),
         `time left out` = by_kembed(kembed::cme(inputs_but(data, "time"), train), new),
         ranger = by_ranger(formula, train, new),
         nlme = by_nlme(inputs_but(data, "unit"), train, new, TRUE))
  })
}

# A fifth of the inputs go at random. ranger gets the training median or commonest level.
with_missing_inputs <- function(data) {
  set.seed(1L)
  data <- utils::head(data[sample(nrow(data)), ], 2000L)
  data[-1L] <- lapply(data[-1L],
                      function(column) replace(column, stats::runif(nrow(data)) < 0.2, NA))
  cross_validate(data, seq_len(nrow(data)) %% 3L + 1L, function(train, new) {
    fill <- function(part) {
      list2DF(Map(function(column, known) {
        commonest <- names(which.max(table(known)))
        replace(column, is.na(column),
                if (is.numeric(known)) stats::median(known, TRUE) else commonest)
      }, part, train))
    }
    fit <- kembed::cme(y ~ ., train, na.action = stats::na.pass)
    quietly <- function(...) {
      suppressWarnings(stats::predict(fit, new, ..., new_levels = "population"))
    }
    list(kembed = cbind(quietly(), quietly("quantile", probs = levels)),
         ranger = by_ranger(y ~ ., fill(train), fill(new)))
  })
}

parts <- commandArgs(trailingOnly = TRUE)
wants <- function(part) length(parts) == 0L || part %in% parts
if (wants("clusters")) report("New clusters", clustered, on_new_clusters)
if (wants("times")) report("Later times", panels, at_later_times)
if (wants("missing")) report("Missing inputs", do.call(c, unname(data_sets)), with_missing_inputs)
