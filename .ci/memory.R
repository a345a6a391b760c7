# Run under `ulimit -v`, with less address space than any refused job would take. Each must stop
# with the package's own error and not R's, and jobs within the limit must finish.
library(kembed)
options(warn = 2, kembed.max_memory = 5e8)
set.seed(1L)
n <- 200000L
x <- matrix(rnorm(3L * n), n)
y <- x[, 1L] + rnorm(n)
wide <- matrix(rnorm(30L * n), n)
many_levels <- data.frame(id = gl(20000L, 2L))
kernel <- kernel_gaussian(2)
fit <- cme(x, y, kernel, lambda = 1e-3)
dynamics <- kedmd(y, kernel = kernel, lambda = 1e-3)
dense <- fit_control("dense")
stopifnot("there is no limit" = inherits(try(numeric(5e8), silent = TRUE), "try-error"))

refused <- alist(
  gram(x), gram_product(x, x[1:9, ], matrix(1, 9L, 5000L), kernel), gram_factor(wide),
  gram_factor(x, control = dense), gram_factor(wide, control = fit_control(max_pivots = 20000)),
  cme(x, y, control = dense), cme(x, y, kernel, lambda = 0.1, control = dense),
  cme(y ~ ., shards(list(data.frame(x, y)), identity), control = dense), kedmd(x, control = dense),
  kedmd(wide[1:9000, ], delays = 5000, lambda = 0.1), predict(fit, x, "weights"), embedding(fit, x),
  predict(fit, x, "cdf", at = 1:9000), simulate(fit, 9000), operator_matrix(dynamics, "successors"),
  predict(dynamics, n.ahead = 1e9), simulate(dynamics, 1e6, n.ahead = 1000),
  mmd(many_levels, many_levels, kernel_energy()), kme(many_levels, kernel_linear()) |> predict(),
  cme(many_levels, y[1:40000], kernel_linear()), cme(y[1:40000], many_levels), kedmd(many_levels),
  mmd_test(split(y[1:15000], 1:6), n_resamples = 1e6), sim_lorenz(2e9),
  transition_test(x, simulator = identity, draws = 5000)
)
outcomes <- vapply(refused, function(call) {
  tryCatch(class(eval(call))[1L], kembed_error_memory = function(error) "refused",
           error = conditionMessage)
}, "")
allowed <- alist(
  gram(x[1:7000, ]), cme(x[1:7000, ], y[1:7000], kernel, lambda = 0.1, control = dense),
  mmd2(x[1:50000, ], x[1:50000, ]), mmd_test(x[1:5, ], x), predict(fit, x, "quantile"),
  hsic_test(x, y), modes(dynamics), risk(fit), eigenfunctions(dynamics),
  mmd(many_levels, many_levels, kernel), cme(many_levels, y[1:40000])
)
for (call in allowed) eval(call)
failed <- outcomes != "refused"
writeLines(c(paste0(lapply(refused, deparse1), ": ", outcomes)[failed],
             paste(sum(!failed), "of", length(refused), "refused;", length(allowed), "finished")))
quit(status = as.integer(any(failed)))
