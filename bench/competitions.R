# Forecasts the M3 and tourism series beside ets(), with default arguments. From the repository's
# root:
#
#   OPENBLAS_NUM_THREADS=1 Rscript bench/competitions.R [development | reported]
#
# Every third series of each group is for development. The others are only ever reported.
source("tools/setup.R")
source("bench/seeds.R")
install_lacking(c(forecast = "0.0", Mcomp = "0.0", Tcomp = "0.0"))
install_kembed()
library(kembed)

of_period <- function(series, period) Filter(function(one) one$period == period, series)

groups <- list(
  `M3 yearly` = of_period(Mcomp::M3, "YEARLY"), `M3 quarterly` = of_period(Mcomp::M3, "QUARTERLY"),
  `M3 monthly` = of_period(Mcomp::M3, "MONTHLY"),
  `tourism monthly` = of_period(Tcomp::tourism, "MONTHLY"),
  `tourism quarterly` = of_period(Tcomp::tourism, "QUARTERLY")
)

# Each gives the means and the ends of 90% intervals, as three columns.
methods <- list(
  kedmd = function(x, h) predict(kedmd(x), n.ahead = h, interval = "prediction", level = 0.9),
  ets = function(x, h) as.data.frame(forecast::forecast(forecast::ets(x), h, level = 90)),
  snaive = function(x, h) as.data.frame(forecast::snaive(x, h, level = 90))
)

# Errors are scaled by those of the seasonal naive forecast within the training data.
score <- function(method, series) {
  truth <- as.vector(series$xx)
  seconds <- system.time(bands <- method(series$x, length(truth)), gcFirst = FALSE)[["elapsed"]]
  bands <- matrix(unlist(bands), ncol = 3L)
  scale <- mean(abs(diff(as.vector(series$x), frequency(series$x))))
  misses <- pmax(bands[, 2L] - truth, truth - bands[, 3L], 0)
  c(MASE = mean(abs(truth - bands[, 1L])) / scale, coverage = mean(misses == 0),
    `interval score` = mean(bands[, 3L] - bands[, 2L] + 20 * misses) / scale, seconds = seconds)
}

compare <- function(is_development) {
  ratios <- vapply(names(groups), function(name) {
    series <- groups[[name]][(seq_along(groups[[name]]) %% 3L == 0L) == is_development]
    means <- vapply(methods, function(method) {
      rowMeans(do.call(cbind, parallel::mclapply(series, score, method = method, mc.cores = 2L)))
    }, numeric(4L))
    cat(name, "-", length(series), "series\n")
    print(round(means, 3L))
    means["MASE", "kedmd"] / means["MASE", "ets"]
  }, 0)
  cat(sprintf("MASE over that of ets(), geometric mean: %.3f\n", exp(mean(log(ratios)))))
}

run_parts(list(development = function() compare(TRUE), reported = function() compare(FALSE)))
