# Regression and classification problems drawn at random, for the tests and for bench/calibration.R.

# Bands of rows, which end on either side of the package's internal limits, and how many of any 300
# consecutive seeds fall in each.
problem_sizes <- as.data.frame(matrix(
  ncol = 3L, byrow = TRUE, dimnames = list(NULL, c("from", "to", "seeds")), c(
    30, 99, 32,         100, 130, 36,         131, 229, 22,
    230, 255, 26,       256, 290, 26,         291, 899, 100,
    900, 1000, 12,      1001, 1100, 12,       1101, 1799, 6,
    1800, 2000, 8,      2001, 2200, 8,        2201, 8999, 3,
    9000, 10000, 2,     10001, 11000, 2,      11001, 89999, 1,
    90000, 100000, 1,   100001, 110000, 1,    230000, 250000, 1,
    250001, 300000, 1
  )
))

problem_kinds <- c(normal = 3, skewed = 2, heavy = 2, spread = 2, multiplicative = 2, counts = 2,
                   zeros = 1.5, rounded = 1.5, classes = 3)

log_uniform <- function(from, to) exp(stats::runif(1L, log(from), log(to)))

# A seed keeps its rows under every `max_rows` that allows them.
problem_rows <- function(seed, max_rows) {
  bands <- rep(seq_len(nrow(problem_sizes)), problem_sizes$seeds)
  allowed <- bands[problem_sizes$from[bands] <= max_rows]
  draws <- stats::runif(2L)
  # 187 is coprime to 300, and near its golden section, so a short run of seeds spreads evenly too.
  band <- bands[(seed %% 300 * 187) %% 300 + 1]
  if (!band %in% allowed) band <- allowed[ceiling(draws[1L] * length(allowed))]
  limits <- unlist(problem_sizes[band, c("from", "to")])
  as.integer(min(round(limits[1L] * (limits[2L] / limits[1L])^draws[2L]), max_rows))
}

# The columns that a fit sees, and the `scores` behind them: standard normal, or a factor's codes.
# The first column is numeric.
problem_inputs <- function(n, columns, max_levels) {
  shared <- stats::rnorm(n)
  correlation <- sample(c(0, 0, 0.3, 0.8), 1L)
  shapes <- sample(c("uniform", "normal", "skewed", "factor"), columns, TRUE, c(4, 3, 1.5, 1.5))
  if (shapes[1L] == "factor") shapes[1L] <- "uniform"
  scores <- lapply(shapes, function(shape) {
    if (shape != "factor") {
      return(sqrt(correlation) * shared + sqrt(1 - correlation) * stats::rnorm(n))
    }
    levels <- round(log_uniform(2, max_levels))
    sample.int(levels, n, TRUE, stats::rgamma(levels, 3))
  })
  data <- Map(function(score, shape) {
    unit <- log_uniform(0.01, 100)
    switch(shape, factor = factor(score), uniform = unit * stats::pnorm(score),
           normal = unit * (score + 3), skewed = unit * exp(score))
  }, scores, shapes)
  list(data = stats::setNames(data.frame(data), paste0("x", seq_len(columns))), scores = scores)
}

# A sum of effects of these scores and of one product, with mean 0 and variance 1. Its trend in the
# first score keeps it free of ties.
problem_signal <- function(scores, rough) {
  effect <- function(score) {
    if (is.integer(score)) {
      return(stats::rnorm(max(score))[score])
    }
    u <- stats::pnorm(score)
    at <- stats::runif(1L, 0.2, 0.8)
    switch(sample(c("line", "wave", "bump", "bowl", if (rough) c("kink", "step", "saw")), 1L),
           line = score, wave = sinpi(stats::runif(1L, 1, if (rough) 8 else 3) * u + 2 * at),
           bump = 2 * exp(-((u - at) / 0.2)^2), bowl = 6 * (u - at)^2, kink = 5 * abs(u - at),
           step = 2 * (u > at), saw = 2 * ((3 * u + at) %% 1))
  }
  terms <- lapply(scores, effect)
  if (length(scores) > 1L && stats::runif(1L) < 0.5) {
    terms <- c(terms, list(effect(scores[[1L]]) * effect(scores[[2L]])))
  }
  sizes <- sample(c(-1, 1), length(terms), TRUE) * stats::runif(length(terms), 0.3, 1)
  drop(scale(do.call(cbind, terms) %*% sizes + 0.1 * scores[[1L]]))
}

# The response `y`, its true `mean`, and where it must have a point `mass`. `signal()` draws a new
# function of the inputs. `noise` is relative to it: 0 for none, and Inf for nothing else. Rare
# classes are common enough to appear in so many training `rows`.
problem_response <- function(kind, signal, noise, rows) {
  share <- 1 / sqrt(1 + noise^2)
  f <- share * signal()
  n <- length(f)
  spread <- sqrt(1 - share^2)
  additive <- function(errors) {
    origin <- sample(c(0, 0, 10, -1000), 1L)
    unit <- log_uniform(0.001, 1000)
    list(y = unit * (origin + f + spread * errors), mean = unit * (origin + f), mass = FALSE)
  }
  # Bounded, so that no mean on the log scale is absurdly far from the others.
  log_mean <- stats::runif(1L, 0.4, 1.3) * 4 * tanh(f / 4)
  switch(kind,
    normal = additive(stats::rnorm(n)),
    skewed = {
      shape <- log_uniform(0.7, 5)
      additive(sample(c(-1, 1), 1L) * (stats::rgamma(n, shape) - shape) / sqrt(shape))
    },
    heavy = additive(stats::rt(n, stats::runif(1L, 2.5, 5)) / 1.5),
    spread = additive(exp(stats::runif(1L, 0.8, 2) * tanh(signal() / 2)) * stats::rnorm(n)),
    multiplicative = {
      mean <- log_uniform(0.01, 1000) * exp(log_mean)
      list(y = mean * stats::rlnorm(n, -spread^2 / 2, spread), mean = mean, mass = FALSE)
    },
    counts = {
      mean <- log_uniform(0.2, 200) * exp(log_mean)
      size <- if (stats::runif(1L) < 0.3) 1e8 else log_uniform(0.7, 20)
      list(y = stats::rnbinom(n, size, mu = mean), mean = mean, mass = TRUE)
    },
    zeros = {
      positive <- stats::plogis(stats::runif(1L, -1, 2) + share * signal())
      y <- stats::rbinom(n, 1L, positive) * stats::rlnorm(n, log_mean - spread^2 / 2, spread)
      list(y = y, mean = positive * exp(log_mean), mass = y == 0)
    },
    rounded = {
      steps <- max(log_uniform(1, 10), 0.4 / spread)
      unit <- sample(c(1, 1, 0.1), 1L)
      # The first term of the rounding error's Fourier series; the next is below 1e-6.
      bias <- -sinpi(2 * steps * f) * exp(-2 * (pi * steps * spread)^2) / pi
      list(y = unit * round(steps * (f + spread * stats::rnorm(n))),
           mean = unit * (steps * f + bias), mass = unit == 1)
    },
    classes = {
      count <- sample(2:8, 1L, prob = 1 / (1:7))
      rarity <- c(0, stats::runif(count - 1L, 0, min(sample(c(0.5, 5), 1L), log(rows / 10))))
      logits <- vapply(rarity, function(rare) signal() / max(noise, 1e-9) - rare, f)
      odds <- exp(logits - logits[cbind(seq_len(n), max.col(logits, "first"))])
      y <- max.col(logits - log(stats::rexp(n * count)), "first")
      list(y = factor(letters[y], letters[seq_len(count)]), mass = TRUE,
           mean = structure(odds / rowSums(odds), dimnames = list(NULL, letters[seq_len(count)])))
    }
  )
}

# How `rows` training rows and the `n - rows` fresh ones belong together: in clusters that share
# some inputs, as replicates that share all, or in time. Returns the `inputs` so changed, each row's
# `unit`, and an `effect` of variance 1 that the units share. Each fresh row has a unit of its own,
# or a future of its own over the next tenth of the time.
problem_relations <- function(inputs, rows, about) {
  fresh <- nrow(inputs$data) - rows
  unit <- sort(sample.int(about$units, rows, TRUE, stats::rgamma(about$units, 4)))
  effect <- stats::rnorm(about$units)
  if (about$relation == "drift") {
    memory <- exp(-1 / log_uniform(0.5, about$units / 5))
    effect <- stats::filter(sqrt(1 - memory^2) * effect, memory, "recursive", init = effect[1L])
    ahead <- sample.int(ceiling(about$units / 10), fresh, TRUE)
    future <- memory^ahead * effect[about$units] + sqrt(1 - memory^(2 * ahead)) *
      stats::rnorm(fresh)
    unit <- c(unit, about$units + ahead)
    if (!about$declared || stats::runif(1L) < 0.5) inputs$data$week <- unit
    return(list(inputs = inputs, unit = unit, effect = c(effect[unit[seq_len(rows)]], future)))
  }
  unit <- c(unit, about$units + seq_len(fresh))
  shared <- about$relation == "replicates" | stats::runif(about$columns) < 0.5
  for (j in which(shared)) {
    inputs$data[[j]] <- inputs$data[[j]][match(unit, unit)]
    inputs$scores[[j]] <- inputs$scores[[j]][match(unit, unit)]
  }
  list(inputs = inputs, unit = unit, effect = c(effect, stats::rnorm(fresh))[unit])
}

# With `given`, the fit is repeated with the kernel and lambda that tuning chose.
problem_fitter <- function(train, about) {
  formula <- stats::reformulate(setdiff(names(train), c("y", "w", "unit")), "y", env = baseenv())
  data <- train
  if (about$shards > 0L) {
    parts <- split(train, cut(seq_len(nrow(train)), about$shards))
    data <- kembed::shards(unname(parts), identity)
  }
  fit_with <- function(...) {
    relation <- if (about$relation == "drift") list(time = "unit") else list(cluster = "unit")
    columns <- c(weights = if (about$weights != "none") quote(w), if (about$declared) relation)
    do.call(kembed::cme, c(list(formula, data, ...), columns))
  }
  function(...) {
    fit <- fit_with(...)
    if (!about$given) {
      return(fit)
    }
    fit_with(kernel_x = kembed::kernels(fit)$x, lambda = fit$lambda, ...)
  }
}

# With `related`, the rows are not independent; see problem_relations(). Returns a list of
# - `about`, a data frame of one row, and `description`, the same as a string;
# - `train`, with the response `y` and any weights `w`, which are independent of the rest;
# - `fit(...)`, which fits to it;
# - `test`, up to 4,000 fresh rows: those with a level or class that `train` lacks are dropped;
# - `mean`, their true means, or a matrix of class probabilities;
# - `mass`, whether each of their responses is a value that a fit must give a point mass.
random_problem <- function(seed, max_rows = 300000, related = FALSE) {
  stopifnot(max_rows >= 30)
  withr::local_preserve_seed()
  set.seed(seed)
  rows <- problem_rows(seed, max_rows)
  kind <- sample(names(problem_kinds), 1L, prob = problem_kinds)
  columns <- if (stats::runif(1L) < 0.15) log_uniform(15, 230) else log_uniform(0.7, 15)
  columns <- as.integer(min(round(columns), 200, 2e6 / rows))
  noise <- sample(c(0, log_uniform(0.001, 0.05), log_uniform(0.1, 3), Inf), 1L,
                  prob = c(1, 1, 7, 1))
  if (kind %in% c("counts", "rounded")) noise <- max(noise, 0.02)
  about <- data.frame(
    seed, rows, columns, useful = min(columns, sample(8L, 1L, prob = 8:1)), kind, noise,
    rough = stats::runif(1L) < 0.35,
    weights = sample(c("none", "whole", "real"), 1L, prob = c(8, 1, 1)),
    shards = if (stats::runif(1L) < if (rows > 10000) 0.5 else 0.06) sample(2:6, 1L) else 0L,
    given = stats::runif(1L) < 0.1, relation = "none", units = rows, declared = FALSE
  )

  inputs <- problem_inputs(rows + 4000L, columns, max_levels = min(rows / 10, 40))
  signal <- function() problem_signal(inputs$scores[seq_len(about$useful)], about$rough)
  if (related) {
    about[c("relation", "units", "declared")] <- list(
      sample(c("clusters", "replicates", "drift"), 1L, prob = c(2, 1, 2)),
      max(round(rows / log_uniform(2, 20)), 12), stats::runif(1L) < 0.5
    )
    relations <- problem_relations(inputs, rows, about)
    inputs <- relations$inputs
    inputs$data$unit <- relations$unit
    share <- stats::runif(1L, 0.05, 0.6)
    own <- signal
    signal <- function() sqrt(1 - share) * own() + sqrt(share) * relations$effect
  }
  response <- problem_response(kind, signal, noise, rows)
  data <- cbind(y = response$y, inputs$data)
  train <- droplevels(data[seq_len(rows), ])
  train$w <- switch(about$weights, whole = 1 + stats::rpois(rows, 1),
                    real = stats::rlnorm(rows, 0, 0.7))
  fresh <- rows + seq_len(4000L)
  for (name in names(Filter(is.factor, train))) {
    fresh <- fresh[data[[name]][fresh] %in% levels(train[[name]])]
    data[[name]] <- factor(data[[name]], levels(train[[name]]))
  }
  list(
    about = about,
    description = paste(names(about), vapply(about, format, "", digits = 2L), collapse = ", "),
    train = train, fit = problem_fitter(train, about), test = data[fresh, ],
    mean = if (kind == "classes") response$mean[fresh, ] else response$mean[fresh],
    mass = rep_len(response$mass, nrow(data))[fresh]
  )
}
