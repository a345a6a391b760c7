# The calls that bench/survey.R times, and the data for them. Nothing was tuned on these.

# Correlated columns with heavier tails than the normal's, of which three matter.
draw_inputs <- function(n, columns) {
  x <- matrix(stats::rt(n * columns, 8), n, dimnames = list(NULL, paste0("x", seq_len(columns))))
  x + 0.4 * stats::rnorm(n)
}

draw_table <- function(n, columns, levels = 0L) {
  x <- draw_inputs(n, columns)
  table <- as.data.frame(x)
  table$y <- tanh(2 * x[, 1L]) + x[, min(2L, columns)]^2 / 4 +
    (0.3 + 0.1 * abs(x[, columns])) * stats::rnorm(n)
  for (name in if (levels > 0L) c("f1", "f2")) {
    table[[name]] <- factor(sample(levels, n, TRUE))
    table$y <- table$y + sin(as.integer(table[[name]])) / 3
  }
  table
}

# A noisy rotation in the plane, seen through so many columns.
draw_path <- function(n, columns) {
  noise <- function() as.vector(stats::filter(stats::rnorm(n), c(1.6, -0.8), "recursive")) / 3.6
  tanh(cbind(noise(), noise()) %*% matrix(stats::rnorm(2L * columns), 2L) / 2)
}

# Each is made once, when a call first names it: x_N_D is a matrix of N rows and D columns, z_N_D
# another, d_N_D a data frame with the response y, f_N_D one with two factors of D levels, and p_N_D
# a path. The others are fits.
make_input <- function(name) {
  size <- suppressWarnings(as.double(strsplit(name, "_")[[1L]][-1L]))
  switch(substr(name, 1L, 2L),
    x_ = , z_ = draw_inputs(size[1L], size[2L]), d_ = draw_table(size[1L], size[2L]),
    f_ = draw_table(size[1L], 2L, size[2L]), p_ = draw_path(size[1L], size[2L])
  )
}

fitted_inputs <- alist(
  tuned = cme(y ~ ., d_1000_10), dense = cme(y ~ ., d_3000_10, kernel_x = matern, lambda = 1e-4),
  large = cme(y ~ ., d_1e5_1, kernel_x = gaussian, lambda = 1e-6), classes = cme(f1 ~ ., f_1000_5),
  other = cme(-y ~ ., d_1000_10, lambda = 1e-3), forest = grow_forest(d_1000_10),
  dynamics = kedmd(p_1e5_2), cycle = kedmd(series), sets = metastable_sets(dynamics, 3),
  series = ts(drop(p_2000_1)), factored = gram_factor(x_1e4_1), gaussian = kernel_gaussian(3),
  matern = kernel_matern(3), mean_embedding = kme(x_1e4_10), test = mmd_test(x_50_1, z_50_1),
  origins = unname(split.data.frame(p_1000_2, seq_len(1000L))),
  contrast = witness(x_1e4_10, z_1e4_10), scales = timescales(dynamics), check = ck_test(dynamics),
  errors = backtest(cycle, 10, refits = 1),
  results = list(tuned, factored, mean_embedding, test, sets),
  checks = list(scales, check, errors),
  pieces = shards(split(d_1e6_1, rep(1:4, each = 250000L)), identity)
)

grow_forest <- function(data) {
  ranger::ranger(y ~ ., data, quantreg = TRUE, num.threads = kembed::kembed_threads())
}

forest_quantiles <- function(forest, data) {
  stats::predict(forest, data, type = "quantiles", quantiles = c(0.05, 0.25, 0.5, 0.75, 0.95))
}

# A scalar loop is the only way to write these in R.
plain_steps <- function(n, state, step) {
  path <- matrix(0, length(state), n)
  for (i in seq_len(n)) path[, i] <- state <- step(state)
  t(path)
}

plain_lorenz <- function(state) {
  slope <- function(s) {
    c(10 * (s[2L] - s[1L]), s[1L] * (28 - s[3L]) - s[2L], s[1L] * s[2L] - 8 / 3 * s[3L])
  }
  a <- slope(state)
  b <- slope(state + a / 200)
  c <- slope(state + b / 200)
  state + (a + 2 * b + 2 * c + slope(state + c / 100)) / 600
}

plain_well <- function(x) {
  for (kick in stats::rnorm(5L, sd = sqrt(0.004))) {
    slope <- 12 * x * (x * x - 1)
    guess <- x - 0.002 * slope + kick
    x <- x - 0.001 * (slope + 12 * guess * (guess * guess - 1)) + kick
  }
  x
}

# `call %or% peer` names a peer, which then stands beside the plain R version.
calls <- alist(
  gram(x_50_1), gram(x_4000_1), gram(x_4000_10), gram(x_4000_100), gram(x_2000_2000),
  gram(d_4000_10),
  gram(f_4000_5), gram(f_4000_200), gram(x_4000_10, z_4000_10, gaussian),
  gram_product(x_1e4_10, v = z_1e4_1), gram_product(x_1e4_10, v = z_1e4_100),
  gram_product(x_50_10, x_1e6_10, z_1e6_1, gaussian), gram_factor(x_50_1), gram_factor(x_1e6_1),
  gram_factor(x_3000_10), predict(factored, x_1e5_1), resolve_kernel(kernel_gaussian(), x_1e6_10),
  resolve_kernel(kernel_gaussian(), x_2000_2000), kme(d_1e6_10), predict(mean_embedding, z_1_10),
  predict(mean_embedding, z_1e4_10), expected_value(mean_embedding, abs), mmd(x_50_1, z_50_1),
  mmd(x_4000_100, z_4000_100), mmd2(x_2000_2000, z_2000_2000),
  witness(x_1e4_10, z_1e4_10)(x_4000_10),

  mmd2(x_1e4_10, z_1e4_10, kernel_gaussian(3)), mmd2(x_1e4_10, z_1e4_10, kernel_laplace(3)),
  mmd2(x_1e4_10, z_1e4_10, kernel_matern(3)), mmd2(x_1e4_10, z_1e4_10, kernel_matern(3, 2.5)),
  mmd2(x_1e4_10, z_1e4_10, kernel_imq(3)),
  mmd2(x_1e4_10, z_1e4_10, kernel_gaussian(3) + kernel_matern(3)),
  mmd2(x_1e4_10, z_1e4_10, kernel_gaussian(3) * kernel_imq(3)),
  gram(x_4000_10, kernel = kernel_laplace(3, "manhattan")),
  gram(x_4000_10, kernel = kernel_periodic(2)),
  gram(x_4000_10, kernel = kernel_linear()), gram(x_4000_10, kernel = kernel_polynomial(3)),
  gram(f_4000_5["f1"], kernel = kernel_delta()), gram(x_4000_10, kernel = kernel_energy()),
  gram(x_4000_10, kernel = kernel_custom(tcrossprod)),

  cme(y ~ ., d_50_1) %or% grow_forest(d_50_1), cme(y ~ ., d_300_10) %or% grow_forest(d_300_10),
  cme(y ~ ., d_1000_1) %or% grow_forest(d_1000_1),
  cme(y ~ ., d_1000_10) %or% grow_forest(d_1000_10),
  cme(y ~ ., d_1000_100) %or% grow_forest(d_1000_100),
  cme(y ~ ., d_300_2000) %or% grow_forest(d_300_2000),
  cme(y ~ ., f_1000_5) %or% grow_forest(f_1000_5), cme(y ~ ., d_1e4_1) %or% grow_forest(d_1e4_1),
  cme(y ~ ., d_1e4_10) %or% grow_forest(d_1e4_10), cme(f1 ~ ., f_1000_5),
  cme(x_50_1, z_50_1, matern, lambda = 1e-4), cme(x_1000_10, z_1000_1, matern, lambda = 1e-4),
  cme(x_4000_10, z_4000_1, matern, lambda = 1e-4),
  cme(x_2000_2000, z_2000_1, kernel_matern(50), lambda = 1e-4),
  cme(x_1e5_1, z_1e5_1, gaussian, lambda = 1e-6), cme(x_1e6_1, z_1e6_1, gaussian, lambda = 1e-6),
  cme(d_1e6_1["x1"], d_1e6_1["y"], gaussian, lambda = 1e-6),
  cme(y ~ ., d_1e6_1, kernel_x = gaussian, lambda = 1e-6),
  cme(y ~ ., pieces, kernel_x = gaussian, lambda = 1e-6),
  cme(y ~ ., f_1e5_5, kernel_x = gaussian, lambda = 1e-3, control = fit_control(max_pivots = 500)),
  cme(x_1001_10, z_1001_1, matern, lambda = 1e-4), cme(y ~ ., d_1001_10),
  cme(x_10000_10, z_10000_1, matern, lambda = 1e-4),
  cme(x_10001_10, z_10001_1, matern, lambda = 1e-4), cme(y ~ ., d_10001_10),
  cme(x_10000_3, z_10000_1, gaussian, lambda = 1e-4),
  cme(x_10001_3, z_10001_1, gaussian, lambda = 1e-4),
  cme(x_250000_3, z_250000_1, gaussian, lambda = 1e-4),
  cme(x_250001_3, z_250001_1, gaussian, lambda = 1e-4),
  cme(x_1000_10, z_1000_1, matern, lambda = 1e-4, regularizer = "cutoff"),
  cme(x_1000_10, z_1000_1, matern, lambda = 1e-4, rank = 3, rank_method = "reduced"),

  predict(tuned, d_1_10), predict(tuned, d_1e5_10), predict(tuned, d_1_10, "quantile"),
  predict(tuned, d_1e5_10, "quantile") %or% forest_quantiles(forest, d_1e5_10),
  predict(tuned, d_1e4_10, "variance"), predict(tuned, d_1e4_10, "cdf"),
  predict(tuned, d_1e4_10, "density"),
  predict(tuned, d_1e4_10, "weights"), predict(tuned, d_1e4_10, interval = "prediction"),
  predict(dense, d_1_10, "quantile"), predict(large, d_1_1, "quantile"),
  predict(large, d_1e5_1, "quantile"),
  predict(classes, f_1e5_5, "prob"), simulate(tuned, 100, newdata = d_1e4_10), fitted(large),
  residuals(large, "loo"), residuals(tuned, "pit"), summary(dense), summary(large), print(tuned),
  expected_value(large, abs, d_1_1), expected_value(dense, abs, d_1e4_10),
  embedding(dense, d_50_10), score_predictions(tuned, d_1e4_10),
  predict(tuned, d_1e4_10, interval = "confidence"),
  risk(tuned, d_1e4_10), conditional_covariance(large), kernel_bayes(tuned, d_300_10$y),
  operator_distance(tuned, other), plot(tuned), plot(large, "calibration"),
  generics::augment(tuned, newdata = d_1e4_10),

  kedmd(p_50_1), kedmd(p_1000_10), kedmd(p_1e4_100), kedmd(p_1000_2000), kedmd(p_1e5_2),
  kedmd(p_1e6_2),
  kedmd(series), kedmd(f_1e5_5$f1), kedmd(p_1000_2, kernel = gaussian, lambda = 1e-6),
  kedmd(p_1e5_2, kernel = gaussian, lambda = 1e-6),
  kedmd(p_1e6_2, kernel = gaussian, lambda = 1e-6),
  kedmd(as.data.frame(p_1e5_2), kernel = gaussian, lambda = 1e-6, reversible = TRUE),
  eigenvalues(dynamics), eigenfunctions(dynamics, p_1_2), eigenfunctions(dynamics, p_1e5_2),
  singular_functions(dynamics, p_1e5_2), vamp_score(dynamics, p_1e5_2), operator_matrix(dynamics),
  stationary_law(dynamics), as_cme(dynamics), print(dynamics), modes(dynamics), modes(cycle, 6),
  timescales(dynamics), ck_test(dynamics), metastable_sets(dynamics, 3), predict(sets, p_1e5_2),
  predict(dynamics), predict(cycle, n.ahead = 100),
  predict(cycle, n.ahead = 100, interval = "prediction"),
  predict(dynamics, origins), simulate(cycle, 100, n.ahead = 100),
  expected_value(dynamics, abs, n.ahead = 100), backtest(cycle, 10, refits = 1),
  plot(cycle, "forecast"),

  mmd_test(x_50_1, z_50_1), mmd_test(x_1000_10, z_1000_10), mmd_test(x_300_2000, z_300_2000),
  mmd_test(y ~ f1, f_1000_5), mmd_test(x_1e5_10, z_1e5_10), mmd_test(series, series + 0.1),
  hsic_test(x_50_1, z_50_1), hsic_test(x_300_10, z_300_10), hsic_test(x_1e5_1, z_1e5_10),
  hsic_test(x_1000_1, z_1000_1, x_1000_10), cme_test(y ~ x1, f_300_2, f1),
  cme_test(y ~ . - f2, f_1e4_2, f1),
  transition_test(p_2000_1, p_1000_1), transition_test(p_1e4_2, simulator = jitter), plot(test),

  lapply(c(results, checks, list(contrast, pieces, gaussian)), print),
  print(summary(tuned)), print(summary(dynamics)), plot(dynamics), plot(mean_embedding),
  plot(contrast), predict(contrast, x_1_10), plot(factored), plot(sets), lapply(checks, plot),
  ggplot2::autoplot(tuned), ggplot2::autoplot(dynamics), ggplot2::autoplot(mean_embedding),
  ggplot2::autoplot(contrast), ggplot2::autoplot(factored), ggplot2::autoplot(test),
  ggplot2::autoplot(sets), ggplot2::autoplot(scales), ggplot2::autoplot(check),
  ggplot2::autoplot(errors), lapply(c(results, checks), generics::tidy),
  lapply(c(results, list(cycle)), generics::glance), generics::tidy(dynamics),
  generics::augment(dynamics), generics::augment(sets),
  generics::augment(mean_embedding), generics::augment(contrast), generics::augment(factored),
  list(nobs(tuned), nobs(cycle), nobs(mean_embedding), formula(tuned), kernels(tuned)),
  update(large, data = d_50_1, kernel_x = kernel_gaussian(3)), as.matrix(factored),
  as_kernel(kernlab::rbfdot()),

  sim_ou(1e6) %or% stats::arima.sim(list(ar = 0.9), 1e6),
  sim_langevin(1e5) %or% plain_steps(1e5, 1, plain_well),
  sim_lorenz(1e5) %or% plain_steps(1e5, 1:3, plain_lorenz),
  sim_logistic(1e6) %or% (function(noise) {
    Reduce(function(x, e) (4 * x * (1 - x) + e) %% 1, noise, 0.3, accumulate = TRUE)
  })(stats::rnorm(1e6, sd = 0.07)),
  sim_chain(1e5) %or% plain_steps(1e5, 1, function(state) {
    sample.int(3L, 1L, prob = 0.05 + 0.85 * (1:3 == state))
  })
)
