# One small object of each class that users may save. The code is quoted so that it can run
# elsewhere.
saved_objects <- quote(local({
  set.seed(1L)
  capped <- fit_control(max_pivots = 12)
  given <- function(fit, ...) fit(..., lambda = 1e-3, control = capped)
  position <- as.vector(sim_langevin(120L, dt = 0.2))
  wells <- kedmd(position, control = fit_control("low_rank", max_pivots = 12))
  short <- kedmd(window(nottem, end = 1925), delays = 3, differences = 1, lambda = 1e-3)
  tuned <- cme(dist ~ poly(speed, 2), cars[seq(1, 50, by = 2), ])
  source <- function(read) shards(1:2, `environment<-`(read, baseenv()))
  list(
    tuned = tuned, classes = cme(Species ~ Petal.Width, iris[seq(1, 150, by = 5), ]),
    posterior = kernel_bayes(tuned, c(20, 30, 40)),
    sharded = given(cme, y ~ x, source(function(i) data.frame(x = 1:5100 %% 7, y = 1:5100 %% 3)),
                    kernel_x = kernel_gaussian(2)),
    wells = wells, short = short,
    sharded_series = given(kedmd, source(function(i) (1:5100)^2 %% 7), kernel = kernel_gaussian(2)),
    embedding = kme(cars$dist), witness = witness(cars$dist[1:9], cars$dist[41:50]),
    factor = gram_factor(cars$dist, control = capped), sets = metastable_sets(wells, 2),
    kernel = kernel_matern(2) * kernel_periodic(3, 1) + kernel_linear(),
    test = mmd_test(cars$dist[1:9], cars$dist[41:50], n_resamples = 19), ck = ck_test(wells, 2, 1),
    timescales = timescales(wells, 1:2, 1), backtest = backtest(short, 2, 2, refits = 1)
  )
}))

# What they must still answer, from `saved`.
saved_answers <- quote(with(saved, list(
  predict(tuned, c(9, 20), interval = "prediction", raw = TRUE), residuals(tuned, "pit"),
  expected_value(tuned, sqrt, 12, raw = TRUE), predict(classes, c(0.5, 1.7), "prob", raw = TRUE),
  predict(posterior, 12, raw = TRUE),
  predict(sharded, 2, "cdf", at = 0:1), expected_value(sharded, sqrt, 2), eigenvalues(wells, 2),
  modes(wells, 1)$timescale_lwr, predict(short, n.ahead = 2), predict(sharded_series),
  vamp_score(sharded_series), predict(embedding, 30), witness(30), tcrossprod(predict(factor, 1:2)),
  predict(sets, c(-1, 1), "membership"), gram(1:3, kernel = kernel), test$p.value,
  ck$curves$observed,
  timescales$timescale, backtest$kedmd
)))
