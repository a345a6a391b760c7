# Every way in which data enter the package, each giving numbers. Samples have at least 40 rows.

wave <- function(x) sin(seq_len(NROW(x)) / 3)
part_of <- function(x, rows) if (length(dim(x)) == 2L) x[rows, , drop = FALSE] else x[rows]
odd_rows <- function(x) part_of(x, seq_len(NROW(x)) %% 2L == 1L)
even_rows <- function(x) part_of(x, seq_len(NROW(x)) %% 2L == 0L)

evidence <- function(test) {
  test <- withr::with_seed(1L, test)
  unname(c(test$statistic, test$p.value))
}

one_step <- function(x, ...) kedmd(x, delays = 1, differences = 0, dt = 1, lambda = 1e-3, ...)

with_response <- function(x) {
  frame <- if (is.data.frame(x)) x else data.frame(x = x)
  frame[c("response", "half")] <- list(wave(x), seq_len(NROW(x)) %% 2L)
  frame
}

# Those that take a sample. Results do not depend on its units.
sample_points <- list(
  gram = function(x) gram(x),
  gram_product = function(x) gram_product(x, v = cos(seq_len(NROW(x)))),
  gram_factor = function(x) tcrossprod(predict(gram_factor(x, control = fit_control(tol = 0)))),
  resolve_kernel = function(x) gram(x, kernel = resolve_kernel(kernel_matern(), x)),
  kme = function(x) predict(kme(x), x),
  mmd = function(x) mmd(x, odd_rows(x)),
  mmd2 = function(x) mmd2(odd_rows(x), x),
  witness = function(x) witness(odd_rows(x), even_rows(x))(x),
  mmd_test = function(x) evidence(mmd_test(odd_rows(x), even_rows(x), n_resamples = 39)),
  hsic_test = function(x) evidence(hsic_test(x, wave(x), n_resamples = 39, dependent = FALSE)),
  `hsic_test(given)` = function(x) evidence(hsic_test(wave(x), wave(x)^2, x, n_resamples = 39)),
  cme = function(x) predict(cme(x, wave(x)), x),
  `cme(y)` = function(x) risk(cme(wave(x), x, kernel_gaussian(1), lambda = 0.01)),
  kernel_bayes = function(x) {
    kernel_bayes(cme(wave(x), x, kernel_gaussian(1), lambda = 0.01), odd_rows(x))$weights
  },
  `kedmd(x, y)` = function(x) {
    Mod(eigenvalues(one_step(x, part_of(x, seq_len(NROW(x)) %% NROW(x) + 1L)), 3))
  }
)

# Those that take a formula and a data frame, which drop incomplete rows.
formula_points <- list(
  `cme(formula)` = function(x) unname(fitted(cme(response ~ . - half, with_response(x)))),
  cme_test = function(x) {
    evidence(cme_test(response ~ ., with_response(x), "half", n_resamples = 39))
  },
  shards = function(x) {
    frame <- with_response(x)
    fitted(cme(response ~ . - half, shards(split(frame, seq_len(nrow(frame)) > 15L), identity)))
  }
)

# Those that take a trajectory, which drop the pairs that touch an NA.
trajectory_points <- list(
  kedmd = function(x) Mod(eigenvalues(one_step(x), 3)),
  transition_test = function(x) {
    evidence(transition_test(x, part_of(x, rev(seq_len(NROW(x)))), n_resamples = 39))
  }
)

entry_points <- c(sample_points, formula_points, trajectory_points)

# Each makes, of training data, a function of new data with a row or element for each of their rows.
newdata_points <- list(
  predict.kembed_cme = function(x) {
    fit <- cme(x, wave(x))
    function(new) {
      cbind(predict(fit, new), predict(fit, new, "quantile"), predict(fit, new, "weights"))
    }
  },
  `predict(formula)` = function(x) {
    fit <- cme(response ~ . - half, with_response(x)[c(names(x), "response", "half")])
    function(new) predict(fit, cbind(new, half = numeric(nrow(new))))
  },
  simulate.kembed_cme = function(x) {
    fit <- cme(x, rep(1, NROW(x)))
    function(new) simulate(fit, seed = 1, newdata = new)[[1L]]
  },
  expected_value = function(x) {
    fit <- cme(x, wave(x))
    function(new) expected_value(fit, abs, new)
  },
  operator_distance = function(x) {
    fits <- list(cme(x, wave(x)), cme(x, -wave(x)))
    function(new) operator_distance(fits[[1L]], fits[[2L]], new, "pointwise")
  },
  predict.kembed_kme = function(x) function(new) predict(kme(x), new),
  predict.kembed_factor = function(x) function(new) predict(gram_factor(x), new),
  predict.kembed_witness = function(x) function(new) predict(witness(odd_rows(x), x), new),
  eigenfunctions = function(x) function(new) Re(eigenfunctions(one_step(x), new, 2)),
  singular_functions = function(x) function(new) singular_functions(one_step(x), new, 2)$left,
  operator_matrix = function(x) {
    function(new) attr(operator_matrix(one_step(x), newdata = new), "features")
  },
  as_cme = function(x) function(new) predict(as_cme(one_step(x)), new),
  metastable_sets = function(x) {
    sets <- suppressWarnings(metastable_sets(one_step(x, reversible = TRUE), 2))
    function(new) predict(sets, new, "membership")
  }
)

# Those that take a kernel.
kernel_points <- list(
  gram = function(x, k) gram(x, kernel = k),
  gram_product = function(x, k) gram_product(x, x, wave(x), k + kernel_linear()),
  gram_factor = function(x, k) tcrossprod(predict(gram_factor(x, k))),
  kme = function(x, k) predict(kme(x, k)),
  mmd = function(x, k) mmd(x, odd_rows(x), k),
  mmd2 = function(x, k) mmd2(x, odd_rows(x), k),
  witness = function(x, k) witness(x, odd_rows(x), k)(x),
  mmd_test = function(x, k) evidence(mmd_test(odd_rows(x), even_rows(x), k)),
  hsic_test = function(x, k) evidence(hsic_test(x, wave(x), kernel_x = k)),
  cme = function(x, k) fitted(cme(x, wave(x), k, lambda = 0.01)),
  `cme(kernel_y)` = function(x, k) risk(cme(wave(x), x, kernel_y = k)),
  kedmd = function(x, k) Mod(eigenvalues(one_step(x, kernel = k), 3))
)

# Runs `check(entry)` on each, and names the entry point in what fails.
at_each <- function(points, check) {
  for (name in names(points)) {
    withCallingHandlers(check(points[[name]]), condition = function(condition) {
      if (inherits(condition, c("expectation_failure", "error", "warning"))) {
        cat("At entry point", name, "\n")
      }
    })
  }
}

expect_all_same <- function(forms, reference, within = 1e-10, points = entry_points) {
  at_each(points, function(entry) {
    expected <- entry(reference)
    for (form in forms) expect_close(entry(form), expected, within)
  })
}
