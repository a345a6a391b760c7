# Pupils in schools: `z` and `w` are the school's, and its own effect has variance 1.
schools <- function(count, size) {
  school <- rep(seq_len(count), each = size)
  data <- data.frame(z = stats::runif(count)[school], w = stats::runif(count)[school],
                     x = stats::runif(count * size), school)
  data$y <- data$x + data$z + stats::rnorm(count)[school] + stats::rnorm(nrow(data), sd = 0.3)
  data
}

# The RMSE of the mean from the `truth`, and the coverage of 90% intervals.
on_new_rows <- function(fit, new, truth = new$y, ...) {
  band <- suppressWarnings(stats::predict(fit, new, interval = "prediction", level = 0.9, ...),
                           classes = "kembed_warning_extrapolation")
  list(rmse = sqrt(mean((band[, 1L] - truth)^2)),
       coverage = mean(new$y >= band[, 2L] & new$y <= band[, 3L]))
}
